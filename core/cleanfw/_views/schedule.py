"""An unattended clean as systemd units, a cron line or a Termux command."""

import os
import re
import shlex
from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple

from cleanfw._model.errors import InputError

SERVICE, TIMER = "cleanfw.service", "cleanfw.timer"
CRON_LIMIT = 998
"""The longest command that every common cron accepts."""
_STAMP = "# Written by cleanfw schedule, which replaces or removes it only while it is unedited: "
_TERMUX_JOB = 25326


class Period(NamedTuple):
    cron: str
    seconds: int
    delay: str
    """Spreads the start, so that a fleet does not clean all at once."""


PERIODS = {
    "hourly": Period("17 * * * *", 3600, "5min"),
    "daily": Period("17 3 * * *", 86400, "1h"),
    "weekly": Period("17 3 * * 1", 7 * 86400, "1h"),
}


class Job(NamedTuple):
    argv: tuple[str, ...]
    environ: Mapping[str, str]
    period: str


def units(job: Job) -> dict[str, str]:
    """The text of each unit, by file name."""
    for name, value in job.environ.items():
        if not value.isprintable():  # systemd would drop it, and with it perhaps the keep list
            raise InputError(
                f"{name} holds characters that a systemd unit cannot pass on; change or unset it"
            )
    argv = job.argv
    if not re.fullmatch(r"[\w/.+@ -]+", argv[0]):  # systemd restricts the program's name, not arguments
        argv = ("/bin/sh", "-c", 'exec "$@"', "sh", *argv)
    service = [
        "[Unit]",
        "Description=Delete what cleanfw proves disposable",
        "",
        "[Service]",
        "Type=oneshot",
        *(f"Environment={_unit_word(f'{name}={value}')}" for name, value in job.environ.items()),
        "ExecStart=" + " ".join(_unit_word(word.replace("$", "$$")) for word in argv),
        "Nice=19",
        "CPUSchedulingPolicy=batch",
        "IOSchedulingClass=idle",
        "TimeoutStartSec=6h",
    ]
    timer = [
        "[Unit]",
        f"Description=Run cleanfw {job.period}",
        "",
        "[Timer]",
        f"OnCalendar={job.period}",
        f"RandomizedDelaySec={PERIODS[job.period].delay}",
        "Persistent=true",
        "",
        "[Install]",
        "WantedBy=timers.target",
    ]
    return {SERVICE: _stamped("\n".join(service) + "\n"), TIMER: _stamped("\n".join(timer) + "\n")}


def is_ours(unit: str) -> bool:
    """Whether we wrote this text, and nobody has changed it since."""
    return unit == _stamped(unit.partition("\n")[2])


def _stamped(body: str) -> str:
    return f"{_STAMP}{sha256(os.fsencode(body)).hexdigest()[:12]}\n{body}"


def _unit_word(word: str) -> str:
    if re.fullmatch(r"[\w/.,:=+@-]+", word):
        return word
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    shown = (c if c.isprintable() else "".join(f"\\x{byte:02x}" for byte in os.fsencode(c)) for c in escaped)
    return f'"{"".join(shown)}"'


def cron_line(job: Job) -> str:
    return f"{PERIODS[job.period].cron} {_shell_command(job)}"


def termux_line(job: Job, prefix: str, script: str) -> str:
    """A command that saves the job as `script` and hands it to Android's scheduler."""
    lines = shlex.join([f"#!{prefix}/bin/sh", _shell_command(job)])
    folder, file = _shell_word(os.path.dirname(script)), _shell_word(script)
    return (
        f"mkdir -p {folder} && printf '%s\\n' {lines} > {file} && chmod 700 {file} && "
        f"termux-job-scheduler --job-id {_TERMUX_JOB} --period-ms {PERIODS[job.period].seconds * 1000} "
        f"--network none --persisted true --script {file}"
    )


def termux_cancel() -> str:
    return f"termux-job-scheduler --cancel --job-id {_TERMUX_JOB}"


def _shell_command(job: Job) -> str:
    settings = [f"{name}={_shell_word(value)}" for name, value in job.environ.items()]
    return " ".join([*settings, "nice", "-n", "19", *map(_shell_word, job.argv)])


def _shell_word(word: str) -> str:
    """Quoted so that it means the same to a shell, whether or not a cron has read it first."""
    if not word.isprintable():
        raise InputError(f"{word} holds characters that do not fit on one line; name a folder above it")
    if re.fullmatch(r"[\w/.,:=+@-]+", word):
        return word
    # Cron ends the command at a bare %, and some crons halve a pair of backslashes.
    return (
        "'" + word.replace("\\", "\\\0").replace("'", "'\\''").replace("%", "'\\%'").replace("\0", "''") + "'"
    )
