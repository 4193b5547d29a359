"""What one repository's folder in a hub cache should hold, going by its own names and links."""

import os
import re
from contextlib import suppress

from cleanfw import Host, IncompleteError
from cleanfw.kit import Manifest, Original, written

_HASH = "[0-9a-f]{40}|[0-9a-f]{64}"
_BLOB = re.compile(f"blobs/({_HASH})")
_PARTIAL = re.compile(rf"blobs/({_HASH})(\.[0-9a-f]{{8}})?\.incomplete")
_SNAPSHOT_FILE = re.compile(r"snapshots/([0-9a-f]{40})/(.+)", re.DOTALL)
_TREE = re.compile(r"trees/[0-9a-f]{40}\.json")
_SHARED_LINK = re.compile(r"\.\./\.\./(blobs/([0-9a-f]{2})/\2[0-9a-f]{62})")
_UNCOMPARED = Original("")


class Repository:
    """Raises `IncompleteError` if the folder cannot be listed."""

    def __init__(self, path: str, host: Host) -> None:
        self.path, self._host = path, host
        self.manifest: Manifest = {}
        self.size = 0
        self.partial: dict[str, str] = {}
        """The hash that each unfinished download, by its path, will have."""
        self.shared: dict[str, str] = {}
        """The hash of each file in the hub's shared store that it links to, by path."""
        self.snapshots: dict[str, list[str]] = {}
        """The files that were downloaded of each commit."""
        self.refs: dict[str, str] = {}
        """A branch or tag, by its commit."""
        self._known_as: dict[str, str] = {}
        self._linked_at: dict[str, int] = {}
        self._trees: dict[str, Manifest] = {}
        self._blobs: set[str] = set()
        for top, folder in host.folders(path).items():
            for name in folder.files:
                if status := host.stat(file := f"{top}/{name}"):
                    link = _link_text(file) if name in folder.irregular else ""
                    self._take(file[len(path) + 1 :], status, link)
        for digest in self._blobs | self._linked_at.keys():
            # A blob is complete before a snapshot links to it, so a later write is an edit.
            original = _by_hash(digest)._replace(installed=self._linked_at.get(digest))
            self.manifest.setdefault(f"blobs/{digest}", original)

    def shown(self, name: str) -> str:
        """People know a file by its name in a snapshot, not by its hash."""
        return self._known_as.get(name) or re.sub("^snapshots/[0-9a-f]{40}/", "", name)

    def _take(self, name: str, status: os.stat_result, link: str) -> None:
        """Add a file to the manifest, if the library could have written it."""
        path = f"{self.path}/{name}"
        self.size += status.st_size
        if match := _SNAPSHOT_FILE.fullmatch(name):
            self._take_snapshot_file(match, status, link)
        elif (match := _BLOB.fullmatch(name)) and (target := _SHARED_LINK.fullmatch(link)):
            self.manifest[name] = Original("", link=link)
            self.shared[f"{os.path.dirname(self.path)}/{target[1]}"] = match[1]
        elif link:
            return
        elif match:
            self._blobs.add(match[1])
        elif match := _PARTIAL.fullmatch(name):
            self.manifest[name], self.partial[path] = _UNCOMPARED, match[1]
        elif name.startswith("refs/") and re.fullmatch(rb"[0-9a-f]{40}\n?", self._host.head(path, 64)):
            self.manifest[name] = _UNCOMPARED
            self.refs[self._host.head(path, 40).decode()] = name.removeprefix("refs/")
        elif _TREE.fullmatch(name) or (name.startswith(".no_exist/") and not status.st_size):
            self.manifest[name] = _UNCOMPARED

    def _take_snapshot_file(self, match: re.Match[str], status: os.stat_result, link: str) -> None:
        name, commit, file = match[0], match[1], match[2]
        if blob := _BLOB.fullmatch(link.removeprefix("../" * name.count("/"))):
            self.manifest[name] = Original("", link=link)
            self._known_as[blob[0]] = min(file, self._known_as.get(blob[0], file))
            self._linked_at[blob[1]] = min(written(status), self._linked_at.get(blob[1], written(status)))
        elif not link and (original := self._tree(commit).get(file)):
            self.manifest[name] = original
        else:
            return
        self.snapshots.setdefault(commit, []).append(file)

    def _tree(self, commit: str) -> Manifest:
        """The hub's list of a commit's files, which alone proves a cache that was made without links."""
        if commit not in self._trees:
            self._trees[commit] = {}
            with suppress(IncompleteError, KeyError, AttributeError):
                files = self._host.read_json(f"{self.path}/trees/{commit}.json")["files"]
                self._trees[commit] = {
                    name: _by_hash(str(file.get("lfs_sha256") or file["blob_id"]) or "?")
                    for name, file in files.items()
                }
        return self._trees[commit]


def _by_hash(digest: str) -> Original:
    return Original(digest, "git" if len(digest) == 40 else "sha256")


def _link_text(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return "not a link"
