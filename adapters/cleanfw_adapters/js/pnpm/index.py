"""A store's index: the hash of each file in each package. Editing a linked file does not change it."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from cleanfw import Host, IncompleteError
from cleanfw.kit import Manifest, Original
from cleanfw_adapters.js.formats import Contents, digests, table, text
from cleanfw_adapters.js.pnpm import records

VERSIONS = ("v3", "v10", "v11")
DATABASE_FILES = ("index.db", "index.db-wal", "index.db-shm")
LISTING = re.compile(
    r"index/[0-9a-f]{2}/[0-9a-f]{62}-[^/]+\.json|files/[0-9a-f]{2}/[0-9a-f]{126}-index\.json"
)
_UNSAFE = re.compile(r'[\\/:*?"<>|]')


class Index:
    """Packages are found by key: the path of a JSON file up to store 10, a database row's key after it."""

    def __init__(self, store: str, host: Host) -> None:
        self.store, self._host = store, host
        self.version = os.path.basename(store)
        self._is_database = self.version == "v11"

    def key(self, integrity: str, package_id: str) -> str | None:
        """Where a package is, if the index has it."""
        if self._is_database:
            return key if (key := f"{integrity}\t{package_id}") in self.keys else None
        for _, digest in digests(integrity):
            if self.version == "v3":
                path = f"{self.store}/files/{digest[:2]}/{digest[2:]}-index.json"
            else:
                path = f"{self.store}/index/{digest[:2]}/{digest[2:64]}-{_UNSAFE.sub('+', package_id)}.json"
            if self._host.is_file(path):
                return path
        return None

    def key_by_id(self, package_id: str) -> str | None:
        return self._by_id.get(package_id if self._is_database else _UNSAFE.sub("+", package_id))

    def id_of(self, key: str) -> str:
        return key.partition("\t")[2] if self._is_database else os.path.basename(key)[63 : -len(".json")]

    def address(self, key: str) -> str:
        """The path by which a tree says that it needs this package. A row gets one that no file has."""
        if not self._is_database:
            return key
        return f"{self.store}/index.db#{hashlib.sha256(key.encode(errors='replace')).hexdigest()}"

    def content_paths(self, *manifests: Manifest) -> Iterator[str]:
        for digest in (original.digest for manifest in manifests for original in manifest.values()):
            path = f"{self.store}/files/{digest[:2]}/{digest[2:]}"
            yield from (path, path + "-exec")

    def contents(self, key: str) -> Contents:
        files, builds = self.listing(key)
        # Store 3 lists all of a built package's files, and later ones what the build changed.
        changes = [build for build in builds if "package.json" not in build]
        return Contents(files, tuple(changes) if changes else None)

    def listing(self, key: str) -> tuple[Manifest, list[Manifest]]:
        """A package's own files, and those of each build of it."""
        record = self._record(key)
        if not table(record.get("files")):
            raise IncompleteError("the store's index lists no files for it")
        effects = map(table, table(record.get("sideEffects")).values())
        builds = [_members(one if "package.json" in one else one.get("added")) for one in effects]
        return _members(record["files"]), builds

    def _record(self, key: str) -> dict[str, Any]:
        if not self._is_database:
            return self._host.read_json(key)
        rows = self._query("SELECT data FROM package_index WHERE key = ?", key)
        if not rows or not isinstance(rows[0], bytes):
            raise IncompleteError("the store's index no longer lists it")
        return table(records.decode(rows[0]))

    @cached_property
    def keys(self) -> frozenset[str]:
        if not self._is_database:
            folders = self._host.folders(f"{self.store}/{'files' if self.version == 'v3' else 'index'}")
            paths = (f"{top}/{name}" for top, folder in folders.items() for name in folder.files)
            return frozenset(path for path in paths if LISTING.fullmatch(path, len(self.store) + 1))
        if not self._host.is_file(f"{self.store}/index.db"):
            return frozenset()
        return frozenset(map(text, self._query("SELECT key FROM package_index")))

    @cached_property
    def _by_id(self) -> dict[str, str]:
        return {self.id_of(key): key for key in sorted(self.keys)}

    @cached_property
    def _query(self) -> Callable[..., list[Any]]:
        from cleanfw_adapters.js.pnpm.database import Database

        return Database(f"{self.store}/index.db", self._host).column


def _members(files: object) -> Manifest:
    members = {}
    for name, value in table(files).items():
        details = table(value)
        digest = text(details.get("digest")) or dict(digests(details.get("integrity"))).get("sha512", "")
        if not text(name) or len(digest) != 128 or not (digest.isascii() and digest.isalnum()):
            raise IncompleteError("the store's index has a file without a hash")
        mode = details.get("mode")
        members[os.path.normpath(name)] = Original(
            digest, "sha512", None, isinstance(mode, int) and bool(mode & 0o111)
        )
    return members
