"""Holds each proposal against the project, and turns those that fit into entries."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from cleanfw_docs.errors import DocsError
from cleanfw_docs.judging import safety
from cleanfw_docs.judging.entries import Entry, conflict, git_state
from cleanfw_docs.judging.proposals import Edit, Proposal
from cleanfw_docs.judging.schema import Kind
from cleanfw_docs.reading import frontmatter, paths
from cleanfw_docs.reading.project import VCS_NAMES
from cleanfw_docs.reading.text import LINE_END, MAX_FILE_BYTES, Span, Text, read_bytes
from cleanfw_docs.scanning.anchors import github_slug
from cleanfw_docs.scanning.library import Doc
from cleanfw_docs.scanning.lifecycle import Lifecycle
from cleanfw_docs.scanning.scan import Scan
from cleanfw_docs.scanning.signals import Candidate
from cleanfw_docs.settings import Settings, settings_path

MAX_DIRECTORY_BYTES = 256 << 20
MAX_NAME_BYTES = 255


def find_candidate(scan: Scan, written: str) -> Candidate | None:
    spellings = (written, paths.join("", written.replace("\\", "/")) or "")
    forms = (unicodedata.normalize(form, spellings[1]) for form in ("NFC", "NFD"))
    return next(filter(None, map(scan.candidates.get, (*spellings, *forms))), None)


class Assembler:
    def __init__(self, scan: Scan, settings: Settings) -> None:
        self._scan = scan
        self._project = scan.project
        self._settings = settings
        self._entries: list[Entry] = []
        self._by_place: dict[Path, list[Entry]] = defaultdict(list)

    def add(self, proposal: Proposal, judge: str) -> Entry:
        """Raises DocsError with the reason for rejecting it."""
        entry = safety.assess(self._fit(proposal, judge), self._scan, self._settings)
        top = self._project.top
        places = [top / path for path in (entry.path, entry.canonical, entry.destination) if path]
        near = (other for place in places for up in (place, *place.parents) for other in self._by_place[up])
        for earlier in self._entries if entry.candidate.is_directory else near:
            if why := conflict(entry, earlier, top):
                raise DocsError(why)
        self._entries.append(entry)
        for place in places:
            self._by_place[place].append(entry)
        return entry

    def _fit(self, proposal: Proposal, judge: str) -> Entry:
        candidate = find_candidate(self._scan, proposal.path)
        if candidate is None:
            raise DocsError("the path is not a candidate; name it to `cleanfw docs export` first")
        names = {signal.name for signal in candidate.signals}
        # They may have been copied from an export, or from a report, which joins a record's signals.
        if proposal.signal_names not in (names, {signal.name for signal in candidate.findings}):
            listed = ", ".join(sorted(names)) or "none"
            raise DocsError(f"the signal names were changed; the scanner's are {listed}")
        doc = self._scan.library.get(candidate.path)
        files = {doc.path: doc.data} if doc else self._read_all(candidate.path)
        entry = Entry(proposal, candidate, judge, files, git_state(self._project, files), None)
        edit = proposal.edit
        if edit and edit.kind in (Kind.DELETE, Kind.EXTRACT_THEN_DELETE):
            _check_deletion(candidate, proposal, doc.text if doc else None)
            return replace(entry, destination=self._extract_path(edit, candidate))
        if judge != "rules" and self._scan.is_expired(candidate.path):
            raise DocsError("the rulebook proves it expired, which a judge cannot overrule; add a keep rule")
        if doc is None:
            raise DocsError("it is not a Markdown file, so only delete and extract-then-delete apply")
        if edit and edit.kind is Kind.INSERT_FRONTMATTER:
            frontmatter.with_field(doc.text, edit.key, edit.value).encode()
            return replace(entry, span=Span(0, 0))
        assert proposal.lines is not None  # the schema asks for them
        span = _span(doc.text, proposal.lines)
        if edit is None:
            if proposal.split_target or (proposal.subtype == "split" and not _is_whole(doc.text, span)):
                return self._split(entry, doc, span)
            return replace(entry, span=span)
        if edit.kind is Kind.REPLACE_TEXT:
            span, new = _narrowed(doc.text, span, edit)
            doc.text.splice((span, new)).encode()
            return replace(entry, span=span, replacement=new)
        entry = replace(entry, span=None if _is_whole(doc.text, span) else span)
        if edit.kind is Kind.MOVE_TO_ARCHIVE:
            destination = self._destination(edit.dest_path, "dest_path")
            if os.path.lexists(destination):
                raise DocsError(f"dest_path {edit.dest_path} already exists")
            entry = replace(entry, destination=destination)
        elif edit.kind is Kind.DEDUPE:
            entry = replace(entry, canonical=self._canonical(edit.canonical_ref, entry))
        if entry.span is None and edit.kind is not Kind.DELETE_RANGE:
            for link in self._scan.links.from_outside(entry.path):
                if not paths.within(link.source.path, self._project.scope):
                    raise DocsError(f"{link.source.path} links to it from outside the root; use a wider root")
        return entry

    def _split(self, entry: Entry, doc: Doc, span: Span) -> Entry:
        if _is_whole(doc.text, span):
            raise DocsError("a split must leave some of the doc in place; use move-to-archive for all of it")
        titles = (heading.title for heading in doc.page.headings if heading.line >= entry.line)
        name = github_slug(next(titles, "")).strip("-")[:60] or "details"
        written = entry.proposal.split_target or f"{posixpath.splitext(doc.path)[0]}-{name}.md"
        # A root that is one doc has no room for a second file.
        scope = "" if self._project.scope == doc.path else None
        destination = self._destination(written, "split_target", scope)
        if os.path.lexists(destination):
            raise DocsError(f"split_target {written} already exists")
        proposal = replace(entry.proposal, split_target=destination.relative_to(self._project.top).as_posix())
        return replace(entry, proposal=proposal, span=span, destination=destination)

    def _read_all(self, path: str) -> dict[str, bytes]:
        files, total = {}, 0
        for file in self._project.contents(path):
            files[file] = read_bytes(self._project.top / file, MAX_FILE_BYTES)
            total += len(files[file])
            if total > MAX_DIRECTORY_BYTES:
                raise DocsError(f"it holds over {MAX_DIRECTORY_BYTES >> 20} MiB, too much to save for undo")
        return files

    def _destination(self, written: str, field: str, scope: str | None = None) -> Path:
        project = self._project
        path = None if written.startswith("~") else paths.join("", written.replace("\\", "/"))
        if not path or not paths.within(path, project.scope if scope is None else scope):
            raise DocsError(f"{field} {written} leaves the root")
        if not path.isprintable() or any(len(name.encode()) > MAX_NAME_BYTES for name in path.split("/")):
            raise DocsError(f"{field} {written} is not a usable file name")
        if VCS_NAMES.intersection(path.lower().split("/")):
            raise DocsError(f"{field} {written} lies in version control's own directory")
        if project.is_opaque(path) or os.path.realpath(project.top / path) != str(project.top / path):
            raise DocsError(f"{field} {written} leads through a symlink, a file or another repository")
        if not paths.is_markdown(path):
            raise DocsError(f"{field} {written} is not the name of a Markdown file")
        return project.top / path

    def _extract_path(self, edit: Edit, candidate: Candidate) -> Path | None:
        if edit.kind is not Kind.EXTRACT_THEN_DELETE:
            return None
        name = posixpath.basename(candidate.path) + ".md" * candidate.is_directory
        if edit.extraction_dest == "cross-repo":
            if self._settings.extract_directory is None:
                raise DocsError(f"cross-repo needs an extract_directory in {settings_path()}")
            return self._settings.extract_directory / self._project.top.name / name
        target = edit.extraction_target.partition("#")[0].strip()
        target = target or posixpath.join(self._project.scope or "docs", "extracts")
        if not paths.is_markdown(target):
            target = posixpath.join(target, name)
        destination = self._destination(target, "extraction_target")
        if destination.is_relative_to(self._project.top / candidate.path):
            raise DocsError(f"extraction_target {target} is part of what would be deleted")
        return destination

    def _canonical(self, written: str, entry: Entry) -> str:
        bare = re.sub(r"#.*|:\d+(-\d+)?$", "", written).replace("\\", "/")
        for base in ("", posixpath.dirname(entry.path)):
            path = paths.join(base, bare) or entry.path
            if self._scan.library.get(path) and (path != entry.path or (entry.span and "#" in written)):
                return path
        raise DocsError(f"canonical_ref {written} is not another Markdown file of the project")


def _check_deletion(candidate: Candidate, proposal: Proposal, text: Text | None) -> None:
    lifecycle = candidate.first(Lifecycle)
    if lifecycle is None:
        raise DocsError(f"{proposal.kind} needs a lifecycle signal, and no rulebook rule matches this path")
    if lifecycle.served == "not-served":
        raise DocsError(f"the rulebook does not let it go: {lifecycle.detail}")
    if candidate.is_directory and proposal.lines:
        raise DocsError("a directory takes no anchor")
    if text and text.line_count and not (proposal.lines and _is_whole(text, _span(text, proposal.lines))):
        raise DocsError(f"the anchor must be the whole file, lines 1 to {text.line_count}")


def _span(text: Text, lines: tuple[int, int]) -> Span:
    if not lines[0] <= lines[1] <= text.line_count:
        raise DocsError(
            f"lines {lines[0]} to {lines[1]} are not a range in a file of {text.line_count} lines"
        )
    return text.span(*lines)


def _is_whole(text: Text, span: Span) -> bool:
    return not text.content[: span.start].strip() and not text.content[span.end :].strip()


def _narrowed(text: Text, anchor: Span, edit: Edit) -> tuple[Span, str]:
    """Only the characters that change, so that two repairs on one line do not overlap."""
    written = text.at(anchor)
    forms = (edit.match, *(unicodedata.normalize(form, edit.match) for form in ("NFC", "NFD")))
    either = "|".join(r"(?:\r\n|\r|\n)".join(map(re.escape, LINE_END.split(form))) for form in forms)
    found = list(re.finditer(f"(?=({either}))", written))
    if len(found) != 1:
        raise DocsError(f"match must occur exactly once within the anchor, not {len(found)} times")
    old, new = found[0][1], LINE_END.sub(text.newline, edit.replacement)
    if old == new:
        raise DocsError("the replacement is the same as the match")
    # One old character always stays in the span, or an insertion would overlap nothing.
    head = tail = 0
    if not LINE_END.search(old + new):
        head = _shared_start(old[:-1], new)
        tail = _shared_start(old[head + 1 :][::-1], new[head:][::-1])
    start = anchor.start + found[0].start()
    return Span(start + head, start + len(old) - tail), new[head : len(new) - tail]


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((position for position, (a, b) in pairs if a != b), min(len(one), len(other)))
