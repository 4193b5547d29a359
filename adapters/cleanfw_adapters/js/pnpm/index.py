"""A store's index: the hash of each file in each package. Editing a linked file does not change it."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from cleanfw import Host, IncompleteError
from cleanfw_adapters.js.npm.formats import Contents, Member, digests, table, text
from cleanfw_adapters.js.npm.shards import sift
from cleanfw_adapters.js.pnpm import records

VERSIONS = ("v3", "v10", "v11")
DATABASE_FILES = ("index.db", "index.db-wal", "index.db-shm")
INDEX_NAME = r"[0-9a-f]{62}-.+\.json"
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

    def files_holding(self, keys: list[str]) -> list[str]:
        if self._is_database:
            return [f"{self.store}/{name}" for name in DATABASE_FILES] if keys else []
        return keys

    def content_paths(self, contents: Contents) -> Iterator[str]:
        built = (digest for _, digest in contents.built or ())
        for digest in (*(member.sha512 for member in contents.files.values()), *built):
            path = f"{self.store}/files/{digest[:2]}/{digest[2:]}"
            yield from (path, path + "-exec")

    def contents(self, key: str) -> Contents:
        if not self._is_database:
            return _contents(self._host.read_json(key))
        rows = self._query("SELECT data FROM package_index WHERE key = ?", key)
        if not rows or not isinstance(rows[0], bytes):
            raise IncompleteError("the store's index no longer lists it")
        return _contents(table(records.decode(rows[0])))

    @cached_property
    def keys(self) -> frozenset[str]:
        if not self._is_database:
            return frozenset(sift(self._host, f"{self.store}/index", 1, INDEX_NAME)[0])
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


def _contents(record: dict[str, Any]) -> Contents:
    if not table(record.get("files")):
        raise IncompleteError("the store's index lists no files for it")
    # Store 3 lists a built package's files directly, and later ones what the build changed.
    builds = [table(one).get("added") for one in table(record.get("sideEffects")).values() if _is_change(one)]
    built = frozenset((name, member.sha512) for added in builds for name, member in _members(added).items())
    return Contents(_members(record["files"]), record.get("requiresBuild") is True, built if builds else None)


def _is_change(effect: object) -> bool:
    return "package.json" not in table(effect)


def _members(files: object) -> dict[str, Member]:
    members = {}
    for name, value in table(files).items():
        details = table(value)
        digest = text(details.get("digest")) or dict(digests(details.get("integrity"))).get("sha512", "")
        if not text(name) or len(digest) != 128 or not (digest.isascii() and digest.isalnum()):
            raise IncompleteError("the store's index has a file without a hash")
        mode = details.get("mode")
        members[os.path.normpath(name)] = Member(digest, isinstance(mode, int) and bool(mode & 0o111))
    return members
