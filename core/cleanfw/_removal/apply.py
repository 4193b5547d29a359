"""Applying a plan: prove each item again, then remove it. One item's failure never stops the rest."""

import os
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import evolve, frozen

from cleanfw._config import config_path
from cleanfw._disk import tree
from cleanfw._disk.links import SEARCH_PATH
from cleanfw._disk.measure import measure
from cleanfw._disk.tree import Tree
from cleanfw._model.errors import CancelledError, IncompleteError
from cleanfw._model.facts import Command, IndexRows
from cleanfw._model.paths import basename, nearest, outermost, parent, within
from cleanfw._model.progress import Cancel, OnProgress, Progress, Stage
from cleanfw._model.text import counted
from cleanfw._model.vocabulary import Category, Hazard, Verdict
from cleanfw._plugins.context import Context
from cleanfw._plugins.registry import Registry
from cleanfw._removal import trash
from cleanfw._removal.history import Recorder
from cleanfw._removal.locks import holding, is_open_elsewhere
from cleanfw._removal.open_files import Held, held
from cleanfw._removal.outcomes import Move, Outcome, Run, Status, moves_of
from cleanfw._removal.plan import Plan, PlanItem
from cleanfw._removal.proving import in_order, next_batch, prove, remember_edits
from cleanfw._removal.refusals import Cancelled, NoRoom, Skip
from cleanfw._removal.remover import Remover
from cleanfw._scanning.dependents import Dependents
from cleanfw._scanning.examination import Examination
from cleanfw._scanning.items import Item
from cleanfw._scanning.pipeline import examine, search
from cleanfw._scanning.request import Purpose, Request
from cleanfw._scanning.users import Users
from cleanfw._system import processes
from cleanfw._system.files import open_directory
from cleanfw._system.mounts import Mounts

PROOF_LIFE = 20.0
"""Seconds after which the rest of a batch is proven anew."""
SNAPSHOT_LIFE = 1.0
MAX_WAITS = 10


@frozen
class Permissions:
    """Which hazards the caller accepts in a manager's command."""

    network: bool
    attended: bool

    def check(self, command: Command) -> None:
        if Hazard.NETWORK in command.hazards and not self.network:
            raise Skip(f"{command.argv[0]} would use the network; run again with --allow-network")
        if Hazard.BLOCKING_PROMPT in command.hazards and not self.attended:
            raise Skip(f"{command.argv[0]} may wait for an answer, so an unattended run does not use it")


def run_command(command: Command, context: Context) -> str:
    """Run a manager's removal. Returns what went wrong, if anything."""
    try:
        output = context.programs.run(command)
    except IncompleteError as error:
        return str(error)
    return f"{command.argv[0]} failed: {output.complaint}" if output.status else ""


def _check_writable(item: Item, before: Tree) -> None:
    """Find out now, and not half-way, that someone else's folder in the item cannot be emptied."""
    me = os.geteuid()
    if tree.owners(before.rows_of(item.parts)) <= {me}:
        return
    for folder in (folder for part in item.parts for folder in before.directories(part)):
        is_foreign = tree.owners([before.rows[folder]]) != {me}
        if is_foreign and not os.access(folder, os.W_OK | os.X_OK) and os.listdir(folder):
            raise Skip(f"it needs privileges, such as sudo, to write in {folder}")


def _check_settings_stay(item: Item, context: Context) -> None:
    """Without the keep list, the next clean would delete what it protects."""
    if not context.config.keep:
        return
    folder = os.path.realpath(parent(config_path(context.user)))
    if within(folder, item.path) or parent(item.path) == folder:
        raise Skip("it is or holds cleanfw's settings, and with them the keep list")


def _first_cache(pending: Sequence[PlanItem], start: int) -> int:
    caches = (at for at, planned in enumerate(pending) if at >= start and planned.category is Category.CACHE)
    return next(caches, len(pending))


def _skipped(planned: PlanItem, reason: str = "") -> Outcome:
    return Outcome(
        path=planned.path,
        status=Status.SKIPPED,
        reason=reason,
        bytes=planned.bytes,
        adapter=planned.adapter,
        category=planned.category,
    )


def _described(outcome: Outcome, item: Item) -> Outcome:
    """With all that the history keeps of the item."""
    finding, claim = item.finding, item.claim
    receipt = claim.receipt if claim else None
    return evolve(
        outcome,
        restore=finding.restore,
        evidence=finding.evidence,
        category=finding.category,
        name=claim.name if claim else "",
        project=Path(os.path.abspath(claim.project)) if claim and claim.project else None,
        receipt=receipt,
        companions=item.parts[1:] if receipt else (),
        left=item.disposable.leave if receipt and item.disposable else (),
    )


class Applier:
    def __init__(
        self,
        context: Context,
        registry: Registry,
        permissions: Permissions,
        progress: OnProgress | None,
        cancel: Cancel | None,
    ) -> None:
        self._context, self._registry, self._permissions = context, registry, permissions
        self._progress, self._cancel = progress, cancel
        self._dependents: Dependents | None = None
        self._users: Users | None = None
        self._observed_at = 0.0
        self._waited: Counter[str] = Counter()
        self._postponed: set[Path] = set()
        self._recorder = Recorder(context.user, context.clock.now())

    def apply(
        self, plan: Plan, dependents: Dependents | None, wanted: Callable[[PlanItem], bool] | None = None
    ) -> Run:
        recorder = self._recorder
        pending: deque[PlanItem] = deque()
        for planned in in_order(plan.items):
            # Refused unseen, since looking at `/` would take a scan of the whole machine.
            if within(self._context.user.home, str(planned.path)):
                recorder.add(_skipped(planned, "it is or holds the home folder"))
            else:
                pending.append(planned)
        cancelled, halted = False, "" if plan.items else plan.halted
        self._context = evolve(self._context, cutoff=plan.cutoff)
        try:
            is_lent = dependents is not None and dependents.is_complete
            self._dependents = dependents if is_lent else self._search(evolve(plan, items=tuple(pending)))
            while pending:
                self._report("proving", len(plan.items) - len(pending), len(plan.items), pending[0])
                self._context = evolve(self._context, mounts=Mounts())
                batch = list(next_batch(pending))
                began = time.monotonic()
                proofs = self._examine(batch)
                self._users, self._observed_at = proofs.users, began
                halted = halted or proofs.halted
                expires = time.monotonic() + PROOF_LIFE
                for planned in batch:
                    self._report("removing", len(plan.items) - len(pending), len(plan.items), planned)
                    if wanted is None or wanted(planned):
                        if self._waits(proofs.items[str(planned.path)], planned, pending):
                            pending.insert(_first_cache(pending, len(batch) - batch.index(planned)), planned)
                        elif outcome := self._attempt(planned, proofs):
                            recorder.add(outcome)
                        else:
                            pending.append(planned)
                    pending.popleft()
                    if time.monotonic() > expires:
                        break
            cancelled = bool(self._cancel and self._cancel())
        except CancelledError:
            cancelled = True
        except KeyboardInterrupt:
            cancelled = True
            raise
        finally:
            run = recorder.finish(cancelled=cancelled, halted=halted)
        return run

    def _report(self, stage: Stage, done: int, total: int, item: PlanItem) -> None:
        if self._progress:
            self._progress(Progress(stage, done, total, str(item.path)))
        if self._cancel and self._cancel():
            raise CancelledError("the run was cancelled")

    def _search(self, plan: Plan) -> Dependents | None:
        """Search the plan's scope and the home again for what needs its items."""
        if not any(item.verdict is Verdict.RECOMMENDED for item in plan.items):
            return None
        paths = outermost(map(str, (*plan.searched, *(item.path for item in plan.items))))
        request = Request(
            Purpose.SCAN, tuple(paths), search_home=True, progress=self._progress, cancel=self._cancel
        )
        return search(request, self._context, self._registry)

    def _examine(self, batch: Sequence[PlanItem]) -> Examination:
        paths = tuple(str(planned.path) for planned in batch)
        request = Request(Purpose.PROVE, paths, dependents=self._dependents, cancel=self._cancel)
        proofs = examine(request, self._context, self._registry)
        remember_edits(batch, proofs)
        return proofs

    def _waits(self, item: Item, planned: PlanItem, pending: Sequence[PlanItem]) -> bool:
        """Whether all that needs the item has gone or is still to go, so that it is worth proving later."""
        if (
            not item.needed_by
            or planned.verdict is not Verdict.RECOMMENDED
            or self._waited[item.path] > MAX_WAITS
        ):
            return False
        self._waited[item.path] += 1
        to_go = {str(other.path) for other in pending}
        return all(
            by != SEARCH_PATH and (nearest(by, to_go) or not os.path.lexists(by)) for by in item.needed_by
        )

    def _attempt(self, planned: PlanItem, proofs: Examination) -> Outcome | None:
        """None if it is to be tried once more, after all the others."""
        proven = prove(planned, proofs)
        if isinstance(proven, str):
            return _skipped(planned, proven)
        item, fingerprint = proven
        outcome = _described(_skipped(planned), item)
        try:
            return self._remove(item, fingerprint, planned, outcome)
        except Skip as skip:
            if isinstance(skip, NoRoom) and planned.path not in self._postponed:
                self._postponed.add(planned.path)
                return None
            return evolve(outcome, reason=str(skip))
        except OSError as error:
            return evolve(outcome, status=Status.FAILED, reason=error.strerror or str(error))

    def _remove(self, item: Item, fingerprint: str, planned: PlanItem, outcome: Outcome) -> Outcome:
        if item.managed:
            self._permissions.check(item.managed.command)
            if problem := run_command(item.managed.command, self._context):
                return evolve(outcome, status=Status.FAILED, reason=problem)
            return evolve(outcome, status=Status.DELETED, freed_bytes=item.managed.bytes)
        _check_settings_stay(item, self._context)
        command = item.disposable.command if item.disposable else None
        if command:
            self._permissions.check(command)
        self._record_receipt(outcome)  # before the last checks, since the disk may keep us waiting
        # A manual pick was shown with its users; only what was chosen as unused must still be so.
        must_be_unused = planned.verdict is Verdict.RECOMMENDED
        users = self._current_users() if must_be_unused else None
        with holding(item.claim.locks if item.claim else ()):
            before = measure(item.parts, self._context.mounts.remote)
            if not tree.unchanged(fingerprint, before.fingerprint(item.parts)):
                raise Skip("it changed after it was proven")
            if users and (
                use := users.of(item.path, before.rows_of(item.parts)) or self._lease(item, before)
            ):
                raise Skip(f"it {use}")
            still_open = Held() if must_be_unused else self._held(item, before)
            if planned.action == "trash":
                return self._with_warning(self._trash(item, before, outcome), still_open)
            if not command:
                _check_writable(item, before)
                return self._with_warning(self._delete(item, before, outcome), still_open)
        # The manager takes its own locks, and would wait for ours.
        problem = run_command(command, self._context)
        freed = self._freed(item, before, item.parts)
        status = Status.DELETED if not problem else Status.PARTIAL if freed else Status.FAILED
        return evolve(outcome, status=status, reason=problem, freed_bytes=freed)

    def _record_receipt(self, outcome: Outcome) -> None:
        if outcome.receipt is None:
            return
        unfinished = evolve(outcome, status=Status.PARTIAL, reason="the run was stopped as it came to this")
        if not outcome.receipt.essential:
            self._recorder.announce(unfinished)
        elif problem := self._recorder.secure(unfinished):
            raise NoRoom(f"only its receipt says how to rebuild it, and that cannot be saved: {problem}")

    def _current_users(self) -> Users:
        if self._users is None or time.monotonic() - self._observed_at > SNAPSHOT_LIFE:
            snapshot = processes.observe_self(self._context.user.environ)
            snapshot.absorb(processes.observe_others(os.getpid(), processes.list_processes()))
            if snapshot.exceeded:
                raise Skip("the list of open files could not be completed")
            self._users, self._observed_at = Users(snapshot, self._context.mounts), time.monotonic()
        return self._users

    def _held(self, item: Item, before: Tree) -> Held:
        with suppress(Skip):
            users = self._current_users()
            if (seen := held(before, item.parts, users.inodes, users.of_file)).by:
                return seen
        if self._lease(item, before):
            return Held("open in another process", tree.size(before.rows_of([item.path])).reclaimable)
        return Held()

    def _with_warning(self, outcome: Outcome, still_open: Held) -> Outcome:
        if not still_open.by or outcome.status in (Status.SKIPPED, Status.FAILED):
            return outcome
        effect = "can still write to it" if moves_of(outcome) else "keeps that space until it lets go"
        self._recorder.warn(f"{outcome.path} is still {still_open.by}, which {effect}")
        return evolve(outcome, freed_bytes=max(outcome.freed_bytes - still_open.bytes, 0))

    def _lease(self, item: Item, before: Tree) -> str | None:
        # Network file systems refuse every lease.
        if before.has_directory(item.path) or nearest(item.path, self._context.mounts.remote):
            return None
        folder = open_directory(parent(item.path))
        try:
            return "is open in another process" if is_open_elsewhere(folder, basename(item.path)) else None
        finally:
            os.close(folder)

    def _trash(self, item: Item, before: Tree, outcome: Outcome) -> Outcome:
        moves: list[Move] = []
        outcome = evolve(outcome, bytes=item.finding.bytes)

        def announce(move: Move) -> None:
            unfinished = "the run was stopped while this was being moved to the trash"
            self._recorder.announce(
                evolve(outcome, status=Status.PARTIAL, reason=unfinished, moves=(*moves, move))
            )

        for part in item.parts:
            try:
                status = before.status(part)
                inode = status.st_ino if status else 0
                moves.append(trash.move_to_trash(part, inode, self._context, announce))
            except (Skip, OSError) as error:
                if not moves:
                    raise
                reason = f"{part} stays: {getattr(error, 'strerror', error)}"
                return evolve(outcome, status=Status.PARTIAL, reason=reason, moves=tuple(moves))
        return evolve(outcome, status=Status.TRASHED, moves=tuple(moves))

    def _delete(self, item: Item, before: Tree, outcome: Outcome) -> Outcome:
        spared = item.spared(self._needed(item))
        locked = [lock.path for lock in item.claim.locks] if item.claim else []
        remover, problem = Remover(before, self._cancel, locked, hide=bool(item.finding.project)), ""
        if rows := item.disposable and item.disposable.forget:
            spared = self._forget(rows, item, remover, spared)
        try:
            remover.remove_item(item.parts, spared, top_stays=item.is_root)
        except Cancelled:
            problem = "interrupted" + ("; the next clean finishes it" if remover.removed else "")
        except Skip as skip:
            problem = str(skip)
        except OSError as error:
            remover.errors.append(error.strerror or str(error))
        if errors := remover.errors:
            more = f" (and {counted(len(errors) - 1, 'more error')})" if len(errors) > 1 else ""
            problem = problem or errors[0] + more
        if not problem:
            freed = tree.size(before.rows_of(item.parts), before.rows_of(spared)).reclaimable
            return evolve(outcome, status=Status.DELETED, freed_bytes=freed)
        if not remover.removed:
            return evolve(outcome, status=Status.FAILED if errors else Status.SKIPPED, reason=problem)
        left = outermost(remover.left)
        reason = f"{problem}; the rest is at {left[0]}" if left else problem
        return evolve(
            outcome, status=Status.PARTIAL, reason=reason, freed_bytes=self._freed(item, before, left)
        )

    def _forget(self, rows: IndexRows, item: Item, remover: Remover, spared: list[str]) -> list[str]:
        """Returns what is to stay, which now includes the index."""
        from cleanfw._removal import index

        own = index.files_of(rows)
        with remover.writing(own):
            index.forget(rows, self._context.user)
        return outermost([*spared, *(path for path in own if nearest(path, item.parts))])

    def _needed(self, item: Item) -> set[str]:
        if not (self._dependents and item.disposable and item.disposable.serves_trees):
            return set()
        return set(self._dependents.still_needed())

    def _freed(self, item: Item, before: Tree, left: Sequence[str]) -> int:
        after = measure(left, self._context.mounts.remote).rows_of(left)
        return max(tree.size(before.rows_of(item.parts)).reclaimable - tree.size(after).reclaimable, 0)
