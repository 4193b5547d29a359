"""What a broken reference should say: a repair if only one target is likely, else a hint."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from difflib import get_close_matches
from functools import cached_property
from urllib.parse import quote

from cleanfw_docs.reading import paths
from cleanfw_docs.reading.history import History
from cleanfw_docs.reading.markdown import Reference
from cleanfw_docs.reading.renames import Rename
from cleanfw_docs.scanning.anchors import skeleton
from cleanfw_docs.scanning.library import Doc, Library
from cleanfw_docs.scanning.resolver import Resolver, Status, Target
from cleanfw_docs.scanning.roles import Role
from cleanfw_docs.scanning.sites import PLAIN

MAX_HINT_SEARCHES = 500  # finding a similar name is slow, and only a courtesy
# A namesake of one of these is no sign that it is the same file.
_COMMON_STEMS = {"readme", "index", "_index", "__init__", "main", "mod", "lib", "license"}


def respell(written: str, source: str, path: str) -> str:
    """The link `written`, in the same style, leading from the file `source` to `path`."""
    old = re.split("[#?]", written)[0]
    rest = written[len(old) :]
    new = "/" + path if old.startswith("/") else paths.relative(path, source)
    if old.startswith("./") and not new.startswith("."):
        new = "./" + new
    if old.endswith("/") and not new.endswith("/") and not paths.is_markdown(new):
        new += "/"
    unsafe = r"""[\s()<>#?%"'\\:\udc80-\udcff]"""
    return re.sub(unsafe, lambda c: quote(c[0], errors="surrogateescape"), new) + rest


def respell_code(written: str, source: str, old: str, new: str) -> str:
    """A path in backticks starts from the top or from its doc, and goes on doing so."""
    from_top = paths.join("", written) == old
    return (new if from_top else paths.relative(new, source)) + "/" * written.endswith("/")


def _coexisted(missing: str, namesake: str, history: History) -> bool:
    """Two files that were there at the same time are not one file that moved."""
    changes = history.changes(missing)
    return bool(changes) and history.content_before(changes[0], namesake) is not None


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


class Repairs:
    def __init__(self, library: Library, resolver: Resolver) -> None:
        self._library = library
        self._resolver = resolver
        self._searches = 0

    def for_anchor(self, doc: Doc, reference: Reference, path: str) -> tuple[str | None, str]:
        target = self._library.get(path)
        assert target is not None
        anchors = self._resolver.anchors(target, doc.site)
        fragment = Target.parse(reference.target).fragment
        alike = [name for name in anchors.names if skeleton(name) == skeleton(fragment)]
        if len(alike) == 1 and anchors.exact:
            repair = f"{reference.target.partition('#')[0]}#{alike[0]}"
            if self._works(doc, reference, repair):
                return repair, f"Write {repair}."
        if close := self._similar(fragment, sorted(anchors.names), 0.6):
            return None, f"Did you mean #{close}?"
        return None, "Link to a heading that exists, or drop the anchor."

    def for_file(
        self, doc: Doc, reference: Reference, missing: str, history: History, rename: Rename | None
    ) -> tuple[str | None, str]:
        missing = paths.join("", missing.replace("\\", "/")) or missing
        found = self._successors(doc, missing, rename)
        # Prose that names a directory is too easily made false by a mere namesake.
        is_guess = reference.form == "code" and not self._library.project.files.issuperset(found)
        if len(found) == 1 and not is_guess and not _coexisted(missing, found[0], history):
            if reference.form == "code":
                repair = respell_code(reference.target, doc.path, missing, found[0])
            else:
                repair = respell(reference.target, doc.path, found[0])
            if self._works(doc, reference, repair):
                return repair, f"Write {repair}."
        if found:
            return None, f"Did you mean {' or '.join(found[:3])}?"
        directory, name = posixpath.split(missing)
        if close := self._similar(name, self._by_directory.get(directory, []), 0.8):
            return None, f"Did you mean {posixpath.join(directory, close)}?"
        return None, "Point it at the right file, or remove it."

    def _works(self, doc: Doc, reference: Reference, repair: str) -> bool:
        resolution = self._resolver.resolve(doc, repair, reference.form)
        return reference.span is not None and resolution.status is Status.GOOD

    def _similar(self, word: str, names: list[str], cutoff: float) -> str | None:
        self._searches += 1
        if self._searches > MAX_HINT_SEARCHES:
            return None
        return next(iter(get_close_matches(word, names, 1, cutoff)), None)

    def _successors(self, doc: Doc, missing: str, rename: Rename | None) -> list[str]:
        """Files that the missing one may have become, from the best kind of evidence there is."""
        namesakes = self._by_name.get(_folded(posixpath.basename(missing)), [])
        if rename:
            namesakes = [rename.path]
        elif same := [path for path in namesakes if _folded(path) == _folded(missing)]:
            return same
        elif tails := [path for path in namesakes if "/" in missing and path.endswith("/" + missing)]:
            namesakes = tails
        elif paths.stem(missing).lower() in _COMMON_STEMS:
            return []
        return [
            path
            for path in namesakes
            if self._library.role(path) not in (Role.FIXTURE, Role.TEMPLATE)
            and (doc.site is PLAIN or paths.within(path, doc.site.content))
        ]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        project = self._library.project
        grouped = defaultdict(list)
        for path in sorted(project.files | project.directories):
            grouped[_folded(posixpath.basename(path))].append(path)
        return grouped

    @cached_property
    def _by_directory(self) -> dict[str, list[str]]:
        grouped = defaultdict(list)
        for directory, name in map(posixpath.split, sorted(self._library.project.files)):
            grouped[directory].append(name)
        return grouped
