"""Restoring what a run put in the trash."""

from attrs import evolve

from cleanfw._model.errors import InputError
from cleanfw._plugins.context import Context
from cleanfw._removal import history, trash
from cleanfw._removal.outcomes import Move, Outcome, Run, Status, moves_of, packages_of
from cleanfw._removal.refusals import Skip

MAX_RUNS_SEARCHED = 1000


def undo(context: Context, run_id: str | None) -> Run:
    run = _latest_restorable(context) if run_id is None else history.find_run(context.user, run_id)
    trashed = [outcome for outcome in run.outcomes if moves_of(outcome)]
    if not trashed:
        nothing = f"run {run.id} put nothing in the trash; {_other_way(run)}"
        raise InputError(f"{run.warnings[0]}; look in the trash itself" if run.warnings else nothing)
    # What is back already is worth a word only if there is nothing else to do.
    trashed = [outcome for outcome in trashed if _not_back(outcome)] or trashed
    recorder = history.Recorder(context.user, context.clock.now())
    try:
        for outcome in reversed(trashed):
            recorder.add(_restore(outcome, context))
    finally:
        result = recorder.finish()
    return evolve(result, warnings=run.warnings + result.warnings)


def _other_way(run: Run) -> str:
    if has_deleted(run):
        return f"to rebuild what was deleted: cleanfw restore --run {run.id}"
    return f"see: cleanfw history {run.id}"


def has_deleted(run: Run) -> bool:
    gone = (one for one in run.outcomes if one.status in (Status.DELETED, Status.PARTIAL))
    return any(not moves_of(one) and not packages_of(one) for one in gone)


def can_undo(run: Run) -> bool:
    """Whether anything that it put in the trash is still there."""
    return any(_is_waiting(move) for outcome in run.outcomes for move in moves_of(outcome))


def _not_back(outcome: Outcome) -> list[Move]:
    """An earlier undo, or another program, may have brought back some of the parts."""
    return [move for move in moves_of(outcome) if _is_waiting(move) or not trash.is_in_place(move)]


def _is_waiting(move: Move) -> bool:
    return trash.is_in_trash(move) or trash.left_its_record(move)


def _latest_restorable(context: Context) -> Run:
    advice = ""
    for run_id in history.run_ids(context.user)[:MAX_RUNS_SEARCHED]:
        run = history.read_run(context.user, run_id)
        if can_undo(run):
            return run
        advice = advice or (_other_way(run) if has_deleted(run) else "")
    raise InputError(
        f"nothing that cleanfw put in the trash is still there; {advice or 'see: cleanfw history'}"
    )


def _restore(trashed: Outcome, context: Context) -> Outcome:
    outcome = Outcome(
        path=trashed.path,
        status=Status.RESTORED,
        bytes=trashed.bytes,
        adapter=trashed.adapter,
        project=trashed.project,
    )
    if not (waiting := _not_back(trashed)):
        return evolve(outcome, status=Status.SKIPPED, reason="it is already back in its place")
    # A part that was emptied from the trash comes last, so that it holds up none of the others.
    for done, move in enumerate(sorted(waiting, key=_is_waiting, reverse=True)):
        try:
            trash.restore(move, context)
        except Skip as skip:
            return evolve(outcome, status=Status.PARTIAL if done else Status.SKIPPED, reason=str(skip))
        except OSError as error:
            reason = f"{error.strerror}; the item is still at {move.location}"
            return evolve(outcome, status=Status.PARTIAL if done else Status.FAILED, reason=reason)
    return outcome
