"""`stale_name_location`: a telling name, a newer sibling, or an exact copy elsewhere."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from cleanfw_docs.reading import paths
from cleanfw_docs.scanning.library import Doc, Library
from cleanfw_docs.scanning.links import Links
from cleanfw_docs.scanning.roles import Role, is_required
from cleanfw_docs.scanning.signals import Duplicate, Name, Signal, Weight

MIN_DUPLICATE_LINES = 2  # one line is a stub or a pointer, alike by design
MIN_PARALLEL = 3
_STALE_WORDS = {"old", "obsolete", "outdated", "draft", "wip", "copy", "bak", "backup", "tmp"}
_NUMBERED = re.compile(r"(.*[-_ .]v)(\d{1,6})(\.\w+)", re.IGNORECASE)
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "SKILL.md")
_EDITION = re.compile(r"[a-z]{2}([-_][A-Za-z]{2,4})?|\..*")  # a language, or one tool's folder
_CHANNELS = {"latest", "next", "stable", "current", "nightly"}


def _stale_word(path: str) -> str | None:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path).lower())
    return next((word for word in words if word in _STALE_WORDS), None)


def stale_names(docs: list[Doc]) -> Iterator[tuple[str, Signal]]:
    series = defaultdict(list)
    for doc in docs:
        if word := _stale_word(doc.path):
            yield doc.path, _supporting(f'its path has the word "{word}"')
        if found := _NUMBERED.fullmatch(doc.path):
            series[found[1].lower()].append((int(found[2]), doc.path))
    for members in series.values():
        *older, (_, newest) = sorted(members)
        for _, path in older:
            yield path, _supporting(f"{newest} is beside it")


def _supporting(detail: str) -> Signal:
    return Signal(Name.STALE_NAME_LOCATION, detail, 1, Weight.SUPPORTING)


def duplicates(library: Library, links: Links) -> Iterator[tuple[str, Signal]]:
    groups = defaultdict(list)
    for doc in library.checked:
        if doc.role is not Role.HISTORICAL and sum(map(bool, doc.text.lines)) >= MIN_DUPLICATE_LINES:
            groups[_edition(doc, library), tuple(doc.text.lines)].append(doc.path)

    def claim(path: str) -> tuple[bool, bool, int, int, str]:
        inbound = len(links.from_outside(path))
        return not is_required(path), bool(_stale_word(path)), -inbound, len(path), path

    for group in groups.values():
        original, *copies = sorted(group, key=claim)
        for path in copies:
            if not is_required(path) and not _is_parallel(path, original, group, library):
                detail, hint = f"an exact copy of {original}", "Keep one of the two."
                name = Name.STALE_NAME_LOCATION
                yield path, Duplicate(name, detail, 1, Weight.PROBLEM, hint, original=original)


def _is_parallel(path: str, original: str, group: list[str], library: Library) -> bool:
    """Whether two trees are laid out alike, such as `latest/` and `next/`, or one for each component."""
    name = posixpath.basename(path)
    if name != posixpath.basename(original):
        return False
    if sum(posixpath.basename(copy) == name for copy in group) >= MIN_PARALLEL:
        return True
    ours, theirs = path, original
    while posixpath.basename(ours) == posixpath.basename(theirs):
        ours, theirs = posixpath.dirname(ours), posixpath.dirname(theirs)
    inside = (paths.below(doc.path, ours) for doc in library.checked if paths.within(doc.path, ours))
    return sum(posixpath.join(theirs, inner) in library.project.files for inner in inside) >= MIN_PARALLEL


def is_found_by_name(path: str) -> bool:
    """Whether something may load the doc without a link, as from an agent's or a forge's folder."""
    return is_required(path) or "/." in "/" + path


def _edition(doc: Doc, library: Library) -> tuple[str, ...]:
    """Copies in different packages, sites or translations are deliberate."""
    package = next(
        directory
        for directory in paths.ancestors(doc.path)
        if not directory
        or any(posixpath.join(directory, name) in library.project.files for name in _MANIFESTS)
    )
    names = [*doc.path.split("/")[:-1], *paths.stem(doc.path).split(".")[1:]]
    if paths.stem(doc.path).lower() in _CHANNELS:  # `latest.md` is a copy of the newest of a series
        names.append(paths.stem(doc.path).lower())
    return package, doc.site.content, *(n for n in names if n in _CHANNELS or _EDITION.fullmatch(n))
