"""A stand-in package manager with packages that it no longer needs."""

from cleanfw import Command, Hazard, PackageSet
from support.plugins import adapter


def add_manager(home, names, size, program):
    """Its adapter is named `pkg`, and runs `program` to remove the packages."""

    def inspect(root, host):
        command = Command((program,), hazards=frozenset({Hazard.DESTRUCTIVE}))
        yield PackageSet(root, "no longer needed", names=names, bytes=size, command=command)

    home.write("db/status")
    home.adapters["pkg"] = adapter(inspect, root="db")
