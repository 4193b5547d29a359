"""Downloads. An archive or installer is known by suffix and magic together, and is only listed for review."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from cleanfw import Adapter, Candidate, Category, Confidence, Fact, Host, IncompleteError, Provenance

_HEAD = 512
_NOT_ENTERED = (".git", "node_modules", "site-packages")


class Format(NamedTuple):
    name: str
    category: Category
    suffixes: tuple[str, ...]
    matches: Callable[[bytes], object]


_ZIP = re.compile(rb"PK(\x03\x04|\x05\x06|\x07\x08)").match
_GZIP = re.compile(rb"\x1f\x8b\x08").match
FORMATS = (
    Format("ZIP archive", Category.ARCHIVE, (".zip",), _ZIP),
    Format("gzip archive", Category.ARCHIVE, (".gz", ".tgz"), _GZIP),
    Format("bzip2 archive", Category.ARCHIVE, (".bz2", ".tbz", ".tbz2"), re.compile(rb"BZh[1-9]").match),
    Format("xz archive", Category.ARCHIVE, (".xz", ".txz"), re.compile(rb"\xfd7zXZ\x00").match),
    Format(
        "Zstandard archive",
        Category.ARCHIVE,
        (".zst", ".zstd", ".tzst"),
        re.compile(rb"\(\xb5/\xfd|[P-_]\*M\x18").match,
    ),
    Format("tar archive", Category.ARCHIVE, (".tar",), lambda head: head[257:262] == b"ustar"),
    Format("Java archive", Category.ARCHIVE, (".jar", ".war", ".ear"), _ZIP),
    Format("Debian package", Category.INSTALLER, (".deb",), re.compile(rb"!<arch>\ndebian-binary").match),
    Format("RPM package", Category.INSTALLER, (".rpm",), re.compile(rb"\xed\xab\xee\xdb").match),
    Format("Alpine package", Category.INSTALLER, (".apk",), re.compile(rb"\x1f\x8b\x08|ADB[.dc]").match),
    Format("Android package", Category.INSTALLER, (".apk",), _ZIP),
)
_SUFFIXES = tuple(suffix for known in FORMATS for suffix in known.suffixes)


def cleanfw_adapter() -> Adapter:
    return Adapter(api_version=1, summary="Downloaded archives, installers and other files, for review")


def cleanfw_roots(host: Host) -> Iterator[Path]:
    yield host.home / "Download"
    yield host.home / "Downloads"
    settings = os.fsdecode(host.head(os.path.realpath(host.xdg("config") / "user-dirs.dirs"), 1 << 16))
    if match := re.search(r'^XDG_DOWNLOAD_DIR="(\$HOME)?(/[^"\0\n]+)"', settings, re.MULTILINE):
        yield Path(f"{host.home}{match[2]}" if match[1] else match[2])


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    top = str(root)
    mounts = set(map(str, host.mounts))

    def enter(folder: os.DirEntry[str]) -> bool:
        if folder.name in _NOT_ENTERED or not os.access(folder.path, os.R_OK | os.X_OK):
            return False
        return folder.path in mounts or not os.path.ismount(folder.path)

    try:
        for entry in host.walk(top, enter):
            is_listed = entry.name.lower().endswith(_SUFFIXES) or os.path.dirname(entry.path) == top
            if is_listed and entry.is_file(follow_symlinks=False):
                yield _classified(entry.path, host)
    except IncompleteError:
        return  # these are only suggestions, and the walk reports what it cannot read


def _classified(path: str, host: Host) -> Candidate:
    named = [known for known in FORMATS if path.lower().endswith(known.suffixes)]
    if not named:
        return Candidate(path, "a download of unknown purpose")
    head = host.head(path, _HEAD)
    for known in named:
        if known.matches(head):
            return Candidate(
                path,
                f"a downloaded {known.name}",
                category=known.category,
                provenance=Provenance.DOCUMENTED_FORMAT,
                confidence=Confidence.OBSERVED,
            )
    # This rests on the content, so it outranks whatever else the name suggests.
    return Candidate(
        path,
        f"a download whose content is not the {named[0].name} that its name suggests",
        provenance=Provenance.DOCUMENTED_FORMAT,
        confidence=Confidence.OBSERVED,
    )
