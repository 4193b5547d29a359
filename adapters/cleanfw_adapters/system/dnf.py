"""dnf's downloaded packages, by the copy of each repository's index that lies beside them."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Host, IncompleteError, Namespace, Proof, Unproven
from cleanfw.kit import every, home, read_settings, setting
from cleanfw_adapters.system.archives import Listing, archive_claim, archives_in, evidence, unanswered
from cleanfw_adapters.system.indexes import read_index

_CACHES = every(
    home("/var/cache/dnf"),
    home("/var/cache/libdnf5"),
    setting(home("/etc/dnf/dnf.conf"), "ini", "main", "cachedir"),
)
_REPOSITORY = re.compile(r"(.+)-[0-9a-f]{16}")
_SOURCES = ("etc/yum.repos.d", "etc/distro.repos.d", "usr/share/dnf5/repos.d")
_LOCKS = ("download_lock.pid", "metadata_lock.pid")
_PRIMARY = re.compile(rb'href="(repodata/[\w-]*primary\.xml(?:\.\w+)?)"')
_LOCATION = re.compile(rb'<location [^<>]*?href="(?:[^"]*/)?([^"/]+)"')
_DIGEST = re.compile(rb'<checksum type="(sha256|sha384|sha512)"[^<>]*>(\w+)<')
_SIZE = re.compile(rb'<size [^<>]*?package="(\d+)"')


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="dnf archives that a repository still lists",
        markers=("repodata",),
        nested=False,
        proofs=(Proof.CACHE_FORMAT,),
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return _CACHES(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name != "repodata":
        yield Namespace(root, "dnf's cache")
    elif (named := _REPOSITORY.fullmatch(root.parent.name)) and _is_cached(root.parent, named[1], host):
        yield Namespace(root.parent, "dnf's copy of a repository")
        try:
            yield from _packages(root.parent, named[1], host)
        except IncompleteError as error:
            yield unanswered(str(root.parent), error)


def _is_cached(folder: Path, name: str, host: Host) -> bool:
    """Unlike a mirror, a repository that dnf has cached has the solver's digest of its index."""
    return host.is_file(folder.with_name(f"{name}.solv")) or host.is_file(folder / "solv" / f"{name}.solv")


def _packages(folder: Path, name: str, host: Host) -> Iterator[Fact]:
    archives = archives_in(f"{folder}/packages", (".rpm",), host) if host.is_dir(folder / "packages") else []
    if not archives:
        return
    yield from (archive_claim(path, "dnf") for path in archives)
    if lock := next(filter(host.stat, map(folder.with_name, _LOCKS)), None):
        yield from (Unproven(path, f"dnf holds the lock {lock}") for path in archives)
    elif not _is_configured(folder, name, host):
        yield from (
            Unproven(path, "dnf no longer uses its repository, so it may be the only copy")
            for path in archives
        )
    else:
        listed = _listings({os.path.basename(path) for path in archives}, folder, host)
        yield from evidence({path: listed[os.path.basename(path)] for path in archives}, host)


def _is_configured(folder: Path, name: str, host: Host) -> bool:
    """A repository gets a new folder when its address changes, as with each release of the system."""
    twins = (one.path for one in host.entries(folder.parent) if one.name[:-17] == name)
    refreshed = {path: status.st_mtime_ns for path in twins if (status := host.stat(f"{path}/repodata"))}
    system = folder.parents[3] if folder.parent.match("var/cache/*") else Path("/")
    files = [
        one.path for below in _SOURCES for one in host.entries(system / below) if one.name.endswith(".repo")
    ]
    is_named = any(
        name in read_settings(file, "ini", host) for file in (*files, str(system / "etc/dnf/dnf.conf"))
    )
    return is_named and max(refreshed, key=refreshed.__getitem__, default="") == str(folder)


def _listings(names: Collection[str], folder: Path, host: Host) -> dict[str, list[Listing]]:
    listed = defaultdict(list)
    indexes = (
        folder / os.fsdecode(name) for name in _PRIMARY.findall(host.read(folder / "repodata/repomd.xml"))
    )
    if (index := next(filter(host.is_file, indexes), None)) is None:
        raise IncompleteError("dnf has no list of this repository's packages; dnf makecache fetches it")
    text = read_index(str(index), host)  # parsing a distribution's index as XML would take many seconds
    for location in _LOCATION.finditer(text):
        if (name := os.fsdecode(location[1])) in names:
            record = text[text.rfind(b"<package ", 0, location.start()) : location.start()]
            if (digest := _DIGEST.search(record)) and (size := _SIZE.search(record)):
                listed[name].append(Listing(size[1].decode(), digest[2].decode(), "", digest[1].decode()))
    return listed
