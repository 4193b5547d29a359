"""What `restore` is about to run, and how it went, as text."""

from collections.abc import Sequence
from pathlib import Path

from cleanfw._model.facts import Receipt
from cleanfw._model.text import printable
from cleanfw._removal.outcomes import Outcome, Run
from cleanfw._removal.restore import NO_RECEIPT, Job
from cleanfw._views import run_view
from cleanfw._views.layout import bold, quoted, tilde, wrapped

_PATHS_A_COMMAND = 10


def listing(jobs: Sequence[Job], skipped: Sequence[Outcome], home: Path, columns: int) -> list[str]:
    """Commands are never cut or wrapped: they are what the user agrees to, and may want to copy."""
    lines = run_view.outcomes([one for one in skipped if one.reason != NO_RECEIPT], home, columns)
    lines += _by_hand([one for one in skipped if one.reason == NO_RECEIPT], home, columns)
    for job in jobs:
        lines += [bold(tilde(item.path, home)) for item in job.items]
        lines.append(f"  cd {quoted(job.receipt.folder, home)}")
        lines += [f"  {printable(Receipt(job.receipt.folder, (step,)).shell)}" for step in job.receipt.steps]
    return lines or wrapped(
        "Nothing to rebuild: what went is back, or comes back when it is needed.", columns
    )


def _by_hand(items: Sequence[Outcome], home: Path, columns: int) -> list[str]:
    by_command: dict[str, list[Path]] = {}
    for item in items:
        by_command.setdefault(item.restore, []).append(item.path)
    lines = wrapped("These have no receipt, so get them back yourself:", columns) if items else []
    for command, paths in by_command.items():
        lines += [bold(tilde(path, home)) for path in paths[:_PATHS_A_COMMAND]]
        if len(paths) > _PATHS_A_COMMAND:
            lines.append(f"... and {len(paths) - _PATHS_A_COMMAND:,} more")
        lines.append(f"  {printable(command)}")
    return lines


def result(run: Run, listed: Sequence[Outcome], home: Path, columns: int) -> list[str]:
    """What was `listed` as skipped before the question is only counted."""
    told = {one.path for one in listed}
    lines = run_view.outcomes([one for one in run.outcomes if one.path not in told], home, columns)
    text = run_view.tally(run) if run.outcomes else "nothing was rebuilt"
    return lines + list(map(bold, wrapped(f"{text[0].upper()}{text[1:]}.", columns)))
