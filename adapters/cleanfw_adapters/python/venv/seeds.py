"""The pip and setuptools that virtualenv, and so Poetry, Pipenv and tox, copies into new environments."""

from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from cleanfw import Fact, Host, IncompleteError, Lock, Namespace, Unproven
from cleanfw.kit import Expand, Folders, Store, compare, env, every, read_record, xdg

APP_DATA = every(
    xdg("cache", "virtualenv"), xdg("data", "virtualenv"), env("VIRTUALENV_OVERRIDE_APP_DATA", Expand.TILDE)
)


def _check_image(image: str, host: Host) -> Unproven | None:
    records = [f"{one.path}/RECORD" for one in host.entries(image) if one.name.endswith(".dist-info")]
    status = host.stat(records[0]) if records else None
    if status is None:
        raise IncompleteError("has no RECORD to compare its files with")
    found = compare(image, read_record(records[0], host), host, installed=status.st_mtime_ns)
    added = frozenset(name for name in found.added if not name.endswith((".pyc", ".virtualenv")))
    # Its RECORD is already that of the install, with scripts and bytecode that the image never holds.
    return evolve(found, added=added, deleted=frozenset()).obstacle(image)


_WHEELS = Store(
    "wheel",
    "packages that virtualenv unpacked for new environments",
    Folders(r"\d[^/]*/image/\d+/(Copy|Symlink)Pip\w*/[^/]+", _check_image),
    own=r".*\.lock|house/.*\.whl|\d[^/]*/embed/.*\.json",
    restore="virtualenv unpacks them again",
)


def inspect_seeds(root: str, host: Host) -> Iterator[Fact]:
    locks = tuple(Lock(path) for path in sorted(Path(root).glob("wheel/*/image/*/*/*.lock")))
    facts = list(evolve(_WHEELS, locks=locks).inspect(root, host))
    if facts or host.is_dir(f"{root}/py_info"):
        yield Namespace(root, "virtualenv's cache", linkable=True)
    yield from facts
