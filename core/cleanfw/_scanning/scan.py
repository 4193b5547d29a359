"""The scan: cover the scope, choose the subjects, judge them, and look twice at what is fresh."""

from collections.abc import Collection, Sequence

from attrs import evolve

from cleanfw._model.facts import Claim, Disposable, Fact, PackageSet
from cleanfw._model.paths import as_prefix, nearest, outermost, parent
from cleanfw._model.statements import Observation
from cleanfw._model.text import counted
from cleanfw._model.vocabulary import Verdict
from cleanfw._scanning import tree
from cleanfw._scanning.assess import Assessor, lost_vetoes, places_of
from cleanfw._scanning.items import Item, needed_by, size_of
from cleanfw._scanning.listing import LARGE
from cleanfw._scanning.measure import measure
from cleanfw._scanning.observations import PROCESS, blind_spot
from cleanfw._scanning.report import Report, Workings
from cleanfw._scanning.subjects import Subjects, ignored_fact
from cleanfw._scanning.surroundings import Surroundings
from cleanfw._scanning.survey import RECENT, Survey
from cleanfw._scanning.warnings import warnings_of

SAMPLE_GAP = 1.0


def cover_scope(survey: Survey, paths: Sequence[str] | None) -> set[str]:
    """Cover `paths`, or by default the home and all roots, and whatever else bears on items there."""
    home = survey.context.user.home
    survey.cover([home] if paths is None else paths, and_roots=paths is None)
    scope = set(survey.covered)
    facts = (fact for _, fact, _ in survey.statements)
    if any(
        isinstance(fact, Disposable) and fact.serves_trees and nearest(fact.path, scope) for fact in facts
    ):
        survey.cover([home])
    return scope


def scan(survey: Survey, paths: Sequence[str] | None) -> Report:
    scope = cover_scope(survey, paths)
    subjects = Subjects(survey)
    claimed = sorted((path for path in subjects.claims if nearest(path, scope)), key=as_prefix)
    claimed = [path for path in claimed if subjects.holder(path) is None]
    survey.cover(companion for path in claimed for companion in subjects.claims[path].companions)
    candidates = subjects.loose_candidates(scope)
    leftovers = dict(subjects.leftovers(scope, places_of(survey.context)))
    survey.screen([*claimed, *candidates, *leftovers])
    survey.close()  # before judging, when a scan needs the most memory

    surroundings = Surroundings.of(survey)
    judge = _Judge(survey, surroundings)
    others = [judge.assessor.item(path) for path in candidates if survey.tree.status(path)]
    items = [item for item in others if _is_worth_listing(item, scope, subjects.stated)]
    items += [
        judge.assessor.item(path, *[ignored_fact(path)] * ignored) for path, ignored in leftovers.items()
    ]
    items += judge.claimed(claimed, subjects)
    items += package_items(survey, judge.assessor, scope)
    workings = _workings(survey, items, surroundings, scope)
    lost = [fact.detail for _, fact, _ in lost_vetoes(survey)]
    return Report(
        workings, warnings_of(survey, scope), survey.seen.entries, blind_spot(survey), lost[0] if lost else ""
    )


def package_items(survey: Survey, assessor: Assessor, scope: Collection[str]) -> list[Item]:
    return [
        assessor.package_item(adapter, fact, trusted)
        for adapter, fact, trusted in survey.statements
        if isinstance(fact, PackageSet) and nearest(fact.path, scope)
    ]


def _is_worth_listing(item: Item, scope: set[str], stated: set[str]) -> bool:
    """A mere guess about a small file that is blocked anyway, such as a tracked `Cargo.lock`, is noise."""
    finding = item.finding
    is_guess = item.path not in stated
    is_noise = finding.verdict is Verdict.BLOCKED and is_guess
    return not is_noise or finding.bytes >= LARGE or item.path in scope


def look_up(survey: Survey, paths: Sequence[str]) -> tuple[Workings, list[Item]]:
    """For each path, the innermost finding at or around it."""
    survey.cover(paths)
    subjects = Subjects(survey)
    survey.cover(wider for path in paths for wider in subjects.around(path))
    subjects = Subjects(survey)
    found = {subjects.enclosing(path) for path in paths}
    if any(isinstance(fact, Disposable) and fact.path in found for _, fact, _ in survey.statements):
        survey.cover([survey.context.user.home])  # for links into it, as a full scan would see them
        subjects = Subjects(survey)
    survey.screen(sorted({*found, *paths}))
    surroundings = Surroundings.of(survey)
    judge = _Judge(survey, surroundings)
    packages = {item.path: item for item in package_items(survey, judge.assessor, paths)}
    items = [packages.get(path) or judge.at_or_around(path, subjects) for path in paths]
    return _workings(survey, items, surroundings, survey.covered), items


def _workings(survey: Survey, items: list[Item], surroundings: Surroundings, scope: set[str]) -> Workings:
    by_path = {item.path: item for item in items}
    adapters = frozenset(survey.registry.loaded)
    return Workings(by_path, survey.tree, surroundings, tuple(outermost(scope)), adapters, survey.started)


class _Judge:
    def __init__(self, survey: Survey, surroundings: Surroundings) -> None:
        self._survey, self._surroundings = survey, surroundings
        self.assessor = Assessor(survey, surroundings)
        # The walk samples directories. Items that are single files get their first sample here.
        files = [
            survey.tree.status(part)
            for _, fact, _ in survey.statements
            if isinstance(fact, Claim)
            for part in (fact.path, *fact.companions)
            if survey.covers(part) and not survey.tree.has_directory(part)
        ]
        is_fresh = any(status and status.st_mtime >= survey.started - RECENT for status in files)
        self._sampled_at = survey.context.clock.monotonic() if is_fresh else survey.sampled_at

    def claimed(self, paths: list[str], subjects: Subjects) -> list[Item]:
        """The findings for claimed paths, which come sorted with each parent before its children."""
        items: dict[str, Item] = {}
        for path in paths:
            outer = nearest(parent(path), items)
            if outer and items[outer].finding.verdict is Verdict.RECOMMENDED:
                continue
            if self._survey.tree.has_directory(path) or self._survey.tree.status(path):
                item = self.sampled(path)
                if path in subjects.whole or item.finding.verdict is Verdict.RECOMMENDED:
                    items[path] = item
        leaving = [path for path, item in items.items() if item.finding.verdict is Verdict.RECOMMENDED]
        return [self.less_needed(item, leaving) for item in items.values()]

    def at_or_around(self, path: str, subjects: Subjects) -> Item:
        found = subjects.enclosing(path)
        ignored = (
            found not in subjects.claims
            and self._survey.tree.has_directory(found)
            and subjects.is_ignored(found)
        )
        item = self.sampled(found, *[ignored_fact(found)] * ignored, always=True)
        if subjects.is_only_a_place(found):
            return evolve(item, is_place=True)
        if item.disposable and nearest(path, set(item.disposable.spare)):
            return self.assessor.item(path)
        if item.disposable and item.disposable.serves_trees:
            trees = map(self.assessor.item, self._surroundings.needs)
            return self.less_needed(
                item, [one.path for one in trees if one.finding.verdict is Verdict.RECOMMENDED]
            )
        return item

    def sampled(self, path: str, *also: Fact, always: bool = False) -> Item:
        """The item, after a second sample if it is fresh and that could change its verdict."""
        item = self.assessor.item(path, *also)
        verdict = item.finding.verdict
        if verdict is Verdict.BLOCKED or (verdict is not Verdict.RECOMMENDED and not always):
            return item
        first, clock = self._survey.tree, self._survey.context.clock
        if tree.newest(first.rows_of(item.parts)) / 1e9 < self._survey.started - RECENT:
            return item
        if (wait := self._sampled_at + SAMPLE_GAP - clock.monotonic()) > 0:
            clock.sleep(wait)
        second = measure(item.parts, self._survey.context.mounts.remote)
        if tree.unchanged(first.fingerprint(item.parts), second.fingerprint(item.parts)):
            return item
        return self.assessor.item(path, *also, Observation(path, "is actively changing", provenance=PROCESS))

    def less_needed(self, item: Item, leaving: list[str]) -> Item:
        """A cache without the entries that the remaining trees are compared with."""
        if not (
            item.disposable and item.disposable.serves_trees and item.finding.verdict is Verdict.RECOMMENDED
        ):
            return item
        needed = needed_by(self._surroundings.needs, leaving)
        spared = item.spared(needed)
        if len(spared) == len(item.spared(())):
            return item
        walked = self._survey.tree
        left = tree.file_count(walked.rows_of(item.parts)) - tree.file_count(walked.rows_of(spared))
        if item.disposable.command or left <= 0:
            entries = counted(len(spared), "entry", "entries")
            detail = f"dependency trees that stay are compared with {entries} in it"
            return self.assessor.item(item.path, Observation(item.path, detail))
        size = size_of(walked, [item], needed)
        return evolve(
            item, finding=evolve(item.finding, bytes=size.allocated, reclaimable_bytes=size.reclaimable)
        )
