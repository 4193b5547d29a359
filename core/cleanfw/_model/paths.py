"""Arithmetic on absolute, normalised paths. They stay strings: `pathlib` is too slow per finding."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence


def parent(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def basename(path: str) -> str:
    return path.rpartition("/")[2]


def as_prefix(path: str) -> str:
    """`path` with a trailing slash. Sorted prefixes keep each subtree contiguous."""
    return path if path == "/" else path + "/"


def within(path: str, ancestor: str) -> bool:
    """Whether `path` is `ancestor` or lies below it."""
    return path == ancestor or path.startswith(as_prefix(ancestor))


def overlap(one: str, other: str) -> bool:
    return within(one, other) or within(other, one)


def lineage(path: str) -> Iterator[str]:
    """`path`, then each of its ancestors."""
    while len(path) > 1:
        yield path
        path = path.rpartition("/")[0]
    yield "/"


def nearest(path: str, among: Container[str]) -> str | None:
    """The innermost of `among` that is `path` or holds it."""
    while path:
        if path in among:
            return path
        path = path.rpartition("/")[0]
    return "/" if "/" in among else None


def outermost(paths: Iterable[str]) -> list[str]:
    """Those of `paths` that lie inside no other, sorted."""
    tops: list[str] = []
    for path in sorted(set(paths), key=as_prefix):
        if not tops or not within(path, tops[-1]):
            tops.append(path)
    return tops


def span(names: Sequence[str], prefix: str) -> range:
    """Where the sorted `names` start with `prefix`, which is empty or ends in a slash."""
    if not prefix:
        return range(len(names))
    start = bisect_left(names, prefix)
    return range(start, bisect_left(names, prefix[:-1] + "0", start))  # "0" follows "/"
