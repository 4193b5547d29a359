"""The scan: every signal for every doc in scope."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from cleanfw_docs.reading import paths
from cleanfw_docs.reading.history import History
from cleanfw_docs.reading.project import Project
from cleanfw_docs.scanning import churn, lifecycle, markers, names, rulebook, versions
from cleanfw_docs.scanning.library import Library
from cleanfw_docs.scanning.links import Links
from cleanfw_docs.scanning.mentions import Mentions
from cleanfw_docs.scanning.resolver import Status, literal_path
from cleanfw_docs.scanning.roles import Role
from cleanfw_docs.scanning.signals import BrokenReference, Candidate, Name, Signal, Weight


@dataclass(frozen=True)
class Scan:
    project: Project
    library: Library
    links: Links
    mentions: Mentions
    rulebook: rulebook.Rulebook
    candidates: dict[str, Candidate]
    doc_count: int
    unverifiable_count: int
    unread: tuple[str, ...]  # why each doc in scope could not be checked
    warnings: tuple[str, ...]

    def will_expire(self, path: str) -> bool:
        """Whether the rulebook lets the doc go, now or some day."""
        found = filter(None, map(self.candidates.get, (path, *paths.ancestors(path))))
        signals = filter(None, (candidate.first(lifecycle.Lifecycle) for candidate in found))
        return any(signal.rule.lifetime != "keep" for signal in signals)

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


def scan(project: Project, now: float) -> Scan:
    book = rulebook.load(project)
    library = Library(project)
    links = Links(library)

    def in_scope(path: str) -> bool:
        return paths.within(path, project.scope) and not book.excludes(path)

    docs = [doc for doc in library.checked if in_scope(doc.path)]
    thawed = [doc for doc in docs if not doc.frozen]
    live = [doc for doc in thawed if doc.role is Role.LIVE]
    matched = lifecycle.matches(project, book)
    wanted = {path for members in matched.values() for path in members}
    for doc in thawed:
        wanted.update(links.history_wanted(doc))
    for doc in live:
        if code := churn.code_referenced(doc, links):
            wanted.update([doc.path, *code])
    history = History(project, wanted)
    release = versions.current_release(project, history.tags)

    signals: dict[str, list[Signal]] = defaultdict(list)
    for doc in thawed:
        signals[doc.path] += links.broken(doc, history)
    for doc in live:
        signals[doc.path] += markers.frontmatter_marker(doc, project, date.fromtimestamp(now))
        signals[doc.path] += markers.archive_to_live_ratio(doc)
        if release:
            signals[doc.path] += versions.version_skew(doc, release)
        if project.git_state(doc.path, doc.data) == "clean":
            signals[doc.path] += churn.edit_recency_vs_churn(doc, links, history)
    for doc in thawed:
        signals[doc.path] = [s for s in signals[doc.path] if s.line not in doc.page.silenced_lines]
    live_paths = {doc.path for doc in live}
    for path, signal in (*names.duplicates(library, links), *names.stale_names(live)):
        if path in live_paths:
            signals[path].append(signal)
    lifecycles = lifecycle.lifecycle(project, book, matched, history, now)

    candidates = {}
    for path in sorted(filter(in_scope, signals.keys() | lifecycles.keys())):
        found = signals[path]
        if path in lifecycles:
            found.append(lifecycles[path])
        elif all(signal.weight is Weight.SUPPORTING for signal in found):
            continue
        elif keeper := book.keeper(path):
            found.append(lifecycle.kept(keeper))
        found.sort(key=lambda signal: (signal.line, list(Name).index(signal.name)))
        candidates[path] = Candidate(path, tuple(found), path not in project.files)

    gaps = [f"history is incomplete: {history.gap}"] if history.gap else []
    unverifiable = sum(
        link.resolution.status in (Status.UNVERIFIABLE, Status.DOUBTFUL)
        for doc in thawed
        for link in links.of(doc)
        if link.reference.form in ("link", "html")
    )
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
        unverifiable,
        unread,
        warnings,
    )
