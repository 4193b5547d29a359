"""Run another program within bounds on its time and its output."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cleanfw_docs.errors import DocsError


@dataclass(frozen=True)
class Outcome:
    status: int
    output: bytes
    complaint: str  # the last line of standard error that says something


def run(
    command: Sequence[str],
    *,
    stdin: bytes,
    directory: Path,
    seconds: float,
    max_bytes: int,
    environment: Mapping[str, str] | None = None,
) -> Outcome:
    # Files rather than pipes: nothing can deadlock, and the size is known before reading.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(stdin)
        given.seek(0)
        try:
            process = subprocess.Popen(
                command,
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=directory,
                env=environment,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            raise DocsError(f"cannot run {command[0]}: {why}") from error
        deadline = time.monotonic() + seconds
        try:
            while True:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.05)
                if any(os.fstat(file.fileno()).st_size > max_bytes for file in (output, errors)):
                    raise DocsError(f"{command[0]} printed more than {max_bytes >> 20} MiB")
                if process.returncode is not None:
                    break
                if time.monotonic() > deadline:
                    raise DocsError(f"{command[0]} did not finish in {seconds:g} seconds")
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output.seek(0)
        errors.seek(0)
        lines = errors.read().decode(errors="replace").strip().splitlines()
        fatal = [line for line in lines if line.startswith("fatal:")]
        return Outcome(process.returncode, output.read(), (fatal or lines or [""])[-1][:300])
