"""One version folder of a store: files named by their hash, and the index that lists them.

A package stays or goes with all its files, so the index never names a file that went.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from cleanfw import Content, Fact, Host, IncompleteError, IndexRows, Lock, Namespace, Unproven
from cleanfw_adapters.js.caches import ONLY_COPY, Sorting, cache_claim, is_young
from cleanfw_adapters.js.formats import has_digest, is_compiled_here, is_from_registry
from cleanfw_adapters.js.pnpm.index import DATABASE_FILES, LISTING, VERSIONS, Index

_CONTENT = re.compile(r"files/[0-9a-f]{2}/[0-9a-f]{126}(?:-exec)?")
_OWN = ("links", "projects", "tmp")


def inspect(root: Path, host: Host) -> Iterator[Fact]:
    # A setting may name the version folder itself.
    for store in map(str, [root] if root.name in VERSIONS else [root / name for name in VERSIONS]):
        if host.is_dir(store) and any(host.stat(f"{store}/{name}") for name in ("files", *_OWN[:2])):
            yield Namespace(store, "pnpm's store")
            claim = evolve(cache_claim(store, "is pnpm's store", "pnpm"), locks=(_lock(store, host),))
            try:
                yield from list(_inspect(Sorting(claim, host)))
            except IncompleteError as error:
                yield from (claim, Unproven(store, str(error)))


def _lock(store: str, host: Host) -> Lock:
    """pnpm 12 takes this while it installs, in /tmp whatever `TMPDIR` says. Earlier versions take none."""
    name = hashlib.sha256(os.fsencode(store)).hexdigest()
    return Lock(f"/tmp/pnpm-store-operation-locks-{host.uid}/{name}.lock")


def _inspect(sorting: Sorting) -> Iterator[Fact]:
    store, host = sorting.claim.path, sorting.host
    index = Index(store, host)
    content, database, local = _sort(sorting, index)
    only_copies = local | {key for key in index.keys if _is_local(key, index)}
    is_thorough = host.removing(store) or host.cutoff is not None
    if host.removing(store):
        _sift(content, sorting)
    needed = set(host.needed(store))
    kept = set()
    for key in only_copies | index.keys if is_thorough else only_copies:
        files, builds = index.listing(key)
        paths = content.intersection(index.content_paths(files, *builds))
        manifest = index.content_paths({"": files["package.json"]} if "package.json" in files else {})
        if (
            key in only_copies
            or index.address(key) in needed
            or any(map(is_compiled_here, builds))
            or is_young(paths, host)
            # Other files are shared between packages, so only this one says that a tree uses it.
            or any(_is_linked(path, host) for path in manifest)
        ):
            kept.add(key)
            sorting.own |= paths

    going = sorted(index.keys - kept)
    forget = None
    if index.version != "v11":
        sorting.own |= kept
    elif kept:
        sorting.own.update(database)
        forget = IndexRows(f"{store}/index.db", "package_index", "key", tuple(going))
    # Only one entry is named: what has not been left above goes, whatever its age.
    if going or content - sorting.own or (index.keys and not only_copies) or (database and not kept):
        sorting.entries.append(())
    else:
        left = "packages from local files or Git" if only_copies else "what is in use"
        yield from (sorting.claim, Unproven(store, f"holds only {left}"))
        return
    sorting.own.update(path for path in content - sorting.own if is_young([path], host))
    yield from sorting.facts(
        "holds package files that pnpm names by their hashes", serves_trees=True, forget=forget
    )


def _sort(sorting: Sorting, index: Index) -> tuple[set[str], list[str], set[str]]:
    """The content files, the database's files, and the keys of the packages with a folder of their own."""
    store, host = index.store, sorting.host
    content, database, local, start = set(), [], set(), len(store) + 1
    for entry in host.entries(store):
        is_folder = entry.is_dir(follow_symlinks=False)
        if is_folder and entry.name in ("files", "index"):
            for top, folder in host.folders(entry.path).items():
                for name in folder.files:
                    path, is_regular = f"{top}/{name}", name not in folder.irregular
                    if is_regular and _CONTENT.fullmatch(path, start):
                        content.add(path)
                    elif not (is_regular and LISTING.fullmatch(path, start)):
                        sorting.foreign.append(path)
        elif index.version == "v11" and entry.name in DATABASE_FILES and entry.is_file(follow_symlinks=False):
            database.append(entry.path)
        elif is_folder and entry.name in _OWN:
            sorting.own.add(entry.path)
        elif is_folder and (key := _key_of_folder(entry.path, index, host)):
            local.add(key)
            sorting.obstacles.append(Unproven(entry.path, ONLY_COPY))
        else:
            sorting.foreign.append(entry.path)
    return content, database, local


def _key_of_folder(folder: str, index: Index, host: Host) -> str | None:
    if host.is_file(f"{folder}/integrity.json"):
        return f"{folder}/integrity.json"
    return index.key(host.head(f"{folder}/tarball-integrity", 200).decode("latin-1"), "")


def _is_local(key: str, index: Index) -> bool:
    return index.version != "v3" and not is_from_registry(index.id_of(key))


def _sift(content: set[str], sorting: Sorting) -> None:
    """A file that a tree still links to frees nothing, and one edited through a link is not cache."""
    for path in sorted(content):
        digest = "".join(path.removesuffix("-exec").rsplit("/", 2)[1:])
        if _is_linked(path, sorting.host):
            sorting.own.add(path)
        elif not has_digest(path, "sha512", digest, sorting.host):
            sorting.obstacles.append(Unproven(path, "was edited through a link", content=Content.CHANGED))


def _is_linked(path: str, host: Host) -> bool:
    status = host.stat(path)
    return status is not None and status.st_nlink > 1
