"""The cache of Yarn 2 and later: one zip file a package, and what registries said about each."""

import os
import re
from pathlib import Path

from cleanfw import Content, Host, IncompleteError, Unproven
from cleanfw.kit import Files, Store, read_zip
from cleanfw_adapters.js.caches import ONLY_COPY
from cleanfw_adapters.js.formats import Contents, has_digest

ARCHIVE = r"[^/]+-(?P<locator>[0-9a-f]{10})-(?P<key>[0-9a-z]+)\.zip"
# Yarn patches these three itself.
_DOWNLOAD = re.compile(r".+-npm-\d+\.\d+\.\d.*|(?:typescript|resolve|fsevents)-patch-[^-]+-[^-]+")
_END_OF_ZIP = re.compile(rb"PK\x05\x06.{16}\0\0", re.DOTALL)
_FIXED_YEAR = 1984

METADATA = Store(
    "metadata",
    "Yarn's cache of registry metadata",
    Files(r"npm/[0-9a-f]+/[^/]+/[^/]+\.json", starts=b'{"metadata":'),
)


def archives(folder: str) -> Store:
    return Store(
        folder,
        "Yarn's cache",
        Files(ARCHIVE, starts=b"PK\x03\x04", check=_check),
        own=r"\.gitignore",
        restore="yarn downloads what it needs again",
        serves_trees=True,
    )


def holds_archives(root: Path, host: Host) -> bool:
    """`YARN_CACHE_FOLDER` serves every version, and the later ones keep zip files there."""
    try:
        return any(re.fullmatch(ARCHIVE, entry.name) for entry in host.entries(root))
    except IncompleteError:
        return False


def original(archive: str, name: str, checksum: str, host: Host) -> Contents:
    """What a cached package holds. Lockfiles give no `checksum` for packages of one platform."""
    if not (has_digest(archive, "sha512", checksum, host) if checksum else _is_as_written(archive, host)):
        raise IncompleteError("its cached archive was changed")
    return Contents(read_zip(archive, host, strip=2 + name.count("/")))


def _check(archive: str, host: Host) -> Unproven | None:
    if not _DOWNLOAD.fullmatch(os.path.basename(archive)):
        return Unproven(archive, ONLY_COPY)
    if host.removing(archive):
        read_zip(archive, host, algorithm="sha1")  # checks each member's CRC
        if not _is_as_written(archive, host):
            return Unproven(archive, "was changed after Yarn wrote it", content=Content.CHANGED)
    return None


def _is_as_written(archive: str, host: Host) -> bool:
    """Yarn gives every member one fixed date, which an editor that saves into the archive does not."""
    import zipfile

    try:
        with host.open(archive) as stream, zipfile.ZipFile(stream) as zipped:
            is_dated = any(member.date_time[0] > _FIXED_YEAR for member in zipped.infolist())
            stream.seek(-22, os.SEEK_END)
            return not is_dated and _END_OF_ZIP.fullmatch(stream.read()) is not None
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return False
