"""Bun's cache: unpacked packages, each named by a link in a folder for its name, and registry metadata."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cleanfw import Adapter, Content, Fact, Host, IncompleteError, Namespace, Proof, Unproven
from cleanfw_adapters.js.caches import ONLY_COPY, Sorting, cache_claim, written_after
from cleanfw_adapters.js.places import BUN_CACHES

_DOWNLOAD = r"((?:@[^/@]+/)?[^/@]+)@(\d[^/]*@@@\d+)"
_OTHER_PACKAGE = r"@(?:G|GH|T)@[^/]+|[^/]+\.git|.+_patch_hash=[0-9a-f]+"
_METADATA = b"#!/usr/bin/env bun\nbun-npm-manifest-cache-"
_OWN = (".tmp", "links", "@t@")


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Bun's package cache",
        proofs=(Proof.CACHE_FORMAT,),
        variables=BUN_CACHES.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return BUN_CACHES(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    sorting = Sorting(cache_claim(str(root), "is Bun's cache", "bun"), host)
    try:
        _sort(str(root), sorting)
    except (IncompleteError, OSError):
        return  # the walk reports what it cannot read, and nothing is claimed
    if sorting.entries or sorting.obstacles:
        yield Namespace(root, "Bun's cache")
        yield from sorting.facts("holds downloads that were not written to since", content=Content.UNVERIFIED)


def _sort(root: str, sorting: Sorting) -> None:
    host, settled, links = sorting.host, set(), set()
    for path, folder in host.folders(root).items():
        name = path[len(root) + 1 :]
        if path.rpartition("/")[0] in settled:
            pass
        elif name in _OWN:
            sorting.own.add(path)
        elif re.fullmatch(_OTHER_PACKAGE, name):
            sorting.obstacles.append(Unproven(path, ONLY_COPY))
        elif download := re.fullmatch(_DOWNLOAD, name):
            _take(path, f"{root}/{download[1]}/{download[2]}", sorting)
        else:
            for file in (f"{path}/{one}" for one in folder.files):
                if os.path.islink(file) and os.readlink(file).startswith(root + "/"):
                    links.add(file)
                elif not name and file.endswith(".npm") and host.head(file, 64).startswith(_METADATA):
                    sorting.entries.append([file])
                else:
                    sorting.foreign.append(file)
            continue
        settled.add(path)
    sorting.own |= links.difference(*sorting.entries)


def _take(package: str, link: str, sorting: Sorting) -> None:
    """Bun makes the link once the package is unpacked and in place."""
    if not os.path.islink(link):
        sorting.obstacles.append(Unproven(package, "has no record of when it was unpacked"))
    elif obstacle := written_after(package, os.lstat(link).st_ctime_ns, sorting.host):
        sorting.obstacles.append(obstacle)
    else:
        sorting.entries.append([package, link])


def cleanfw_sample(home: Any) -> None:
    package = home.write(".bun/install/cache/ms@2.1.3@@@1/package.json", "{}").parent
    (package.parent / "ms").mkdir()
    (package.parent / "ms/2.1.3@@@1").symlink_to(package)
    home.write(".bun/install/cache/0123456789abcdef.npm", _METADATA)
