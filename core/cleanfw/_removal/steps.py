"""Running a receipt's steps: as the user, in their environment, with no shell, no input and no time limit."""

import os
import pwd
import select
import subprocess
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

from cleanfw._model.facts import Receipt, Step
from cleanfw._model.progress import Cancel
from cleanfw._system.programs import GRACE
from cleanfw._system.user import User

OnOutput = Callable[[str], None]

_MAX_LINE = 1 << 16
_LINES_KEPT = 40
_POLL_MS = 200
# An installer takes an activated environment for its target, and would then change the wrong one.
_ACTIVATED = ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV")


def run_steps(receipt: Receipt, user: User, cancel: Cancel | None, output: OnOutput | None) -> str:
    """Returns what went wrong, if anything. `output` gets each line that the commands print."""
    for step in receipt.steps:
        if cancel and cancel():
            return "interrupted"
        try:
            process = _start(step, receipt.folder, user)
        except (OSError, ValueError, IndexError) as error:
            name, cause = "".join(step.argv[:1]), getattr(error, "strerror", error)
            return f"{name} cannot be started ({cause}); install it, or put it on PATH"
        last: deque[str] = deque(maxlen=_LINES_KEPT)
        try:
            for line in _lines(process, cancel):
                last.append(line)
                if output:
                    output(line)
        finally:
            _end(process)
        if process.returncode:
            stopped = cancel and cancel()
            return "interrupted" if stopped else f"{step.argv[0]} failed: {_complaint(last, process)}"
    return ""


def _start(step: Step, folder: str, user: User) -> "subprocess.Popen[bytes]":
    env = {name: value for name, value in user.environ.items() if name not in _ACTIVATED}
    if user.elevated:
        with user.acting():  # the child enters the folder while it is still root
            os.stat(f"{folder}/.")
        with suppress(KeyError):
            env["USER"] = env["LOGNAME"] = pwd.getpwuid(user.uid).pw_name
    return subprocess.Popen(
        step.argv,
        cwd=folder,
        env={**env, "PWD": folder, **dict(step.env)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        user=user.uid if user.elevated else None,
        group=user.gid if user.elevated else None,
        extra_groups=user.groups if user.elevated else None,
    )


def _lines(process: "subprocess.Popen[bytes]", cancel: Cancel | None) -> Iterator[str]:
    """Until the program ends. A daemon that it started may keep the pipe open for much longer."""
    assert process.stdout
    poller, rest, has_ended = select.poll(), b"", False
    poller.register(process.stdout, select.POLLIN)
    while not has_ended and not (cancel and cancel()):
        has_ended = process.poll() is not None
        if not poller.poll(0 if has_ended else _POLL_MS):
            continue
        if chunk := os.read(process.stdout.fileno(), 1 << 20):  # the most that a pipe can hold
            *lines, rest = (rest[-_MAX_LINE:] + chunk).split(b"\n")
            yield from map(_text, lines)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_MS / 1000)
    if rest:
        yield _text(rest)


def _text(line: bytes) -> str:
    """What a terminal would show last, where a progress bar has redrawn itself."""
    return line.rstrip().rpartition(b"\r")[2].decode(errors="replace")


def _end(process: "subprocess.Popen[bytes]") -> None:
    with process:
        process.terminate()
        try:
            process.wait(GRACE)
        except subprocess.TimeoutExpired:
            process.kill()


def _complaint(last: deque[str], process: "subprocess.Popen[bytes]") -> str:
    """The first line that speaks of an error, since the last ones tend to name only a log."""
    lines = [line.strip()[:300] for line in last if line.strip()] or [f"exit status {process.returncode}"]
    return next((line for line in lines if line.lower().startswith("error")), "") or next(
        (line for line in lines if "error" in line.lower()), lines[-1]
    )
