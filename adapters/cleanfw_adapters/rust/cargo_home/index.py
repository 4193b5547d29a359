"""Cargo's copy of a registry's index: the hash of each crate, and where it is downloaded from."""

import json
import os
from functools import cached_property
from urllib.parse import unquote, urlsplit

from cleanfw import Host, IncompleteError
from cleanfw.kit import digest_of, parse, repository


class Index:
    def __init__(self, folder: str, host: Host) -> None:
        self._folder, self._host = folder, host

    def doubt(self, name: str, version: str, archive: str, *, by_content: bool) -> str:
        """Why `archive` may be the only copy; empty if the registry should still have it."""
        entry = f"{self._folder}/.cache/{_prefix(name.lower())}/{name.lower()}"
        checksum = listed_checksum(self._host.read(entry), version) if self._host.is_file(entry) else ""
        if not checksum:
            return "its registry's index does not list it, so it may be the only copy"
        if by_content and digest_of(archive, self._host) != checksum:
            return "its hash differs from the one that its registry lists"
        if self._downloads.startswith("file:"):
            copy = os.path.realpath(_local_path(self._downloads, name, version, checksum))
            if copy == archive or not self._host.is_file(copy):
                return "its local registry no longer has it, so it may be the only copy"
            if by_content and digest_of(copy, self._host) != checksum:
                return "its local registry now has another archive under that name"
        return ""

    @cached_property
    def _downloads(self) -> str:
        """The template of the download addresses. A Git registry keeps it in a commit."""
        if self._host.is_dir(f"{self._folder}/.git"):
            with repository(self._folder) as repo:
                text = repo.revparse_single("refs/remotes/origin/HEAD:config.json").read_raw()
        else:
            text = self._host.read(f"{self._folder}/config.json")
        template = parse(os.fsdecode(text), "json", "its registry's config.json").get("dl")
        if not isinstance(template, str):
            raise IncompleteError("its registry does not say where crates are downloaded from")
        return template


def _prefix(name: str) -> str:
    return f"{name[:2]}/{name[2:4]}" if name[3:] else f"3/{name[0]}" if name[2:] else str(len(name))


def _local_path(template: str, name: str, version: str, checksum: str) -> str:
    values = {"crate": name, "version": version, "sha256-checksum": checksum}
    values |= {"prefix": _prefix(name), "lowerprefix": _prefix(name.lower())}
    url = template if "{" in template else template + "/{crate}/{version}/download"
    for marker, value in values.items():
        url = url.replace(f"{{{marker}}}", value)
    try:
        return unquote(urlsplit(url).path).replace("\0", "")
    except ValueError:
        raise IncompleteError(f"its registry's address, {template}, is malformed") from None


def listed_checksum(index: bytes, version: str) -> str:
    """After a header, the index holds each version and its JSON record, with a NUL after every field."""
    key = b"\0" + version.encode() + b"\0"
    if (start := index.rfind(key)) < 0:
        return ""
    try:
        record = json.loads(index[start + len(key) : index.index(b"\0", start + len(key))])
    except (ValueError, RecursionError):
        return ""
    checksum = record.get("cksum") if isinstance(record, dict) else None
    return checksum if isinstance(checksum, str) else ""
