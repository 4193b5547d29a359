"""The checks on an item that follow its merge: a second sample, and what other trees need of it."""

from attrs import evolve

from cleanfw._disk import tree
from cleanfw._disk.measure import measure
from cleanfw._model.facts import Claim, Fact
from cleanfw._model.paths import nearest, parent
from cleanfw._model.statements import Observation
from cleanfw._model.text import counted
from cleanfw._model.vocabulary import Verdict
from cleanfw._scanning.assess import Assessor
from cleanfw._scanning.items import Item, needed_by, size_of
from cleanfw._scanning.observations import PROCESS
from cleanfw._scanning.subjects import Subjects, ignored_fact
from cleanfw._scanning.surroundings import Surroundings
from cleanfw._scanning.survey import RECENT, Survey

SAMPLE_GAP = 1.0


class Judge:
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
