"""`_cacache`: an index of keys, and content that is named by its own hash."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from cleanfw import Category, Claim, Fact, Host, IncompleteError, Recovery, Unproven
from cleanfw_adapters.js.caches import ONLY_COPY, Sorting, cache_claim
from cleanfw_adapters.js.formats import digests, has_digest, is_download, is_from_registry, table, text

_BUCKET = re.compile(r"index-v5/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}")
_CONTENT = re.compile(r"content-v2/sha(?:1|256|384|512)/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{36,124}")
_REQUEST = "make-fetch-happen:request-cache:"
_FIRST_REQUEST = re.compile(rf'\n[0-9a-f]{{40}}\t\{{"key":"{_REQUEST}([^"]*)"')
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


def downloaded(cacache: str, address: str, host: Host) -> tuple[str, str]:
    """The index file for an address, and the integrity of what last came from there, if anything did."""
    name = hashlib.sha256(f"{_REQUEST}{address}".encode(errors="replace")).hexdigest()
    bucket = f"{cacache}/index-v5/{name[:2]}/{name[2:4]}/{name[4:]}"
    records = _records(bucket, host)
    return bucket, text(records[-1].get("integrity")) if records else ""


def tarball_addresses(cacache: str, host: Host) -> list[str]:
    """Every address from which a tarball was downloaded."""
    folders = host.folders(f"{cacache}/index-v5")
    addresses = (
        _first_address(f"{top}/{name}", host) for top, folder in folders.items() for name in folder.files
    )
    return [address for address in addresses if address.endswith(".tgz") and is_download(address)]


def inspect(cacache: str, host: Host) -> Iterator[Fact]:
    sorting = Sorting(cache_claim(cacache, "is npm's download cache", "npm"), host)
    buckets, content, start = [], set(), len(cacache) + 1
    for top, folder in host.folders(cacache).items():
        for name in folder.files:
            path = f"{top}/{name}"
            if name in folder.irregular:
                sorting.foreign.append(path)
            elif _BUCKET.fullmatch(path, start):
                buckets.append(path)
            elif _CONTENT.fullmatch(path, start):
                content.add(path)
            elif path[start:] == "_lastverified" and host.head(path, 32).isdigit():
                sorting.entries.append([path])
            elif not path.startswith("tmp/", start):
                sorting.foreign.append(path)
    for entry in host.entries(f"{cacache}/tmp") if host.is_dir(f"{cacache}/tmp") else ():
        sorting.claimed.append(entry.path)
        detail = "was left in npm's temporary folder"
        yield Claim(
            entry.path, detail, category=Category.TEMPORARY, identity=entry.name, recovery=Recovery.NONE
        )
    if host.removing(cacache):
        damaged = {path for path in content if not _is_intact(path, host)}
        sorting.foreign += damaged
        content -= damaged
    _pair(buckets, content, sorting)
    yield from sorting.facts("holds downloads that npm names by their hashes", serves_trees=True)


def _pair(buckets: list[str], content: set[str], sorting: Sorting) -> None:
    """Put each index file with the content that it names."""
    host, cacache = sorting.host, sorting.claim.path
    is_thorough = host.removing(cacache) or host.cutoff is not None
    needed, only_copies, named = set(host.needed(cacache)), set(), set()
    for bucket in buckets:
        if not is_thorough and is_download(_first_address(bucket, host)):
            sorting.entries.append([bucket])
            continue
        records = _records(bucket, host)
        hashes = (pair for record in records for pair in digests(record.get("integrity")))
        files = content.intersection(content_path(cacache, *pair) for pair in hashes)
        named |= files
        if not records:
            sorting.foreign.append(bucket)
        elif files and not all(_can_be_fetched(record["key"]) for record in records):
            sorting.own.add(bucket)
            only_copies |= files
        else:
            sorting.entries.append([bucket, *files])
            if bucket in needed:
                sorting.own.update([bucket], files)
    sorting.own |= needed & content
    sorting.entries += [[path] for path in content - named]
    sorting.obstacles += [Unproven(path, ONLY_COPY) for path in sorted(only_copies)]


def _first_address(bucket: str, host: Host) -> str:
    match = _FIRST_REQUEST.match(host.head(bucket, 512).decode("latin-1"))
    return match[1] if match else ""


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
    return has_digest(path, algorithm, "".join(digest), host)
