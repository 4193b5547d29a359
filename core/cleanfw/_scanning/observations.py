"""What the core sees of one item, beyond what adapters say: mounts, users, links and privileges."""

import os
from collections.abc import Iterator, Sequence

from cleanfw._disk import tree
from cleanfw._disk.listing import Row, is_special
from cleanfw._model.facts import Claim, Disposable, Fact, Namespace, Note
from cleanfw._model.paths import as_prefix, basename, nearest, parent, span, within
from cleanfw._model.statements import Observation, Statement
from cleanfw._model.text import counted
from cleanfw._model.vocabulary import Confidence, Provenance, Verdict
from cleanfw._scanning.processes import Snapshot
from cleanfw._scanning.sightings import keep_fact
from cleanfw._scanning.surroundings import Surroundings
from cleanfw._scanning.survey import Survey
from cleanfw._system.mounts import Mounts

PROCESS = Provenance.PROCESS_OBSERVATION


class Users:
    """Finds the processes that use an item."""

    def __init__(self, snapshot: Snapshot, mounts: Mounts) -> None:
        self._references, self._mounts = snapshot.references, mounts
        self.inodes = frozenset(snapshot.references)
        named = sorted((as_prefix(self._located(path)), who) for path, who in snapshot.named)
        self._named, self._namers = [path for path, _ in named], [who for _, who in named]

    def _located(self, path: str) -> str:
        """With the links on the way resolved, but not a link at the end."""
        path = os.path.normpath(path)
        if nearest(path, self._mounts.remote):
            return path  # looking there could hang
        return os.path.join(os.path.realpath(parent(path)), basename(path))

    def of(self, path: str, rows: list[Row]) -> str | None:
        return self._holder(path, rows) or self._namer(path)

    def of_file(self, status: os.stat_result) -> str | None:
        """Who has this file open, mapped or running."""
        uses = self._references.get(status.st_ino, ())
        return min((f"{use} {who}" for device, use, who in uses if device == status.st_dev), default=None)

    def _namer(self, path: str) -> str | None:
        # The item's own path is left out: that is how a second cleanfw, or `du`, would name it.
        prefix = as_prefix(path)
        inside = (at for at in span(self._named, prefix) if self._named[at] != prefix)
        return next((f"is in use: named in the command line of {self._namers[at]}" for at in inside), None)

    def _holder(self, path: str, rows: list[Row]) -> str | None:
        if not (inodes := tree.inodes_among(rows, self.inodes)):
            return None
        devices = tree.devices(rows) | {self._mounts.device(path)}
        uses = [
            (use, who)
            for inode in inodes
            for device, use, who in self._references[inode]
            if device in devices
        ]
        return "is in use: {} {}".format(*min(uses)) if uses else None


class Observer:
    def __init__(self, survey: Survey, surroundings: Surroundings) -> None:
        self._survey, self._surroundings = survey, surroundings
        self._mounts = survey.context.mounts
        self._users = Users(survey.processes, self._mounts)
        self._specials = sorted(survey.seen.specials)
        self._links_into_stores: dict[str, str | None] = {}
        self._no_reference = "no reference observed" + (
            f"; the observation is incomplete: {blind}" if (blind := blind_spot(survey)) else ""
        )

    def observe(
        self, path: str, parts: Sequence[str], rows: list[Row], stated: list[Statement]
    ) -> Iterator[Fact]:
        own = [fact for _, fact, _ in stated if fact.path == path]
        is_claimed = any(isinstance(fact, Claim) for fact in own)
        for part in parts:
            yield from self._structure(path, part, is_claimed)
            if pattern := self._survey.keep.covering(part):
                yield keep_fact(part, pattern)
        if len(tree.devices(rows)) > 1 and any(
            len(tree.devices(self._survey.tree.rows_of([part]))) > 1 for part in parts
        ):
            yield Observation(path, "holds another file system or subvolume", limit=Verdict.BLOCKED)
        if use := self._users.of(path, rows):
            yield Observation(path, use, provenance=PROCESS)
        elif is_claimed:
            yield Note(path, self._no_reference, provenance=PROCESS, confidence=Confidence.UNKNOWN)
        spaces = [fact for _, fact, _ in stated if isinstance(fact, Namespace) and within(path, fact.path)]
        is_root = any(space.path == path for space in spaces)
        yield from self._inbound_links(path, parts, spaces, is_root)
        for fact in own:
            if isinstance(fact, Disposable):
                yield from self._obstacles(fact, parts, rows, is_root)

    def _structure(self, path: str, part: str, is_claimed: bool) -> Iterator[Fact]:
        if mount := self._mounts.held_by(part):
            detail = "is a mount point" if mount == path else f"holds the mount point {mount}"
            yield Observation(path, detail, limit=Verdict.BLOCKED)
        if self._survey.tree.has_directory(part):
            if found := span(self._specials, as_prefix(part)):
                limit = Verdict.MANUAL_ONLY if is_claimed else Verdict.BLOCKED
                yield Observation(
                    path, f"holds a socket, device or FIFO: {self._specials[found.start]}", limit=limit
                )
        elif (status := self._survey.tree.status(part)) is None:
            yield Observation(path, f"{part} is missing")
        elif is_special(status.st_mode):
            yield Observation(path, "is a socket, device or FIFO", limit=Verdict.BLOCKED)
        elif not self._survey.tree.rows_of([part]):
            yield Observation(path, "was not searched", limit=Verdict.BLOCKED)

    def _inbound_links(
        self, path: str, parts: Sequence[str], spaces: list[Namespace], is_root: bool
    ) -> Iterator[Fact]:
        links = self._surroundings.links
        for part in parts:
            # People link a cache's usual place to where it really lives. That link needs only the root.
            if source := links.into(part, parts, or_at=not is_root):
                yield Observation(path, f"{source} points into it")
        for space in spaces:
            if not space.linkable:
                continue
            if space.path not in self._links_into_stores:
                self._links_into_stores[space.path] = links.into(space.path, [space.path], or_at=False)
            if source := self._links_into_stores[space.path]:
                yield Observation(path, f"{source} points into this store")
            if unsearched := self._surroundings.unsearched:
                yield Observation(path, f"environments can link into this store, and {unsearched}")

    def _obstacles(
        self, proof: Disposable, parts: Sequence[str], rows: list[Row], is_root: bool
    ) -> Iterator[Fact]:
        path = proof.path
        if proof.lockfile:
            for directory, who in self._survey.processes.working:
                if within(directory, parent(proof.lockfile)):
                    yield Observation(path, f"its project is in use by {who}", provenance=PROCESS)
        stays = is_root or proof.stays or proof.command
        folders = [path] if stays else [parent(part) for part in parts]
        if tree.owners(rows) - {os.geteuid()}:
            folders += [folder for part in parts for folder in self._survey.tree.directories(part)]
        if closed := next((folder for folder in folders if not os.access(folder, os.W_OK)), None):
            yield Observation(path, f"needs privileges, such as sudo, to write in {closed}")


def blind_spot(survey: Survey) -> str:
    """Why some processes could not be inspected, if so."""
    if survey.processes.unreadable:
        return f"{counted(survey.processes.unreadable, 'process', 'processes')} could not be read"
    return (
        "this system hides other users' processes"
        if survey.context.mounts.hides_processes and os.geteuid()
        else ""
    )
