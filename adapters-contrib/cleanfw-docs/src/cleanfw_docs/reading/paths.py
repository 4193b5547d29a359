"""Project paths: text with forward slashes, relative to the top, which is itself ""."""

import posixpath
from collections.abc import Iterator

MARKDOWN = (".md", ".markdown", ".mdx")


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN)


def join(directory: str, path: str) -> str | None:
    """The normal form of `path` as seen from `directory`, or None if it leaves the project."""
    joined = posixpath.normpath(posixpath.join(directory, path))
    if joined == ".." or joined.startswith(("../", "/")) or "\0" in joined:
        return None
    return "" if joined == "." else joined


def within(path: str, directory: str) -> bool:
    return not directory or path == directory or path.startswith(directory + "/")


def below(path: str, directory: str) -> str:
    return path[len(directory) :].lstrip("/")


def ancestors(path: str) -> Iterator[str]:
    """Nearest first, ending with the top."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def relative(path: str, source: str) -> str:
    """How a link in the file `source` spells `path`."""
    return posixpath.relpath("/" + path, "/" + posixpath.dirname(source))


def stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
