"""Running a plan from the command line, and saying how it went."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from cleanfw._cleaner import Cleaner
from cleanfw._cli import terminal
from cleanfw._config import Config
from cleanfw._model.errors import CancelledError
from cleanfw._model.progress import Cancel, Progress
from cleanfw._removal.outcomes import Run
from cleanfw._removal.plan import Plan, PlanItem
from cleanfw._scanning.report import Report
from cleanfw._views import run_view

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def reread_settings(cleaner: Cleaner) -> None:
    """A question can wait for hours, and one way to answer it is to add a keep rule in another terminal."""
    cleaner.config = Config.load().extend(exclude=cleaner.config.exclude)  # and those of --exclude


def carry_out(
    cleaner: Cleaner,
    plan: Plan,
    *,
    yes: bool,
    allow_network: bool,
    just_scanned: Report | None = None,
    wanted: Callable[[PlanItem], bool] | None = None,
) -> Run:
    if not yes:
        reread_settings(cleaner)
    with stopping_gently() as is_stopped, terminal.progress_line(online=allow_network) as draw:
        latest: list[Progress] = []

        def progress(step: Progress) -> None:
            latest[:] = [step]
            cancel()

        def cancel() -> bool:
            if draw and latest:  # this is polled all through a long proof, which reports only its start
                draw(latest[0])
            return is_stopped()

        return cleaner.apply(
            plan,
            just_scanned=just_scanned,
            allow_network=allow_network,
            attended=not yes and terminal.is_terminal(sys.stdin),
            wanted=wanted,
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
def stopping_gently() -> Iterator[Cancel]:
    """The first Ctrl-C stops at the next safe point, so that the result is told. A second stops at once."""
    asked: list[int] = []

    def ask(number: int, _frame: object) -> None:
        if asked:
            raise KeyboardInterrupt
        asked.append(number)
        if number == signal.SIGINT:
            with suppress(OSError):  # not through sys.stderr, which the signal may have caught mid-write
                os.write(2, b"\nStopping at the next safe point. Press Ctrl-C again to stop at once.\n")

    # One that is ignored, as under nohup, stays so.
    heeded = [number for number in _STOPS if signal.getsignal(number) is not signal.SIG_IGN]
    previous = {number: signal.signal(number, ask) for number in heeded}
    try:
        yield lambda: bool(asked)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
