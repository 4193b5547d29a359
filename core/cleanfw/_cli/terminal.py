"""Talking to the user: results, warnings, progress and questions."""

import json
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from typing import Any, TextIO

import click

from cleanfw._model.errors import InputError
from cleanfw._model.progress import OnProgress, Progress
from cleanfw._model.text import printable

_REDRAW = 0.1


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def width() -> int:
    return max(min(shutil.get_terminal_size().columns, 120), 36)


def height() -> int:
    """A pipe has no height, so it gets that of a tall window."""
    return shutil.get_terminal_size((80, 48)).lines


def say(lines: str | Iterable[str] = "", *, err: bool = False) -> None:
    """Print text that is already safe. A reader that has gone away must not stop a removal."""
    text = lines if isinstance(lines, str) else "\n".join(lines)
    stream = sys.stderr if err else sys.stdout
    colour = is_terminal(stream) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    with suppress(BrokenPipeError):
        click.echo(text, err=err, color=colour)


def say_json(document: dict[str, Any]) -> None:
    with suppress(BrokenPipeError):
        print(json.dumps(document, indent=2 if is_terminal(sys.stdout) else None), flush=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        with suppress(OSError):
            say(f"{click.style('warning:', fg='yellow')} {printable(warning)}", err=True)


def require_terminal() -> None:
    if not is_terminal(sys.stdin):
        raise InputError("nothing was removed: there is no terminal to confirm on; add --yes to go ahead")


def confirm(question: str) -> bool:
    require_terminal()
    return click.confirm(question, default=False, err=True)


@contextmanager
def stray_output_to_stderr() -> Iterator[None]:
    """While adapters run: one that prints, in whatever way, must not spoil the results."""
    with ExitStack() as restore:
        with suppress(OSError, AttributeError):  # either stream may be closed
            sys.stdout.flush()
            saved = os.dup(1)
            restore.callback(os.close, saved)
            restore.callback(os.dup2, saved, 1)
            os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield


@contextmanager
def progress_line(*, online: bool = False) -> Iterator[OnProgress | None]:
    """Surrounds a scan or a removal. `online` says that it may be waiting for a registry."""
    with stray_output_to_stderr(), _progress_line(online) as progress:
        yield progress


@contextmanager
def _progress_line(online: bool) -> Iterator[OnProgress | None]:
    """One line on standard error, redrawn by the caller: a thread of its own would rule out forking."""
    if not is_terminal(sys.stderr) or os.environ.get("TERM") == "dumb":
        yield None
        return
    started = time.monotonic()
    due = started + 2 * _REDRAW

    def draw(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _REDRAW
            count = (
                f"{progress.done:,} entries"
                if progress.total is None
                else f"{progress.done + 1:,} of {progress.total:,}"
            )
            # The count stands still while files are compared or fetched, so the time must move.
            line = f"{progress.stage.capitalize()}: {count}, {time.monotonic() - started:.0f} s"
            line += ", asking registries" * (online and progress.stage != "removing")
            print(f"\r{line[: width() - 1]}\033[K", end="", file=sys.stderr, flush=True)

    try:
        yield draw
    finally:
        print("\r\033[K", end="", file=sys.stderr, flush=True)
