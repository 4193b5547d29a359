"""Taking one proven item away: its receipt, the last checks, and then the trash, a command or deletion."""

import os
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve, frozen

from cleanfw._config import config_path
from cleanfw._disk import tree
from cleanfw._disk.measure import measure
from cleanfw._disk.tree import Tree
from cleanfw._model.facts import IndexRows
from cleanfw._model.paths import nearest, outermost, parent, within
from cleanfw._model.progress import Cancel
from cleanfw._model.text import counted
from cleanfw._model.vocabulary import Verdict
from cleanfw._plugins.context import Context
from cleanfw._removal import trash
from cleanfw._removal.history import Recorder
from cleanfw._removal.locks import holding
from cleanfw._removal.managers import Permissions, run_command
from cleanfw._removal.open_files import Held
from cleanfw._removal.outcomes import Move, Outcome, Status, moves_of
from cleanfw._removal.plan import PlanItem
from cleanfw._removal.refusals import Cancelled, NoRoom, Skip
from cleanfw._removal.remover import Remover
from cleanfw._removal.watch import Watch
from cleanfw._scanning.dependents import Dependents
from cleanfw._scanning.items import Item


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


def described(outcome: Outcome, item: Item) -> Outcome:
    """With all that the history keeps of the item."""
    finding, claim = item.finding, item.claim
    receipt = claim.receipt if claim else None
    return evolve(
        outcome,
        restore=finding.restore,
        evidence=finding.evidence,
        category=finding.category,
        name=finding.name,
        project=Path(os.path.abspath(claim.project)) if claim and claim.project else None,
        receipt=receipt,
        companions=item.parts[1:] if receipt else (),
        left=item.disposable.leave if receipt and item.disposable else (),
    )


@frozen
class Disposal:
    """What is in force for one batch of items."""

    _context: Context
    _permissions: Permissions
    _recorder: Recorder
    _watch: Watch
    _dependents: Dependents | None
    _cancel: Cancel | None

    def remove(self, item: Item, fingerprint: str, planned: PlanItem, outcome: Outcome) -> Outcome:
        """Raises `Skip` or `OSError` if the item stays untouched."""
        if item.managed:
            self._permissions.check(item.managed.command)
            if problem := run_command(item.managed.command, self._context):
                return evolve(outcome, status=Status.FAILED, reason=problem)
            # It may have grown by what it shared with an item that has gone, and that was counted there.
            return evolve(outcome, status=Status.DELETED, freed_bytes=min(item.managed.bytes, planned.bytes))
        _check_settings_stay(item, self._context)
        command = item.disposable.command if item.disposable else None
        if command:
            self._permissions.check(command)
        self._record_receipt(outcome)  # before the last checks, since the disk may keep us waiting
        self._watch.refresh()
        with holding(item.claim.locks if item.claim else ()):
            before = measure(item.parts, self._context.mounts.remote)
            if not tree.unchanged(fingerprint, before.fingerprint(item.parts)):
                raise Skip("it changed after it was proven")
            # A manual pick was shown with its users; only what was chosen as unused must still be so.
            if planned.verdict is Verdict.RECOMMENDED:
                self._watch.check_unused(item, before)
                still_open = Held()
            else:
                still_open = self._watch.held(item, before)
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

    def _with_warning(self, outcome: Outcome, still_open: Held) -> Outcome:
        if not still_open.by or outcome.status in (Status.SKIPPED, Status.FAILED):
            return outcome
        effect = "can still write to it" if moves_of(outcome) else "keeps that space until it lets go"
        self._recorder.warn(f"{outcome.path} is still {still_open.by}, which {effect}")
        return evolve(outcome, freed_bytes=max(outcome.freed_bytes - still_open.bytes, 0))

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
        serves_trees = item.disposable and item.disposable.serves_trees
        spared = item.spared(self._dependents.still_needed() if self._dependents and serves_trees else ())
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

    def _freed(self, item: Item, before: Tree, left: Sequence[str]) -> int:
        after = measure(left, self._context.mounts.remote).rows_of(left)
        return max(tree.size(before.rows_of(item.parts)).reclaimable - tree.size(after).reclaimable, 0)
