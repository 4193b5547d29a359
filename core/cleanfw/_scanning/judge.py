"""The last step: merge what is known of each selected path into a finding."""

import stat
from collections.abc import Iterator
from itertools import count

from attrs import evolve

from cleanfw._disk import tree
from cleanfw._disk.listing import Row
from cleanfw._disk.measure import measure
from cleanfw._model.facts import Claim, Disposable, Fact, Namespace, Unproven, WorkTree
from cleanfw._model.merge import Judgement, merge
from cleanfw._model.paths import nearest, outermost, parent, within
from cleanfw._model.statements import CORE, Observation, Root, Statement
from cleanfw._model.text import counted
from cleanfw._model.vocabulary import Content, Verdict
from cleanfw._scanning import turned_down
from cleanfw._scanning.gatherer import check_in
from cleanfw._scanning.items import Item, finding_of, needed_by, size_of
from cleanfw._scanning.last_use import last_worked, last_written
from cleanfw._scanning.managed import managed_items
from cleanfw._scanning.observer import PROCESS, Observer
from cleanfw._scanning.request import Purpose
from cleanfw._scanning.selection import Selection
from cleanfw._scanning.snapshot import RECENT, Snapshot

SAMPLE_GAP = 1.0
_BETWEEN_CHECK_INS = 500
_MAX_CHAIN = 50
"""Items that each wait for the next to go. Past this, they stay."""
_NAMED_NEEDS = 3


class Judge:
    def __init__(self, snapshot: Snapshot, observer: Observer, selection: Selection) -> None:
        self._snapshot, self._observer, self._selection = snapshot, observer, selection
        self._tree, self._purpose = snapshot.tree, snapshot.request.purpose
        self._items: dict[str, Item] = {}
        self._judging: list[str] = []
        self._judged = count(1)
        self._last_worked: dict[str, float] = {}
        self._turned_down = (
            {} if self._purpose is Purpose.PROVE else turned_down.recall(snapshot.context.user)
        )
        # The walk samples directories. Items that are single files get their first sample here.
        files = [self._tree.status(part) for part in selection.parts() if not self._tree.has_directory(part)]
        is_fresh = any(
            status and max(status.st_mtime, status.st_ctime) >= snapshot.started - RECENT for status in files
        )
        self._sampled_at = snapshot.context.clock.monotonic() if is_fresh else snapshot.sampled_at

    def items(self) -> dict[str, Item]:
        """For a scan, every finding by its path. Otherwise, the item for each path that was asked about."""
        managed = managed_items(self._snapshot)
        if self._purpose is Purpose.SCAN:
            return {item.path: item for item in self._listed()} | managed
        return {
            path: managed.get(path) or self._less_needed(self._item(subject))
            for path, subject in self._selection.asked.items()
        }

    def _listed(self) -> Iterator[Item]:
        selection, leaving = self._selection, set[str]()
        for path in selection.claimed:  # each parent comes before its children
            if nearest(parent(path), leaving) or not (
                self._tree.has_directory(path) or self._tree.status(path)
            ):
                continue
            item = self._item(path)
            if item.is_recommended:
                leaving.add(path)
            if item.is_recommended or not selection.is_divisible(path):
                yield self._less_needed(item)
                yield from (
                    self._item(spared) for spared in selection.spared_in(path) if self._tree.status(spared)
                )
        for path in selection.unclaimed:
            item = self._item(path)
            if item.finding.verdict is not Verdict.BLOCKED or selection.is_notable(path, item.finding.bytes):
                yield item

    def _item(self, path: str) -> Item:
        if path not in self._items:
            self._judging.append(path)
            item = self._merged(path)
            if doubt := self._second_thought(item):
                item = self._merged(path, doubt)
            self._judging.pop()
            self._items[path] = item
        return self._items[path]

    def _merged(self, path: str, *also: Fact) -> Item:
        if not next(self._judged) % _BETWEEN_CHECK_INS:
            check_in(self._snapshot.request, self._snapshot.walked.entries)
        facts = self._snapshot.facts
        stated = facts.about(path)
        claims = [fact for _, fact, _ in stated if isinstance(fact, Claim) and fact.path == path]
        parts = (path, *sorted({companion for claim in claims for companion in claim.companions}))
        for companion in parts[1:]:
            stated += facts.about(companion)
        # The lockfile of an environment that is kept outside its project lies in another work tree.
        for lockfile in [fact.lockfile for _, fact, _ in stated if isinstance(fact, Disposable)]:
            if lockfile and not within(path, parent(lockfile)):
                stated += [one for one in facts.reaching(parent(lockfile)) if isinstance(one.fact, WorkTree)]
        rows = self._tree.rows_of(parts)
        needs = self._observer.needs(parts, stated)
        standing = sorted({need.detail for need in needs if not self._goes_first(need.by)})
        observed = [
            *self._observer.observe(parts, rows, stated),
            *(Observation(path, detail) for detail in standing[:_NAMED_NEEDS]),
            *self._selection.facts_about(path),
            *also,
        ]
        status = None if self._tree.has_directory(path) else self._tree.status(path)
        is_file = status is not None and stat.S_ISREG(status.st_mode)
        stated += [Statement(CORE, fact) for fact in observed]
        judged = merge(path, stated, self._snapshot.places, is_file=is_file)

        roots = [fact.path for _, fact, _ in stated if isinstance(fact, (Root, Namespace))]
        proof = judged.disposable
        stays = self._tree.rows_of(outermost(proof.stays)) if proof else []
        left = tree.size(self._tree.rows_of(outermost(proof.leave))).allocated if proof and proof.leave else 0
        return Item(
            finding_of(path, judged, tree.size(rows, stays), self._last_use(judged, rows), left),
            parts,
            judged.claim,
            proof,
            is_root=path in roots,
            holds_root=any(within(root, path) for root in roots),
            is_place=self._selection.is_only_a_place(path),
            is_spared=self._selection.spared_by(path) is not None,
            needed_by=tuple(sorted({need.by for need in needs})),
        )

    def _goes_first(self, file: str) -> bool:
        """Whether `file` lies in an item of this scan that is recommended and goes whole."""
        selection = self._selection
        if self._purpose is not Purpose.SCAN or not (holder := selection.holder(file)):
            return False
        # Items that wait for each other all stay.
        if (
            holder in self._judging
            or len(self._judging) > _MAX_CHAIN
            or not nearest(holder, self._snapshot.scope)
        ):
            return False
        item = self._item(holder)
        return item.is_recommended and not (
            item.disposable and (item.disposable.stays or item.disposable.serves_trees)
        )

    def _last_use(self, judged: Judgement, rows: list[Row]) -> float:
        claim, work_tree = judged.claim, judged.project
        if claim and claim.last_used is not None:
            return claim.last_used
        newest = tree.newest(rows) / 1e9
        if (proof := judged.disposable) and proof.stays and self._snapshot.context.cutoff is not None:
            newest = last_written(proof.path, proof.stays, self._tree) or newest
        if not claim or not (project := claim.project or (work_tree and work_tree.path)):
            return newest
        if project not in self._last_worked:
            around = [
                fact for _, fact, _ in self._snapshot.facts.reaching(project) if isinstance(fact, WorkTree)
            ]
            innermost = max(around, key=lambda one: len(one.path), default=None)
            self._last_worked[project] = last_worked(project, innermost, self._tree)
        return max(newest, self._last_worked[project])

    def _second_thought(self, item: Item) -> Fact | None:
        """What an earlier full comparison, or a second sample of a fresh item, says against it."""
        path, first, snapshot = item.path, self._tree, self._snapshot
        is_explained = self._purpose is Purpose.EXPLAIN and item.finding.verdict is not Verdict.BLOCKED
        if self._purpose is Purpose.PROVE or not (item.is_recommended or is_explained):
            return None
        if (earlier := self._turned_down.get(path)) and tree.unchanged(
            earlier.fingerprint, first.fingerprint(item.parts)
        ):
            return Unproven(path, earlier.reason, content=Content.CHANGED)
        if tree.last_change(first.rows_of(item.parts)) / 1e9 < snapshot.started - RECENT:
            return None
        clock = snapshot.context.clock
        if (wait := self._sampled_at + SAMPLE_GAP - clock.monotonic()) > 0:
            clock.sleep(wait)
        second = measure(item.parts, snapshot.context.mounts.remote | snapshot.wishes.excluded)
        if tree.unchanged(first.fingerprint(item.parts), second.fingerprint(item.parts)):
            return None
        return Observation(path, "is actively changing", provenance=PROCESS)

    def _less_needed(self, item: Item) -> Item:
        """A cache without the entries that the remaining trees are compared with."""
        if self._purpose is Purpose.PROVE or not (
            item.disposable and item.disposable.serves_trees and item.is_recommended
        ):
            return item
        needs, selection = self._observer.dependents.needs, self._selection
        in_view = [
            path for path in needs if self._purpose is Purpose.EXPLAIN or nearest(path, self._snapshot.scope)
        ]
        leaving = [path for path in in_view if self._item(selection.holder(path) or path).is_recommended]
        needed = needed_by(needs, leaving)
        spared = item.spared(needed)
        if len(spared) == len(item.spared(())):
            return item
        left = tree.file_count(self._tree.rows_of(item.parts)) - tree.file_count(self._tree.rows_of(spared))
        if item.disposable.command or left <= 0:
            entries = counted(len(spared), "entry", "entries")
            detail = f"dependency trees that stay are compared with {entries} in it"
            return self._merged(item.path, Observation(item.path, detail))
        size, finding = size_of(self._tree, [item], needed), item.finding
        kept_back = finding.kept_back_bytes + finding.bytes - size.allocated
        finding = evolve(
            finding, bytes=size.allocated, reclaimable_bytes=size.reclaimable, kept_back_bytes=kept_back
        )
        return evolve(item, finding=finding)
