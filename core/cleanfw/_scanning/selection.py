"""The third step: choosing what to judge. That is claimed items, candidates, and what is ignored or large."""

import stat
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from cleanfw._disk.listing import LARGE
from cleanfw._model.facts import Candidate, Claim, Disposable, Fact
from cleanfw._model.paths import as_prefix, lineage, nearest, outermost, parent, within
from cleanfw._model.statements import Observation, Remnant, Root
from cleanfw._model.vocabulary import Category, Confidence, Provenance, Recovery
from cleanfw._scanning.leftovers import Leftovers
from cleanfw._scanning.request import Purpose
from cleanfw._scanning.snapshot import Snapshot


class Selection:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, facts = snapshot, snapshot.facts
        self._claims: dict[str, Claim] = {}
        self.owners: dict[str, str] = {}
        """The adapter that claims each item."""
        self._whole: dict[str, str] = {}
        """Each path that is claimed whole, or is a companion, and the item that it belongs to."""
        self._listed: set[str] = set()
        companions: dict[str, str] = {}
        for adapter, claim, trusted in facts.stated(Claim):
            path = claim.path
            if path not in self._claims or (trusted and claim.category is Category.TRASH):
                self._claims[path], self.owners[path] = claim, adapter
            if not (claim.divisible and trusted):
                self._listed.add(path)
                if not (claim.encloses and trusted):
                    self._whole[path] = path
            for companion in claim.companions:
                companions[companion] = min(path, companions.get(companion, path))
        self._whole |= companions
        self._locks = {
            lock.path: adapter for adapter, claim, _ in facts.stated(Claim) for lock in claim.locks
        }
        self._remnants = {remnant.path for remnant in facts.of(Remnant)}
        self._spared: dict[str, str] = {}
        self._spared_in: dict[str, list[str]] = defaultdict(list)
        for adapter, proof, trusted in facts.stated(Disposable):
            if (
                proof.spare
                and trusted
                and self.owners.get(proof.path) == adapter
                and not self.holder(proof.path)
            ):
                self._spared_in[proof.path] = outermost(set(proof.spare) - {proof.path})
        self._spared = {spared: path for path, paths in self._spared_in.items() for spared in paths}
        self._candidates = {candidate.path: candidate for candidate in facts.of(Candidate)}
        self._guessed = self._candidates.keys() - {
            candidate.path
            for candidate in facts.of(Candidate)
            if candidate.confidence is not Confidence.HEURISTIC
        }
        self._leftovers = Leftovers(snapshot, self._claims.keys() | self._whole.keys(), self._candidates)

    @cached_property
    def claimed(self) -> list[str]:
        """The claimed items of a scan, each parent before its children."""
        scope = self.snapshot.scope
        inside = (path for path in self._claims if nearest(path, scope) and not self.spared_by(path))
        return sorted((path for path in inside if self.holder(path) is None), key=as_prefix)

    @cached_property
    def unclaimed(self) -> list[str]:
        """What else a scan lists."""
        return self._leftovers.paths()

    @cached_property
    def asked(self) -> dict[str, str]:
        """For each path that is to be explained or proven, the path to judge."""
        is_exact = self.snapshot.request.purpose is Purpose.PROVE
        return {
            path: path if is_exact else self._enclosing(path) for path in self.snapshot.request.paths or ()
        }

    def paths(self) -> list[str]:
        if self.snapshot.request.purpose is Purpose.SCAN:
            return [*self.claimed, *self.unclaimed]
        return sorted(set(self.asked.values()))

    def parts(self) -> list[str]:
        """The selected items that may reach beyond the scope, with their companions."""
        paths = self.claimed if self.snapshot.request.purpose is Purpose.SCAN else self.paths()
        return [
            *paths,
            *(part for path in paths if path in self._claims for part in self._claims[path].companions),
        ]

    def lockfiles(self) -> list[str]:
        """Those on which the selected items' evidence rests, where they lie away from the item."""
        paths = set(self.parts())
        proofs = (proof for proof in self.snapshot.facts.of(Disposable) if proof.path in paths)
        return [one.lockfile for one in proofs if one.lockfile and not within(one.path, parent(one.lockfile))]

    def projects(self) -> set[str]:
        """Those that the selected items serve."""
        claims = (self._claims.get(path) for path in self.paths())
        return {claim.project for claim in claims if claim and claim.project}

    def may_be_needed(self) -> set[str]:
        """The selected paths that something elsewhere could link to or start.

        Bytecode and the like are written again unasked, and tracked files are never removed.
        """
        roots, loaded = {root.path for root in self.snapshot.facts.of(Root)}, self.snapshot.registry.loaded

        def is_exempt(path: str) -> bool:
            if (claim := self._claims.get(path)) is None:
                return self._leftovers.is_tracked(path)
            is_known = path not in self._remnants and loaded[self.owners[path]].shipped
            is_rewritten = claim.category is Category.CACHE and claim.recovery is Recovery.REBUILD
            is_plain = is_rewritten and not claim.project and not nearest(path, roots)
            return path in self._remnants or (is_known and is_plain)

        return {path for path in self.paths() if not is_exempt(path)}

    def holder(self, path: str) -> str | None:
        """The other item whose content or companion `path` is."""
        if path in self._remnants:
            return None
        holders = [self._whole[step] for step in lineage(path) if step in self._whole]
        if remnant := next((holder for holder in holders if holder in self._remnants), None):
            return remnant
        if spared := nearest(path, self._spared):
            return None if spared == path else spared
        return holders[-1] if holders and holders[-1] != path else None

    def is_divisible(self, path: str) -> bool:
        return path not in self._listed

    def spared_by(self, path: str) -> str | None:
        """The item whose evidence leaves `path` out."""
        spared = nearest(path, self._spared)
        return self._spared[spared] if spared and path not in self._remnants else None

    def spared_in(self, path: str) -> list[str]:
        return [spared for spared in self._spared_in.get(path, ()) if spared not in self._remnants]

    def facts_about(self, path: str) -> Iterator[Fact]:
        """Why `path` was selected, where no adapter has said."""
        if owner := self._locks.get(path):
            how = Provenance.DOCUMENTED_FORMAT
            yield Candidate(path, f"is a lock that {owner} takes", category=Category.LOCK, provenance=how)
        if outer := self.spared_by(path):
            yield Observation(path, f"{self.owners[outer]} does not vouch for it, so it is spared")
        elif path not in self._claims and self._leftovers.is_ignored_folder(path):
            detail = "is ignored by Git, but no producer says what it is for"
            yield Candidate(path, detail, provenance=Provenance.VCS_METADATA, confidence=Confidence.OBSERVED)

    def is_notable(self, path: str, size: int) -> bool:
        """A mere guess about a small file that is blocked anyway, such as a tracked lockfile, is noise."""
        return path not in self._guessed or size >= LARGE or path in self.snapshot.scope

    def is_only_a_place(self, path: str) -> bool:
        """Whether a program expects this folder to stay: it holds its logs, or the trash's items."""
        if path in self._claims or not self.snapshot.tree.has_directory(path):
            return False
        return path in self._trash_folders or self._leftovers.is_expected(path)

    @cached_property
    def _trash_folders(self) -> set[str]:
        return {
            parent(part)
            for part, item in self._whole.items()
            if self._claims[item].category is Category.TRASH
        }

    def _enclosing(self, path: str) -> str:
        """The innermost finding at or around `path`, or else `path` itself."""
        if found := self.holder(path) or nearest(path, self._spared) or nearest(path, self._claims):
            return found
        # A folder that holds other findings is a place, so a file in it is judged on its own.
        steps = [step for step in lineage(path) if step in self._candidates or self._is_top_of_ignored(step)]
        if (
            not steps
            or self._leftovers.is_expected(steps[0])
            or any(within(claimed, steps[0]) for claimed in self._claims)
        ):
            return path
        return steps[0]

    def _is_top_of_ignored(self, path: str) -> bool:
        status, is_ignored = self.snapshot.tree.status(path), self._leftovers.is_ignored
        return (
            status is not None
            and stat.S_ISDIR(status.st_mode)
            and is_ignored(path)
            and not is_ignored(parent(path))
        )
