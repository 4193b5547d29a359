"""The one comparison of a tree with its manifest.

A scan hashes only files that look written after the install. Before removal, every file is hashed.
"""

import os
import stat
from collections.abc import Callable, Iterator, Mapping

from attrs import frozen

from cleanfw._disk.folders import written
from cleanfw._model.errors import IncompleteError
from cleanfw._model.facts import StrPath, Unproven
from cleanfw._model.paths import nearest
from cleanfw._model.vocabulary import Content, Provenance
from cleanfw._plugins.host import Host
from cleanfw.kit._manifests import Original, digest_of
from cleanfw.kit._wording import naming

# Cleaning a cache changes the ctime of every file that was linked to it, so whole trees can look written.
SCAN_FILES = 100
SCAN_BYTES = 64 << 20


@frozen
class Differences:
    """How a tree differs from its manifest, by name. It is false if they are equal."""

    edited: frozenset[str] = frozenset()
    added: frozenset[str] = frozenset()
    deleted: frozenset[str] = frozenset()
    unreadable: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return any(self._kinds())

    def __or__(self, other: "Differences") -> "Differences":
        return Differences(*map(frozenset.union, self._kinds(), other._kinds()))

    def renamed(self, rename: Callable[[str], str]) -> "Differences":
        return Differences(*(frozenset(map(rename, names)) for names in self._kinds()))

    def obstacle(self, item: StrPath) -> Unproven | None:
        """The fact that keeps `item` for these differences, if there are any."""
        sentences = (
            naming(self.edited, "file was edited", "files were edited"),
            naming(self.added, "file was added", "files were added"),
            naming(self.deleted, "file was deleted", "files were deleted"),
            naming(self.unreadable, "file cannot be read", "files cannot be read"),
        )
        if not self:
            return None
        content = Content.CHANGED if self.edited or self.added or self.deleted else Content.UNVERIFIED
        detail = "; ".join(filter(None, sentences))
        return Unproven(item, detail, content=content, provenance=Provenance.MANAGER_METADATA)

    def _kinds(self) -> tuple[frozenset[str], ...]:
        return self.edited, self.added, self.deleted, self.unreadable


def compare(
    top: StrPath,
    manifest: Mapping[str, Original] | Callable[[], Mapping[str, Original]],
    host: Host,
    *,
    installed: int,
    item: StrPath | None = None,
    skip: Callable[[str], object] | None = None,
    share: int = 1,
) -> Differences:
    """Compare the files below `top`, which were all there by the time `installed`, in nanoseconds.

    A scan calls a `manifest` that is a function only if something looks written after that. `item` is what
    would be removed, if `top` does not lie in it. `skip` declines a folder by its relative name.
    A `share` of 20 hashes a twentieth as much in a scan, for a tree that is one of many in a cache.
    """
    top = os.fspath(top)
    thorough = host.removing(top if item is None else item)
    folders, skipped = {}, set()
    for path, folder in host.folders(top).items():
        if path != top and (path.rpartition("/")[0] in skipped or (skip and skip(path[len(top) + 1 :]))):
            skipped.add(path)
        else:
            folders[f"{path}/"[len(top) + 1 :]] = folder
    if callable(manifest):
        if (
            not thorough
            and folders
            and all(max(one.mtime, one.written) <= installed for one in folders.values())
        ):
            return Differences()
        manifest = manifest()

    present = {prefix + name for prefix, folder in folders.items() for name in folder.files}
    examined = [
        prefix + name
        for prefix, folder in folders.items()
        for name in folder.files
        if (original := manifest.get(prefix + name))
        and (thorough or folder.written > (original.installed or installed) or name in folder.irregular)
    ]
    edited, unreadable = set(), set()
    for name, status in _suspects(top, examined, manifest, installed, host, thorough, share):
        try:
            if not _equals(f"{top}/{name}", status, manifest[name], host):
                edited.add(name)
        except (IncompleteError, OSError):
            unreadable.add(name)
    absent = (name for name in manifest.keys() - present if not _lies_in(f"{top}/{name}", skipped))
    return Differences(
        frozenset(edited), frozenset(present - manifest.keys()), frozenset(absent), frozenset(unreadable)
    )


def _suspects(
    top: str,
    names: list[str],
    manifest: Mapping[str, Original],
    installed: int,
    host: Host,
    thorough: bool,
    share: int,
) -> Iterator[tuple[str, os.stat_result | None]]:
    """All of `names`; in a scan, only those that look written, the likeliest first and within a budget."""
    ranked = []
    for name in names:
        status, original = host.stat(f"{top}/{name}"), manifest[name]
        if thorough or status is None or not _needs_hashing(status, original):
            yield name, status
        elif written(status) > (since := original.installed or installed):
            ranked.append((status.st_mtime_ns > since, status.st_ctime_ns, name, status))
    budget = SCAN_BYTES // share
    for _, _, name, status in sorted(ranked, reverse=True)[: SCAN_FILES // share]:
        if status.st_size <= budget:
            budget -= status.st_size
            yield name, status


def _needs_hashing(status: os.stat_result, original: Original) -> bool:
    return stat.S_ISREG(status.st_mode) and bool(original.digest) and original.size in (None, status.st_size)


def _equals(path: str, status: os.stat_result | None, original: Original, host: Host) -> bool:
    if status is None:
        raise FileNotFoundError(path)
    if original.link is not None:
        return stat.S_ISLNK(status.st_mode) and os.readlink(path) == original.link
    if not stat.S_ISREG(status.st_mode):
        return False
    # Published records do hold wrong sizes, so only the digest decides.
    return not original.digest or digest_of(path, host, original.algorithm) == original.digest


def _lies_in(path: str, folders: set[str]) -> bool:
    return bool(folders) and nearest(path, folders) is not None
