"""A stand-in package manager with packages that it no longer needs."""

from cleanfw import Adapter, Command, Hazard, PackageSet


def add_manager(home, names, size, program):
    """Its adapter is named `pkg`, and runs `program` to remove the packages."""

    class Manager:
        def cleanfw_adapter(self):
            return Adapter(api_version=1, summary="A package manager")

        def cleanfw_roots(self, host):
            yield host.home / "db"

        def cleanfw_inspect(self, root, host):
            command = Command((program,), hazards=frozenset({Hazard.DESTRUCTIVE}))
            yield PackageSet(root, "no longer needed", names=names, bytes=size, command=command)

    home.write("db/status")
    home.adapters["pkg"] = Manager()
