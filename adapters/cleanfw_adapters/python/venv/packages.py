"""The packages in an environment, as their installer recorded them."""

import os
from collections.abc import Container
from email.parser import HeaderParser
from importlib.metadata import Distribution
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from cleanfw import Host, IncompleteError
from cleanfw.kit import read_record

MAX_NOTE = 1 << 20
MAX_METADATA = 8 << 20
_PORTABLE = ("manylinux", "musllinux")  # a wheel that is built locally gets a bare `linux` tag


class Source(NamedTuple):
    """Where a package came from, if not from an index."""

    kind: Literal["folder", "archive", "vcs"]
    place: str
    """A URL, or a real path if it is on this machine."""
    editable: bool = False
    subdirectory: str = ""
    vcs: str = ""
    commit: str = ""
    sha256: str = ""


class Package(NamedTuple):
    name: str
    version: str
    record: str
    """Its `RECORD`, or the `.egg-link` that `setup.py develop` leaves in place of one."""
    status: os.stat_result
    """The record is written last, so its times are those of the install."""
    installer: str
    requires: tuple[str, ...]
    extras: tuple[str, ...]
    source: Source | None = None
    local_tag: str = ""
    """The tag of its wheel, if that holds native code which was compiled on this machine."""
    is_from_local_file: bool = False
    scripts: tuple[str, ...] = ()
    """The commands of a package that has no `RECORD`."""

    @property
    def label(self) -> str:
        """Its local version label, such as `cu121`."""
        return self.version.partition("+")[2]

    def is_released_as(self, file: str) -> bool:
        """Whether `file` is the name of a wheel or source archive of this very version."""
        try:
            name, version, *_ = (parse_wheel_filename if file.endswith(".whl") else parse_sdist_filename)(
                file
            )
        except ValueError:
            return False
        return name == self.name and same_version(str(version), self.version)


def same_version(one: str, other: str) -> bool:
    try:
        return one == other or Version(one) == Version(other)
    except InvalidVersion:
        return False


def place_of(written: str, folder: str) -> str:
    """A URL without its fragment and login, or the real path that `written` names from `folder`."""
    if written.startswith("file:"):
        written = unquote(urlsplit(written).path)
    elif "://" in written:
        return without_login(written.partition("#")[0])
    elif ":" in written.partition("/")[0]:  # Git's short form, user@host:path
        return written
    return "" if "\0" in written else os.path.realpath(os.path.join(folder, written))


def without_login(url: str) -> str:
    """In an SSH address the user's name is no secret, and is needed."""
    parts = urlsplit(url)
    if "ssh" in parts.scheme and parts.password is None:
        return url
    return url.replace(parts.netloc, parts.netloc.rpartition("@")[2], 1)


def installed_packages(libraries: list[str], host: Host, *, ignoring: Container[str] = ()) -> list[Package]:
    packages = []
    for entry in (one for library in libraries for one in host.entries(f"{library}/site-packages")):
        try:
            if (
                entry.name.endswith(".dist-info")
                and entry.is_dir(follow_symlinks=False)
                and entry.path not in ignoring
            ):
                packages.append(_installed(entry.path, host))
            elif entry.name.endswith(".egg-link"):
                packages.append(_developed(entry.path, host))
        except (ValueError, TypeError, KeyError, AttributeError, IndexError):
            raise IncompleteError(f"the installer's notes on {entry.name} are malformed") from None
    return packages


class _Metadata(Distribution):
    """The standard reader, with bounded reads and without the long description."""

    def __init__(self, folder: str, host: Host) -> None:
        self._folder, self._host = folder, host

    def read_text(self, filename: str) -> str:
        text = self._host.head(f"{self._folder}/{filename}", MAX_METADATA).decode(errors="replace")
        return text if filename.endswith(".txt") else text.replace("\r\n", "\n").partition("\n\n")[0]

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return Path(self._folder).parent / path

    def package(self, record: str, installer: str) -> Package:
        fields = HeaderParser().parsestr(self.read_text("METADATA") or self.read_text("PKG-INFO"))
        if (status := self._host.stat(record)) is None:
            raise IncompleteError(f"{os.path.basename(self._folder)} has no RECORD to compare its files with")
        requires = fields.get_all("Requires-Dist") or (self._folder.endswith(".egg-info") and self.requires)
        name, extras = canonicalize_name(fields["Name"], validate=True), fields.get_all("Provides-Extra", [])
        return Package(
            name, fields["Version"].strip(), record, status, installer, (*(requires or ()),), (*extras,)
        )


def _installed(info: str, host: Host) -> Package:
    metadata = _Metadata(info, host)
    installer = metadata.read_text("INSTALLER").lower().partition(" ")[0].strip()
    package = metadata.package(f"{info}/RECORD", installer)
    origin = f"{info}/direct_url.json"
    source = _source(host.read_json(origin, MAX_NOTE)) if host.stat(origin) else None
    tags = [tag.strip() for tag in HeaderParser().parsestr(metadata.read_text("WHEEL")).get_all("Tag", [])]
    return package._replace(
        source=source,
        local_tag=tags[0] if _is_compiled_here(info, tags, source, host) else "",
        # uv notes a local file's timestamp there, even when `--find-links` leaves no other trace.
        is_from_local_file=source is None and host.is_file(f"{info}/uv_cache.json"),
    )


def _is_compiled_here(info: str, tags: list[str], source: Source | None, host: Host) -> bool:
    platforms = {tag.rpartition("-")[2] for tag in tags} - {"any"}
    if not platforms or (source and source.place.endswith(".whl")):
        return False
    if source and source.editable:  # its compiled files usually stay with its sources
        return any(name.endswith(".so") for name in read_record(f"{info}/RECORD", host))
    was_built = source is not None or host.is_file(f"{info}/uv_build.json")
    return was_built or not any(platform.startswith(_PORTABLE) for platform in platforms)


def _source(origin: dict[str, Any]) -> Source:
    place, below = place_of(origin["url"], "/"), str(origin.get("subdirectory") or "")
    if checkout := origin.get("vcs_info"):
        return Source("vcs", place, False, below, str(checkout["vcs"]), str(checkout["commit_id"]))
    if "dir_info" in origin:
        return Source("folder", place_of(below, place), bool(origin["dir_info"].get("editable")))
    digests = origin.get("archive_info", {}).get("hashes", {})
    return Source("archive", place, False, below, sha256=str(digests.get("sha256", "")))


def _developed(link: str, host: Host) -> Package:
    """An `.egg-link` holds the folder of the metadata, then the way from there to `setup.py`."""
    folder, to_top, *_ = [*host.read_text(link, MAX_NOTE).splitlines(), "."]
    name = canonicalize_name(os.path.basename(link).removesuffix(".egg-link"))
    for entry in host.entries(folder):
        if entry.name.endswith(".egg-info") and canonicalize_name(entry.name[: -len(".egg-info")]) == name:
            metadata = _Metadata(entry.path, host)
            scripts = [one.name for one in metadata.entry_points if one.group.endswith("_scripts")]
            source = Source("folder", place_of(to_top, folder), editable=True)
            return metadata.package(link, "pip")._replace(source=source, scripts=tuple(scripts))
    raise IncompleteError(f"1 package came from a local source that is gone: {name}")
