"""Every reference in the project, and which of them are broken."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from cleanfw_docs.reading import paths
from cleanfw_docs.reading.history import History
from cleanfw_docs.reading.markdown import Reference
from cleanfw_docs.reading.renames import Renames
from cleanfw_docs.scanning.library import Doc, Library
from cleanfw_docs.scanning.repairs import Repairs
from cleanfw_docs.scanning.resolver import Resolution, Resolver, Status, Target
from cleanfw_docs.scanning.roles import Role, is_about_upgrading
from cleanfw_docs.scanning.signals import BrokenReference, Name, Weight
from cleanfw_docs.scanning.sites import PLAIN, Renderer

MIN_PATTERN = 3  # missing pages in one directory, before they may be a pattern and not mistakes
_NOT_THERE = re.compile(
    r"\b(was|were|moved|renamed|removed|deleted|replaced|formerly|previously|no longer|used to|old|legacy"
    r"|generated)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Link:
    source: Doc
    reference: Reference
    resolution: Resolution


class Links:
    def __init__(self, library: Library) -> None:
        self.resolver = Resolver(library)
        self._library = library
        self._repairs = Repairs(library, self.resolver)
        self._outbound: dict[str, list[Link]] = defaultdict(list)
        self._inbound: dict[str, list[Link]] = defaultdict(list)
        for doc in library.checked:
            for reference in doc.page.references:
                resolution = self.resolver.resolve(doc, reference.target, reference.form)
                link = Link(doc, reference, resolution)
                self._outbound[doc.path].append(link)
                if resolution.path is not None:
                    for path in (resolution.path, *paths.ancestors(resolution.path)):
                        self._inbound[path].append(link)
        missing = (self._missing(doc) for doc in library.checked)
        self._ignored = library.project.ignored(
            {link.resolution.tried[0] for links in missing for link in links}
        )

    def of(self, doc: Doc) -> list[Link]:
        return self._outbound[doc.path]

    def to(self, path: str) -> list[Link]:
        """Links that lead to or into `path`, its own included."""
        return self._inbound[path]

    def from_outside(self, path: str) -> list[Link]:
        return [link for link in self.to(path) if not paths.within(link.source.path, path)]

    def history_wanted(self, doc: Doc) -> Iterator[str]:
        for link in self._missing(doc):
            if link.resolution.tried[0] not in self._ignored:
                yield from link.resolution.tried

    def broken(self, doc: Doc, history: History, renames: Renames) -> Iterator[BrokenReference]:
        for link in self.of(doc):
            reference, resolution, rename = link.reference, link.resolution, None
            if resolution.status is Status.NO_ANCHOR and reference.form != "unused":
                assert resolution.path is not None
                where = "this page" if resolution.path == doc.path else resolution.path
                why = f"{where} has no anchor #{Target.parse(reference.target).fragment}"
                repair, hint = self._repairs.for_anchor(doc, reference, resolution.path)
            elif self._counts_as_missing(link) and resolution.tried[0] not in self._ignored:
                gone = next(filter(history.changes, resolution.tried), None)
                if resolution.status is Status.DOUBTFUL and not self._is_certain(link, gone, history):
                    continue
                why = f"{gone} no longer exists" if gone else "no such file"
                path = gone or resolution.tried[0]
                rename = renames.of(path)
                repair, hint = self._repairs.for_file(doc, reference, path, history, rename)
            else:
                continue
            yield BrokenReference(
                Name.BROKEN_REFERENCE,
                f"{reference.target}: {why}",
                reference.line,
                Weight.PROBLEM,
                hint,
                reference=reference,
                repair=repair,
                is_renamed=bool(repair and rename and rename.is_certain),
            )

    def unverified(self, doc: Doc) -> Iterator[tuple[Reference, str]]:
        """The links that cannot be shown to work, each with the reason. Web addresses are left out."""
        for link in self.of(doc):
            reference, resolution = link.reference, link.resolution
            if reference.form not in ("link", "html"):
                continue
            if resolution.tried and resolution.tried[0] in self._ignored:
                yield reference, "Git ignores its target, which a build may make"
            elif resolution.status in (Status.UNVERIFIABLE, Status.DOUBTFUL):
                if resolution.path:
                    yield reference, f"{resolution.path} exists, but the rest depends on how it is shown"
                else:
                    yield reference, "it names no file of the project, but a site or a forge may serve it"

    def _is_certain(self, link: Link, gone: str | None, history: History) -> bool:
        site, section = link.source.site, link.resolution.section
        if section is None:
            return _was_real(link, gone, history)
        # The other links show whether addresses follow the files here, or pages arrive at build time.
        found, lost = self._tally[section]
        if len(lost) >= MIN_PATTERN and len(lost) > len(found):
            return False
        is_proven = (site.home, link.reference.target.startswith("/")) in self._working_styles
        return bool(gone) or is_proven or site.renderer is Renderer.VITEPRESS

    @cached_property
    def _between_pages(self) -> list[Link]:
        every = (link for links in self._outbound.values() for link in links)
        return [
            link
            for link in every
            if link.source.site is not PLAIN and link.reference.form != "code"
            if Target.parse(link.reference.target).path
        ]

    @cached_property
    def _working_styles(self) -> set[tuple[str, bool]]:
        """Each site, with whether a link from its root, or a relative one, was seen to reach a file."""
        return {
            (link.source.site.home, link.reference.target.startswith("/"))
            for link in self._between_pages
            if link.resolution.path in self._library.project.files
        }

    @cached_property
    def _tally(self) -> dict[str, tuple[set[str], set[str]]]:
        """For each directory, the linked pages that it has and those that it lacks."""
        tally: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        for resolution in (link.resolution for link in self._between_pages):
            if resolution.path:
                for directory in paths.ancestors(resolution.path):
                    tally[directory][0].add(resolution.path)
            elif resolution.section is not None:
                tally[resolution.section][1].add(resolution.tried[0])
        return tally

    def _missing(self, doc: Doc) -> Iterator[Link]:
        return filter(self._counts_as_missing, self.of(doc))

    @staticmethod
    def _counts_as_missing(link: Link) -> bool:
        form = link.reference.form
        return (
            link.resolution.status in (Status.NO_FILE, Status.DOUBTFUL)
            and form != "unused"
            and (form != "code" or (link.source.role is Role.LIVE and not tells_of_the_past(link)))
        )


def tells_of_the_past(link: Link) -> bool:
    """Whether a path in backticks is named because it is gone, or is not meant to be there yet."""
    doc = link.source
    return is_about_upgrading(doc.path, doc.page, link.reference.line) or bool(
        _NOT_THERE.search(re.sub(r"`[^`]*`|\]\([^()]*\)", "", doc.text.lines[link.reference.line - 1]))
    )


def _was_real(link: Link, gone: str | None, history: History) -> bool:
    """Whether a doubtful reference meant a file that the project has since removed."""
    if gone is None:
        return False
    if link.reference.form != "code" or link.source.site is PLAIN:
        return True
    # A manual's `src/index.js` is mostly the reader's file, and ours only by coincidence.
    content = link.source.site.content
    if gone.startswith(".") or (content and paths.within(gone, content)):
        return False
    before = history.content_before(history.changes(gone)[0], link.source.path)
    return before is not None and link.reference.target.encode() in before
