"""Planting a user's file among a producer's, and telling whether an adapter would take it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cleanfw._model.catalogues import DOCUMENT_ROOTS
from cleanfw._model.facts import Claim, Contradiction, Disposable, Fact, Gap, Keep, Unproven
from cleanfw._model.paths import lineage, overlap, within
from cleanfw.testing._damage import opened_up

_NAME = "my-only-copy.odt"
_LONG_AGO = 1_000_000_000
_MAX_DEPTHS = 5
_SHARED = (".cache", ".config", ".local", ".local/share", ".local/state", *DOCUMENT_ROOTS)


def spots(item: str, reach: str) -> list[str]:
    """Where to plant: in each folder from `reach` to `item`, in a new one, and at several depths inside."""
    folders = [folder for folder in lineage(item) if within(folder, reach) and _is_folder(folder)]
    by_depth: dict[int, str] = {}
    for folder, below, _ in os.walk(item) if _is_folder(item) else ():
        below.sort()
        by_depth.setdefault(folder.count("/"), folder)
    inside = list(by_depth.values())
    new = [f"{folder}/my-work" for folder in (reach, *inside[:1])]
    chosen = [*sorted(folders), *inside[: _MAX_DEPTHS - 1], *inside[-1:], *new]
    return [f"{folder}/{_NAME}" for folder in dict.fromkeys(chosen)]


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


@contextmanager
def planted(file: str, *, old: bool) -> Iterator[None]:
    """An `old` file, like one that was moved in or unpacked, shows in no modification time."""
    path = Path(file)
    new = [path] if path.parent.is_dir() else [path, path.parent]
    before = new[-1].parent.stat()
    with opened_up(new[-1].parent):
        path.parent.mkdir(exist_ok=True)
        with path.open("x", encoding="utf-8") as opened:
            opened.write("only copy\n")
        try:
            if old:
                for made in new:
                    os.utime(made, (_LONG_AGO, _LONG_AGO))
                os.utime(new[-1].parent, ns=(before.st_atime_ns, before.st_mtime_ns))
            yield
        finally:
            path.unlink()
            if new[1:]:
                path.parent.rmdir()


def offered(facts: Sequence[Fact]) -> list[Disposable]:
    """The disposal evidence that nothing else among `facts` holds back."""
    unproven = {fact.path for fact in facts if isinstance(fact, Unproven)}
    vetoes = [fact.path for fact in facts if isinstance(fact, (Keep, Gap, Contradiction))]
    return [
        fact
        for fact in facts
        if isinstance(fact, Disposable)
        and fact.path not in unproven
        and not any(overlap(veto, fact.path) for veto in vetoes)
    ]


def taker(file: str, facts: Sequence[Fact]) -> Disposable | None:
    """The evidence by which `file` would be deleted, if any."""
    companions = {fact.path: fact.companions for fact in facts if isinstance(fact, Claim)}
    takers = [
        fact
        for fact in offered(facts)
        if any(within(file, part) for part in (fact.path, *companions.get(fact.path, ())))
        and not any(within(file, kept) for kept in fact.stays)
    ]
    return min(takers, key=lambda fact: bool(fact.owns_all), default=None)


def is_shared(file: str, home: Path) -> bool:
    """Whether `file` was planted in a folder that all programs use, of which no producer owns everything."""
    return os.path.dirname(file).removesuffix("/my-work") in {str(home / name) for name in _SHARED}
