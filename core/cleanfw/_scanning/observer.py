"""The second step: what the core sees of an item beyond what adapters say: mounts, users and links."""

import os
from collections.abc import Iterator, Sequence

from cleanfw._disk import tree
from cleanfw._disk.links import SEARCH_PATH
from cleanfw._disk.listing import Row, is_special
from cleanfw._disk.watermarks import was_added_to
from cleanfw._model.facts import Claim, Disposable, Fact, Keep, Launch, Namespace, Note
from cleanfw._model.paths import as_prefix, nearest, parent, span, within
from cleanfw._model.statements import F, Observation, Remnant, Statement
from cleanfw._model.vocabulary import Confidence, Provenance, Verdict
from cleanfw._scanning.dependents import TREES, Dependents, Need
from cleanfw._scanning.gaps import blind_spot
from cleanfw._scanning.request import Purpose
from cleanfw._scanning.snapshot import Snapshot
from cleanfw._scanning.users import Launchers, Users
from cleanfw._scanning.wishes import keep_fact

PROCESS = Provenance.PROCESS_OBSERVATION


class Observer:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._tree, self._mounts = snapshot, snapshot.tree, snapshot.context.mounts
        self.dependents = snapshot.request.dependents or Dependents.of(snapshot)
        self.users = Users(snapshot.processes, self._mounts)
        self._launchers = Launchers(snapshot.facts.of(Launch), self._mounts)
        self._specials = sorted(snapshot.walked.specials)
        self._links_into_stores: dict[str, list[Need]] = {}
        blind = blind_spot(snapshot.context, snapshot.processes)
        self._no_reference = "no reference observed" + (
            f"; the observation is incomplete: {blind}" if blind else ""
        )

    def observe(self, parts: Sequence[str], rows: list[Row], stated: list[Statement]) -> Iterator[Fact]:
        """What holds of the item whatever else goes. `parts` are its path and its companions."""
        path = parts[0]
        is_vouched_for = any(
            trusted and isinstance(fact, Claim) and fact.path == path for _, fact, trusted in stated
        )
        claims, proofs = _own(stated, path, Claim), _own(stated, path, Disposable)
        for part in parts:
            yield from self._structure(path, part, is_vouched_for)
            if pattern := self._snapshot.wishes.keep.covering(part):
                yield keep_fact(part, pattern)
        if len(tree.devices(rows)) > 1 and any(
            len(tree.devices(self._tree.rows_of([part]))) > 1 for part in parts
        ):
            yield Observation(path, "holds another file system or subvolume", limit=Verdict.BLOCKED)
        if any(isinstance(claim, Remnant) and was_added_to(self._tree, claim) for claim in claims):
            yield Keep(path, "was written to after its removal began", provenance=PROCESS)

        projects = _projects(stated, path)
        uses = [self.users.of(parts, rows, projects)]
        # What rests on a lockfile is loaded while its project runs. Other build output is not.
        if any(claim.category in TREES for claim in claims) or any(one.lockfile for one in proofs):
            uses += map(self.users.working_in, projects)
        if use := next(filter(None, uses), None):
            yield Observation(path, use, provenance=PROCESS)
        elif claims:
            yield Note(path, self._no_reference, provenance=PROCESS, confidence=Confidence.UNKNOWN)

        spaces = _spaces(stated, path)
        if self.dependents.unsearched and any(space.linkable for space in spaces):
            yield Observation(
                path, f"environments can link into this store, and {self.dependents.unsearched}"
            )
        for proof in proofs:
            yield from self._privileges(
                proof, parts, rows, is_root=any(space.path == path for space in spaces)
            )

    def needs(self, parts: Sequence[str], stated: list[Statement]) -> list[Need]:
        """What leads into the item from outside. Each holds it back, unless that goes first."""
        path, spaces = parts[0], _spaces(stated, parts[0])
        needs = list(self.dependents.linking_into(parts, is_root=any(space.path == path for space in spaces)))
        projects = _projects(stated, path)
        needs += self._launchers.of(parts, projects)
        for project in projects:
            needs += self.dependents.using_project(project, path, self._snapshot.places)
        # What the item's own removal leaves in place is no less there for it afterwards.
        stays = {one for proof in _own(stated, path, Disposable) for one in proof.stays}
        needs = [need for need in needs if not nearest(need.by, parts) and not nearest(need.target, stays)]
        for space in spaces:
            if space.linkable:
                needs += self._linking_into_store(space.path)
        if self._snapshot.request.purpose is Purpose.PROVE:  # the search may be older than some removals
            return [
                need for need in needs if need.by == SEARCH_PATH or not _is_gone(need.by, self.dependents)
            ]
        return needs

    def _linking_into_store(self, store: str) -> list[Need]:
        if store not in self._links_into_stores:
            links = self.dependents.linking_into([store], is_root=True)
            self._links_into_stores[store] = [
                need._replace(detail=f"{need.by} points into this store") for need in links
            ]
        return self._links_into_stores[store]

    def _structure(self, path: str, part: str, is_vouched_for: bool) -> Iterator[Fact]:
        if mount := self._mounts.held_by(part):
            detail = "is a mount point" if mount == path else f"holds the mount point {mount}"
            yield Observation(path, detail, limit=Verdict.BLOCKED)
        if self._tree.has_directory(part):
            if found := span(self._specials, as_prefix(part)):
                limit = Verdict.MANUAL_ONLY if is_vouched_for else Verdict.BLOCKED
                yield Observation(
                    path, f"holds a socket, device or FIFO: {self._specials[found.start]}", limit=limit
                )
        elif (status := self._tree.status(part)) is None:
            yield Observation(path, f"{part} is missing")
        elif is_special(status.st_mode):
            yield Observation(path, "is a socket, device or FIFO", limit=Verdict.BLOCKED)
        elif not self._tree.rows_of([part]):
            cause = "is excluded, so it " if nearest(part, self._snapshot.wishes.excluded) else ""
            yield Observation(path, f"{cause}was not searched", limit=Verdict.BLOCKED)

    def _privileges(
        self, proof: Disposable, parts: Sequence[str], rows: list[Row], *, is_root: bool
    ) -> Iterator[Fact]:
        stays = is_root or proof.stays or proof.command
        folders = [proof.path] if stays else [parent(part) for part in parts]
        if tree.owners(rows) - {os.geteuid()}:
            folders += [folder for part in parts for folder in self._tree.directories(part)]
        if closed := next((folder for folder in folders if not os.access(folder, os.W_OK)), None):
            yield Observation(proof.path, f"needs privileges, such as sudo, to write in {closed}")


def _own(stated: list[Statement], path: str, kind: type[F]) -> list[F]:
    return [fact for _, fact, _ in stated if isinstance(fact, kind) and fact.path == path]


def _spaces(stated: list[Statement], path: str) -> list[Namespace]:
    return [fact for _, fact, _ in stated if isinstance(fact, Namespace) and within(path, fact.path)]


def _projects(stated: list[Statement], path: str) -> list[str]:
    """The folder that a claim names as its project, or else the one that holds its lockfile."""
    named = {claim.project for claim in _own(stated, path, Claim) if claim.project}
    return sorted(
        named or {parent(proof.lockfile) for proof in _own(stated, path, Disposable) if proof.lockfile}
    )


def _is_gone(source: str, dependents: Dependents) -> bool:
    """Only a file in an item can have been removed by us. Others, such as a crontab, may be unreadable."""
    return nearest(source, dependents.claims) is not None and not os.path.lexists(source)
