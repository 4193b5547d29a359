"""`_cacache`: an index of keys, and content that is named by its own hash."""

import hashlib
import json
import os
from collections.abc import Iterator
from typing import Any

from cleanfw import Fact, Host, IncompleteError
from cleanfw_adapters.js.npm.formats import digests, is_download, is_from_registry, table, text
from cleanfw_adapters.js.npm.shards import cache_claim, has_digest, offer, sift, withhold

_NAME_LENGTHS = {"sha1": 36, "sha256": 60, "sha384": 92, "sha512": 124}
_REQUEST = "make-fetch-happen:request-cache:"
_TARBALL = "pacote:tarball:"
_DERIVED = (
    "security-advisory:",
    "pacote:version-manifest:",
    "pacote:tag-manifest:",
    "pacote:range-manifest:",
)
_MAX_BUCKET = 16 << 20


def content_path(cacache: str, algorithm: str, digest: str) -> str:
    return f"{cacache}/content-v2/{algorithm}/{digest[:2]}/{digest[2:4]}/{digest[4:]}"


def inspect(cacache: str, host: Host) -> Iterator[Fact]:
    buckets: list[str] = []
    content: list[str] = []
    foreign: list[str] = []
    for entry in host.entries(cacache):
        is_folder = entry.is_dir(follow_symlinks=False)
        if is_folder and entry.name == "index-v5":
            buckets, others = sift(host, entry.path, 2, "[0-9a-f]{60}")
        elif is_folder and entry.name == "content-v2":
            content, others = _content(entry.path, host)
        elif entry.name == "_lastverified" and host.head(entry.path, 32).isdigit():
            others = []
        else:
            others = (
                [] if is_folder and entry.name == "tmp" and not host.entries(entry.path) else [entry.path]
            )
        foreign += others

    only_copies: set[str] = set()
    for bucket in buckets:
        records = _records(bucket, host)
        if not records:
            foreign.append(bucket)
        elif not all(_can_be_fetched(record["key"]) for record in records):
            hashes = (pair for record in records for pair in digests(record.get("integrity")))
            only_copies.update([bucket], (content_path(cacache, *pair) for pair in hashes))
    if host.removing(cacache):
        foreign += [path for path in content if not _is_intact(path, host)]

    claim = cache_claim(cacache, "is npm's download cache", "npm")
    spare = only_copies.union(foreign)
    if not spare.issuperset([*buckets, *content]):
        yield from offer(claim, "holds downloads that npm names by their hashes", spare, serves_trees=True)
    elif only_copies:
        yield from withhold(claim)


def _content(folder: str, host: Host) -> tuple[list[str], list[str]]:
    content, foreign = [], []
    for entry in host.entries(folder):
        if entry.name in _NAME_LENGTHS and entry.is_dir(follow_symlinks=False):
            files, others = sift(host, entry.path, 2, f"[0-9a-f]{{{_NAME_LENGTHS[entry.name]}}}")
            content += files
            foreign += others
        else:
            foreign.append(entry.path)
    return content, foreign


def _records(bucket: str, host: Host) -> list[dict[str, Any]]:
    """The lines of an index file that carry their own hash and belong in that file."""
    name = "".join(bucket.rsplit("/", 3)[1:])
    try:
        lines = host.read(bucket, _MAX_BUCKET).split(b"\n")
    except IncompleteError:
        return []
    records = []
    for line in filter(None, lines):
        checksum, _, body = line.partition(b"\t")
        if hashlib.sha1(body).hexdigest().encode() != checksum:
            continue
        try:
            record = table(json.loads(body))
            if (key := text(record.get("key"))) and hashlib.sha256(os.fsencode(key)).hexdigest() == name:
                records.append(record)
        except (ValueError, RecursionError):
            continue
    return records


def _can_be_fetched(key: str) -> bool:
    if key.startswith(_TARBALL):
        return is_from_registry(key.removeprefix(_TARBALL))
    return is_download(key.removeprefix(_REQUEST)) or key.startswith(_DERIVED)


def _is_intact(path: str, host: Host) -> bool:
    _, algorithm, *digest = path.rsplit("/", 4)
    return has_digest(host, path, algorithm, "".join(digest))
