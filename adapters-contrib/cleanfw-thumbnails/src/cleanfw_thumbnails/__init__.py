"""FreeDesktop thumbnails. Only a stale one is disposable: that of a missing file may be its last picture."""

import hashlib
import os
import stat
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote_to_bytes

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Disposable,
    Fact,
    Gap,
    Host,
    IncompleteError,
    Proof,
    Unproven,
    kit,
)
from cleanfw_thumbnails.png import HEAD, text_chunks, with_texts

if TYPE_CHECKING:
    from cleanfw.testing import Home

_ROOTS = kit.every(kit.xdg("cache", "thumbnails"), kit.home(".thumbnails"))
_SIZES = ("normal", "large", "x-large", "xx-large")
_STALE, _CURRENT = "stale", "up to date"
_ORPHANED, _FOREIGN = "with no original at hand", "not recognised"


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Thumbnails of files that have changed",
        proofs=(Proof.CACHE_FORMAT,),
        variables=_ROOTS.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return _ROOTS(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    # Elsewhere an original may lie on a network share, where even a look can hang.
    local = tuple(f"{place}/" for place in (host.home, *host.mounts) if place != Path("/"))
    for folder in (root / size for size in _SIZES if host.is_dir(root / size)):
        try:
            states = {entry.path: _state(entry, local, host) for entry in host.entries(folder)}
        except IncompleteError as error:
            yield Gap(folder, str(error))
            continue
        counts = Counter(states.values())
        if counts.keys() <= {_FOREIGN}:
            continue
        restore = "the file manager makes them again"
        yield Claim(folder, "thumbnails", category=Category.CACHE, identity=folder.name, restore=restore)
        if counts[_STALE]:
            spare = [path for path, state in states.items() if state == _FOREIGN]
            leave = [path for path, state in states.items() if state in (_CURRENT, _ORPHANED)]
            yield from (kit.foreign(path, "a folder of thumbnails") for path in spare)
            yield Disposable(
                folder, "thumbnails of files that changed", proof=Proof.CACHE_FORMAT, spare=spare, leave=leave
            )
        else:
            tally = ", ".join(f"{count:,} {state}" for state, count in sorted(counts.items()))
            yield Unproven(folder, f"no thumbnail is stale: {tally}")


def _state(entry: os.DirEntry[str], local: tuple[str, ...], host: Host) -> str:
    texts = text_chunks(host.head(entry.path, HEAD))
    uri = texts.get(b"Thumb::URI", b"")
    seconds = texts.get(b"Thumb::MTime", b"").partition(b".")[0]  # some thumbnailers add a fraction
    if entry.name != _name_of(uri) or not (seconds.isdigit() and len(seconds) < 20):
        return _FOREIGN
    original = os.fsdecode(unquote_to_bytes(uri.removeprefix(b"file://")))
    try:
        if not uri.startswith(b"file:///") or not os.path.normpath(original).startswith(local):
            return _ORPHANED
        status = os.stat(original)
    except (OSError, ValueError):
        return _ORPHANED
    # An emptied original is as good as gone.
    if not (stat.S_ISREG(status.st_mode) and status.st_size and os.access(original, os.R_OK)):
        return _ORPHANED
    return _CURRENT if int(seconds) == status.st_mtime_ns // 10**9 else _STALE


def _name_of(uri: bytes) -> str:
    # The URI is hashed as it is stored, since libraries differ in what they escape.
    return hashlib.md5(uri, usedforsecurity=False).hexdigest() + ".png"


def cleanfw_sample(home: "Home") -> None:
    uri = home.write("Pictures/edited.jpg").as_uri().encode()
    home.write(
        f".cache/thumbnails/normal/{_name_of(uri)}", with_texts({b"Thumb::URI": uri, b"Thumb::MTime": b"1"})
    )
