"""Running a plan from the command line, and saying how it went."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cleanfw._cleaner import Cleaner
from cleanfw._cli import run_view, terminal
from cleanfw._model.errors import CancelledError
from cleanfw._model.progress import Cancel
from cleanfw._removal.outcomes import Run
from cleanfw._removal.plan import Plan
from cleanfw._scanning.report import Report


def carry_out(
    cleaner: Cleaner, plan: Plan, *, yes: bool, allow_network: bool, just_scanned: Report | None = None
) -> Run:
    with _stopping_gently() as cancel, terminal.progress_line() as progress:
        return cleaner.apply(
            plan,
            just_scanned=just_scanned,
            allow_network=allow_network,
            attended=not yes and terminal.is_terminal(sys.stdin),
            progress=progress,
            cancel=cancel,
        )


def conclude(cleaner: Cleaner, run: Run, as_json: bool) -> int:
    """Print the result, and return the exit status."""
    terminal.warn(run.warnings)
    if as_json:
        terminal.say_json(run.to_json())
    else:
        terminal.say(run_view.result(run, cleaner.home, terminal.width()))
    if run.cancelled:
        raise CancelledError
    return 0 if run.ok else 1


@contextmanager
def _stopping_gently() -> Iterator[Cancel]:
    """The first Ctrl-C stops at the next safe point, so that the result is told. A second stops at once."""
    asked: list[int] = []

    def ask(number: int, _frame: object) -> None:
        if asked:
            raise KeyboardInterrupt
        asked.append(number)

    previous = {number: signal.signal(number, ask) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield lambda: bool(asked)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
