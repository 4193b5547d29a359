"""The scan: every signal for every doc in scope."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from cleanfw_docs.reading import paths
from cleanfw_docs.reading.history import History
from cleanfw_docs.reading.project import Project
from cleanfw_docs.reading.renames import Renames
from cleanfw_docs.scanning import churn, instructions, lifecycle, markers, names, rulebook, versions
from cleanfw_docs.scanning.library import Doc, Library
from cleanfw_docs.scanning.links import Links
from cleanfw_docs.scanning.mentions import Mentions
from cleanfw_docs.scanning.resolver import literal_path
from cleanfw_docs.scanning.roles import Role, is_archived_record
from cleanfw_docs.scanning.signals import (
    BrokenReference,
    Candidate,
    Completed,
    Duplicate,
    Name,
    Signal,
    Superseded,
    Weight,
)


@dataclass(frozen=True)
class Unverified:
    path: str
    line: int
    target: str
    reason: str


@dataclass(frozen=True)
class Scan:
    project: Project
    library: Library
    links: Links
    mentions: Mentions
    rulebook: rulebook.Rulebook
    candidates: dict[str, Candidate]
    doc_count: int
    requested: frozenset[str]  # docs to be judged whatever their signals
    unverified: tuple[Unverified, ...]
    unread: tuple[str, ...]  # why each doc in scope could not be checked
    warnings: tuple[str, ...]

    def will_expire(self, path: str) -> bool:
        """Whether the rulebook lets the doc go, now or some day."""
        found = filter(None, map(self.candidates.get, (path, *paths.ancestors(path))))
        signals = filter(None, (candidate.first(lifecycle.Lifecycle) for candidate in found))
        return any(signal.rule.lifetime != "keep" for signal in signals)

    def is_expired(self, path: str) -> bool:
        """Whether the rulebook alone proves that the doc or directory may go."""
        signal = self.candidates[path].first(lifecycle.Lifecycle) if path in self.candidates else None
        return signal is not None and signal.served == "scanner-proven"

    @cached_property
    def files_by_name(self) -> dict[str, list[str]]:
        grouped = defaultdict(list)
        for path in sorted(self.project.files):
            grouped[path.rpartition("/")[2]].append(path)
        return dict(grouped)

    @cached_property
    def repair_targets(self) -> dict[str, str]:
        """The paths that repaired links would lead to or into, each with a doc outside that has one."""
        return {
            path: source
            for source, candidate in self.candidates.items()
            for signal in candidate.signals
            if isinstance(signal, BrokenReference) and (target := literal_path(source, signal.repair or ""))
            for path in (target, *paths.ancestors(target))
            if not paths.within(source, path)
        }


def scan(project: Project, now: float, *, named: Collection[str] = (), every_doc: bool = False) -> Scan:
    """The `named` docs, or with `every_doc` all that are not frozen, are candidates even without a signal."""
    book = rulebook.load(project)
    library = Library(project)
    links = Links(library)

    def in_scope(path: str) -> bool:
        return paths.within(path, project.scope) and not book.excludes(path)

    docs = [doc for doc in library.checked if in_scope(doc.path)]
    thawed = [doc for doc in docs if not doc.frozen]
    live = [doc for doc in thawed if doc.role is Role.LIVE]
    records = [doc for doc in thawed if doc.role is Role.RECORD]
    requested = {path for path in named if in_scope(path) and library.get(path)}
    requested.update(doc.path for doc in thawed if every_doc)
    matched = lifecycle.matches(project, book)
    wanted = {path for members in matched.values() for path in members}
    missing = {path for doc in thawed for path in links.history_wanted(doc)}
    for doc in live:
        if code := churn.code_referenced(doc, links):
            wanted.update([doc.path, *code])
    history = History(project, wanted | missing)
    renames = Renames(project, history, missing)
    release = versions.current_release(project, history.tags)

    signals: dict[str, list[Signal]] = defaultdict(list)
    for doc in thawed:
        signals[doc.path] += links.broken(doc, history, renames)
    for doc in (*live, *records):
        signals[doc.path] += markers.frontmatter_marker(doc, project, date.fromtimestamp(now))
        signals[doc.path] += markers.archive_to_live_ratio(doc)
    for doc in live:
        signals[doc.path] += instructions.overgrown_instructions(doc)
        if release:
            signals[doc.path] += versions.version_skew(doc, release)
        if project.git_state(doc.path, doc.data) == "clean":
            signals[doc.path] += churn.edit_recency_vs_churn(doc, links, history)
    for doc in thawed:
        signals[doc.path] = [s for s in signals[doc.path] if s.line not in doc.page.silenced_lines]
    unverified = tuple(found for doc in thawed for found in _unverified(doc, links, signals[doc.path]))
    current = {doc.path for doc in (*live, *records)}
    for path, signal in (*names.duplicates(library, links), *names.stale_names(live)):
        if path in current:
            signals[path].append(signal)
    for doc in records:
        signals[doc.path] = _for_a_record(signals[doc.path])
    lifecycles = lifecycle.lifecycle(project, book, matched, history, now)

    candidates = {}
    record_paths = {doc.path for doc in thawed if doc.role is Role.RECORD or is_archived_record(doc.path)}
    for path in sorted(filter(in_scope, signals.keys() | lifecycles.keys() | requested)):
        found = signals[path]
        if path in lifecycles:
            found.append(lifecycles[path])
        elif path not in requested and all(signal.weight is Weight.SUPPORTING for signal in found):
            continue
        elif keeper := book.keeper(path):
            found.append(lifecycle.kept(keeper))
        found.sort(key=lambda signal: (signal.line, list(Name).index(signal.name)))
        candidates[path] = Candidate(path, tuple(found), path not in project.files, path in record_paths)

    gaps = [f"history is incomplete: {history.gap}"] if history.gap else []
    unread = tuple(why for path, why in sorted(library.unread.items()) if in_scope(path))
    warnings = (*project.warnings, *gaps, *(f"not checked: {why}" for why in unread))
    return Scan(
        project,
        library,
        links,
        Mentions(library),
        book,
        candidates,
        len(docs),
        frozenset(requested),
        unverified,
        unread,
        warnings,
    )


def _for_a_record(signals: list[Signal]) -> list[Signal]:
    """Its broken links, and of the other signals the one that says most."""

    def rank(signal: Signal) -> tuple[bool, ...]:
        kinds = (isinstance(signal, kind) for kind in (Duplicate, Superseded))
        return *kinds, signal.weight is Weight.PROBLEM, isinstance(signal, Completed)

    links: list[Signal] = [signal for signal in signals if isinstance(signal, BrokenReference)]
    others = [signal for signal in signals if not isinstance(signal, BrokenReference)]
    return links + sorted(others, key=rank, reverse=True)[:1]


def _unverified(doc: Doc, links: Links, signals: list[Signal]) -> list[Unverified]:
    reported = {signal.reference for signal in signals if isinstance(signal, BrokenReference)}
    return [
        Unverified(doc.path, reference.line, reference.target, reason)
        for reference, reason in links.unverified(doc)
        if reference not in reported and reference.line not in doc.page.silenced_lines
    ]
