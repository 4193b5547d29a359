"""Go's build cache: 256 folders of action records, and of outputs that are named by their hash."""

from pathlib import Path

from cleanfw import Content, Host, Recovery, Unproven
from cleanfw.kit import Files, Folders, Store, digest_of

_README = b"This directory holds cached build artifacts from the Go build system."
_NAME = r"([0-9a-f]{2})/\1[0-9a-f]{62}"


def is_build_cache(root: Path, host: Host) -> bool:
    return host.head(root / "README", len(_README)) == _README


def _check_output(path: str, host: Host, file: str = "") -> Unproven | None:
    if host.removing(path) and digest_of(file or path, host) != path[-66:-2]:
        return Unproven(path, "differs from the hash in its name", content=Content.CHANGED)
    return None


def _check_program(folder: str, host: Host) -> Unproven | None:
    """`go run` keeps a program under its own name, alone in a folder."""
    inside = host.entries(folder)
    if len(inside) != 1 or not inside[0].is_file(follow_symlinks=False):
        return Unproven(folder, "holds more than the program that Go cached", content=Content.CHANGED)
    return _check_output(folder, host, inside[0].path)


BUILD_CACHE = Store(
    "",
    "Go's build cache",
    (
        Files(f"{_NAME}-a", starts=b"v1 "),
        Files(f"{_NAME}-d", check=_check_output),
        Folders(f"{_NAME}-d", _check_program),
    ),
    own=r"README|trim\.txt|testexpire\.txt|log\.txt|fuzz/.*",
    restore="go build",
    recovery=Recovery.REBUILD,
)
