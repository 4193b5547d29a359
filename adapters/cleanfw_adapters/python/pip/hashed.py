"""Download caches whose files lie at paths made from a hash, as pip's and Poetry's do."""

import os
import re
from collections.abc import Callable, Iterator

from cleanfw import Category, Claim, Disposable, Fact, Host, IncompleteError, Proof, Recovery, Unproven

# CacheControl's layout: the SHA-224 of a URL, below folders named after its first five digits.
_RESPONSE = r"([0-9a-f])/" * 5 + r"\1\2\3\4\5[0-9a-f]{51}(\.body|\.lock|\.body\.lock)?"


def is_response(name: str, path: str, host: Host) -> bool:
    """Whether the file at `path`, called `name` inside an HTTP cache, is part of a cached response."""
    match = re.fullmatch(_RESPONSE, name)
    return match is not None and (match[6] is not None or host.head(path, 3) == b"cc=")


def offer_downloads(
    folder: str, what: str, restore: str, fits: Callable[[str, str, Host], bool], host: Host
) -> Iterator[Fact]:
    """Offer `folder`, less every file that `fits` does not recognise."""
    proven, foreign, problem = 0, [], ""
    try:
        for entry in host.walk(folder) if host.is_dir(folder) else ():
            if entry.is_dir(follow_symlinks=False):
                continue
            if entry.is_file(follow_symlinks=False) and fits(entry.path[len(folder) + 1 :], entry.path, host):
                proven += 1
            else:
                foreign.append(entry.path)
    except IncompleteError as error:
        problem = str(error)
    if not (proven or problem):
        return
    name = os.path.basename(folder)
    yield Claim(
        folder, what, category=Category.CACHE, identity=name, restore=restore, recovery=Recovery.DOWNLOAD
    )
    if problem:
        yield Unproven(folder, problem)
    else:
        yield Disposable(folder, what, proof=Proof.CACHE_FORMAT, spare=foreign)
