"""One version folder of a store: files named by their hash, and the index that lists them."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Claim, Fact, Host, IncompleteError, Lock, Namespace
from cleanfw_adapters.js.npm.formats import is_from_registry
from cleanfw_adapters.js.npm.shards import cache_claim, has_digest, offer, sift, withhold
from cleanfw_adapters.js.pnpm.index import DATABASE_FILES, INDEX_NAME, VERSIONS, Index

_CONTENT_NAME = r"[0-9a-f]{126}(-exec|-index\.json)?"


def inspect(root: Path, host: Host) -> Iterator[Fact]:
    # A setting may name the version folder itself.
    for store in map(str, [root] if root.name in VERSIONS else [root / name for name in VERSIONS]):
        if host.is_dir(store) and any(
            host.stat(f"{store}/{name}") for name in ("files", "links", "projects")
        ):
            yield Namespace(store, "pnpm's store", linkable=True)
            claim = cache_claim(store, "is pnpm's store", "pnpm", _locks(store, host))
            try:
                yield from _inspect(claim, host)
            except IncompleteError as error:
                yield from withhold(claim, str(error))


def _locks(store: str, host: Host) -> tuple[Lock, ...]:
    """pnpm 12 takes these while it installs, in /tmp whatever `TMPDIR` says. Earlier versions take none."""
    name = hashlib.sha256(os.fsencode(store)).hexdigest()
    return (Lock(f"/tmp/pnpm-store-operation-locks-{host.uid}/{name}.lock"),)


def _inspect(claim: Claim, host: Host) -> Iterator[Fact]:
    store = claim.path
    index = Index(store, host)
    content: list[str] = []
    listings: list[str] = []
    others: list[str] = []
    spare: set[str] = set()
    for entry in host.entries(store):
        is_folder = entry.is_dir(follow_symlinks=False)
        if is_folder and entry.name == "files":
            content, foreign = sift(host, entry.path, 1, _CONTENT_NAME)
            spare.update(foreign)
        elif is_folder and entry.name == "index":
            listings, foreign = sift(host, entry.path, 1, INDEX_NAME)
            spare.update(foreign)
        elif index.version == "v11" and entry.name in DATABASE_FILES and entry.is_file(follow_symlinks=False):
            listings.append(entry.path)
        else:
            others.append(entry.path)

    only_copies = _only_copies(index, listings, others, host)
    spare.update(others, only_copies)
    if host.removing(store):
        spare.update(path for path in content if _must_stay(path, host))
    if any(path not in spare for path in (*content, *listings)):
        yield from offer(
            claim, "holds package files that pnpm names by their hashes", spare, serves_trees=True
        )
    elif f"{store}/links" in spare:
        yield from withhold(claim, "holds the global virtual store, which projects run from")
    elif only_copies:
        yield from withhold(claim)


def _only_copies(index: Index, listings: list[str], others: list[str], host: Host) -> set[str]:
    """The files and listings of the packages that came from a local tarball, a URL or Git."""
    keys = index.keys if index.version == "v11" else listings
    kept = [key for key in keys if not is_from_registry(index.id_of(key))]
    for folder in others if index.version != "v11" else ():
        if host.is_file(f"{folder}/integrity.json"):
            kept.append(f"{folder}/integrity.json")
        elif key := index.key(host.head(f"{folder}/tarball-integrity", 200).decode("latin-1"), ""):
            kept.append(key)
    files = {path for key in kept for path in index.content_paths(index.contents(key))}
    return {*index.files_holding(kept), *(path for path in files if host.stat(path))}


def _must_stay(path: str, host: Host) -> bool:
    """A file that a tree still links to frees nothing, and one edited through a link is not cache."""
    if path.endswith("-index.json"):
        return False
    status = host.stat(path)
    digest = "".join(path.removesuffix("-exec").rsplit("/", 2)[1:])
    return status is None or status.st_nlink > 1 or not has_digest(host, path, "sha512", digest)
