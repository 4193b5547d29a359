"""`schedule`: a systemd user timer, or the line for cron or Termux."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import click

from cleanfw._cli import options, terminal
from cleanfw._cli.free_goal import Goal
from cleanfw._cli.job_variables import carried
from cleanfw._config import write_settings
from cleanfw._model.errors import InputError, RefusedError
from cleanfw._model.paths import within
from cleanfw._model.units import format_duration
from cleanfw._system.files import read_bounded
from cleanfw._system.user import User
from cleanfw._views import schedule as texts
from cleanfw._views.layout import tilde, wrapped
from cleanfw._views.schedule import SERVICE, TIMER, Job

DEFAULT_AGE = timedelta(days=30)
_MAX_UNIT = 1 << 20
_PATIENCE = 30


@click.command()
@options.paths_argument
@click.option(
    "--run",
    "period",
    type=click.Choice(list(texts.PERIODS), case_sensitive=False),
    help="How often. The default is daily.",
)
@options.filter_options
@options.free_option
@click.option("--print", "only_print", is_flag=True, help="Show the units, and install nothing.")
@click.option("--cron", is_flag=True, help="Show a line for cron, and install nothing.")
@click.option("--remove", is_flag=True, help="Stop and remove the timer.")
def schedule(
    paths: Sequence[str],
    period: str | None,
    older_than: timedelta | None,
    only: Sequence[str],
    skip: Sequence[str],
    free: Goal | None,
    only_print: bool,
    cron: bool,
    remove: bool,
) -> None:
    """Install a systemd user timer that runs `cleanfw clean --yes` at low priority.

    It takes only what is recommended and, unless --older-than says otherwise, unused for 30 days.
    Without systemd it prints a line for cron or Termux.
    """
    user = User.of()
    if user.elevated:
        raise InputError("a schedule belongs to the owner of the home; run this as that user, without sudo")
    if remove:
        if paths or period or only or skip or only_print or cron or (older_than, free) != (None, None):
            raise InputError("--remove takes nothing else; run: cleanfw schedule --remove")
        _remove(user)
        return
    age = DEFAULT_AGE if older_than is None else older_than
    cleaner = options.open_loaded_cleaner()
    cleaner.scan([]).select(only=only, skip=skip)  # what would fail every night is refused now
    environ, withheld = carried(user.environ, cleaner.adapters())
    job = Job(_argv(user, paths, age, only, skip, free), environ, period or "daily")
    if withheld:
        terminal.warn([f"a schedule stores no secret, so it lacks all or part of {', '.join(withheld)}"])
    if within(sys.prefix, user.xdg("cache")):
        terminal.warn(["this cleanfw runs from a cache, and may vanish; install it, then schedule again"])
    if cron:
        _print_cron(job)
    elif only_print and shutil.which("systemctl"):
        terminal.say(f"# {_shown(user, name)}\n{text}" for name, text in texts.units(job).items())
    elif problem := _systemctl("show-environment"):
        terminal.warn([f"nothing was installed, because no systemd user session answers ({problem})"])
        _print_fallback(user, job)
    else:
        _install(user, texts.units(job))
        limit = "" if free is None else f", until {free.argument} is free"
        what = f"what is recommended and has been unused for {format_duration(age)}{limit}"
        terminal.say(
            wrapped(f"Installed {_shown(user, TIMER)}. It deletes, {job.period}, {what}.", terminal.width())
        )
        terminal.say(
            [
                f"  Next run:          systemctl --user list-timers {TIMER}",
                "  What it did:       cleanfw history",
                "  While logged out:  loginctl enable-linger",
                "  To stop it:        cleanfw schedule --remove",
            ]
        )


def _argv(
    user: User,
    paths: Sequence[str],
    age: timedelta,
    only: Sequence[str],
    skip: Sequence[str],
    free: Goal | None,
) -> tuple[str, ...]:
    places = [os.path.abspath(path if os.path.lexists(path) else user.expand(path)) for path in paths]
    for typed, place in zip(paths, places, strict=True):
        if not typed or not os.path.exists(place):
            raise InputError(f"{typed or 'an empty path'} does not exist; check the path")
    # -P keeps a folder named cleanfw in the working directory from being run instead.
    argv = [sys.executable, "-P", "-m", "cleanfw", "clean", "--yes", "--older-than", format_duration(age)]
    argv += ["--free", free.argument] if free is not None else []
    argv += [f"--{flag}={','.join(names)}" for flag, names in (("only", only), ("skip", skip)) if names]
    return (*argv, *places)


def _is_termux(user: User) -> bool:
    return "TERMUX_VERSION" in user.environ or "/com.termux/" in user.environ.get("PREFIX", "")


def _print_fallback(user: User, job: Job) -> None:
    if not _is_termux(user):
        _print_cron(job)
        return
    prefix = user.environ.get("PREFIX") or "/data/data/com.termux/files/usr"
    line = texts.termux_line(job, prefix, os.path.join(user.xdg("state"), "cleanfw", "job.sh"))
    terminal.say("With the Termux:API app and `pkg install termux-api`, run this line:", err=True)
    terminal.say(line)


def _print_cron(job: Job) -> None:
    line = texts.cron_line(job)
    if len(os.fsencode(line)) > texts.CRON_LIMIT:
        terminal.warn(["this line is too long for some crons; shorten PATH, or put the command in a script"])
    terminal.say("Add this line with `crontab -e`:", err=True)
    terminal.say(line)


def _unit_path(user: User, name: str) -> str:
    return os.path.join(user.xdg("config"), "systemd", "user", name)


def _shown(user: User, name: str) -> str:
    return tilde(_unit_path(user, name), Path(user.home))


def _installed(user: User) -> dict[str, str]:
    """Our units that are in place. Anything else under their names stops everything."""
    found = {}
    for name in (SERVICE, TIMER):
        path = _unit_path(user, name)
        if os.path.lexists(path):
            with suppress(OSError):  # a link, such as a mask, is not ours either
                found[name] = os.fsdecode(read_bounded(path, _MAX_UNIT))
            if not texts.is_ours(found.get(name, "")):
                raise RefusedError(
                    f"{path} was not written by cleanfw, or has been edited, so nothing was changed; "
                    "move it away and try again"
                )
    return found


def _put(user: User, units: Mapping[str, str]) -> None:
    """Make these the only units of ours."""
    for name in (SERVICE, TIMER):
        if name in units:
            write_settings(user, _unit_path(user, name), units[name])
        else:
            with suppress(FileNotFoundError, NotADirectoryError):
                os.unlink(_unit_path(user, name))


def _install(user: User, units: Mapping[str, str]) -> None:
    before = _installed(user)
    try:
        _put(user, units)
        problem = _systemctl("daemon-reload") or _systemctl("enable", TIMER) or _systemctl("restart", TIMER)
        if problem:
            raise RefusedError(f"the timer was not installed ({problem}); for cron: cleanfw schedule --cron")
    except (InputError, RefusedError):
        if TIMER not in before and os.path.lexists(_unit_path(user, TIMER)):
            _systemctl("disable", TIMER)
        _put(user, before)
        _systemctl("daemon-reload")
        raise


def _remove(user: User) -> None:
    if not (units := _installed(user)):
        other = f"run: {texts.termux_cancel()}" if _is_termux(user) else "use: crontab -e"
        terminal.say(f"No timer is installed. If you added a job yourself, {other}")
        return
    problem = _systemctl("disable", "--now", TIMER) if TIMER in units else ""
    _put(user, {})
    link = _unit_path(user, f"timers.target.wants/{TIMER}")
    if os.path.islink(link) and not os.path.exists(link):  # left behind if systemd did not answer
        os.unlink(link)
    if problem := _systemctl("daemon-reload") or problem:
        terminal.warn([f"systemd was not told ({problem}); a running session keeps the timer until it ends"])
    terminal.say("Removed the timer.")


def _systemctl(*arguments: str) -> str:
    """What went wrong, if anything."""
    try:
        done = subprocess.run(
            ["systemctl", "--user", "--no-ask-password", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE,
            check=False,
        )
    except OSError as error:
        return f"systemctl: {error.strerror}"
    except subprocess.TimeoutExpired:
        return f"systemctl gave no answer in {_PATIENCE} s"
    complaint = os.fsdecode(done.stderr).strip().partition("\n")[0][:200]
    return f"systemctl: {complaint or f'status {done.returncode}'}" if done.returncode else ""
