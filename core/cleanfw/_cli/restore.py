"""`restore`: rebuilding what was deleted."""

from collections.abc import Sequence
from contextlib import suppress

import click

from cleanfw._cleaner import Cleaner
from cleanfw._cli import options, terminal
from cleanfw._cli.run_plan import stopping_gently
from cleanfw._config import Config
from cleanfw._model.errors import CancelledError, InputError
from cleanfw._model.progress import Progress
from cleanfw._model.text import counted, printable
from cleanfw._removal.outcomes import SCHEMA, Outcome, Run
from cleanfw._removal.restore import divide
from cleanfw._views import restore_view
from cleanfw._views.layout import bold, dim, tilde


@click.command()
@click.argument("paths", nargs=-1, type=options.ANY_PATH, metavar="PATH...")
@options.yes_option
@click.option("-n", "--dry-run", is_flag=True, help="Show the commands, and stop.")
@click.option("--run", "run_id", metavar="RUN", help="Only what this run deleted. PATH is then optional.")
@options.json_option
def restore(paths: Sequence[str], yes: bool, dry_run: bool, run_id: str | None, as_json: bool) -> int:
    """Rebuild what was deleted at or below each PATH, or for a project there. Never overwrites.

    It runs your package managers and build tools, which use the network and run the project's code, so it
    shows the commands and asks first.
    """
    if not paths and run_id is None:
        raise InputError("name what to rebuild, such as: cleanfw restore ~/src/app")
    cleaner = _open_cleaner()
    removed = cleaner.plan_restore(paths or "/", run=run_id)
    jobs, skipped = divide(removed)
    if as_json and dry_run:
        items = [item.to_json() for job in jobs for item in job.items]
        terminal.say_json({"schema": SCHEMA, "items": items, "skipped": [one.to_json() for one in skipped]})
        return 0
    terminal.say(restore_view.listing(jobs, skipped, cleaner.home, terminal.width()), err=as_json)
    if dry_run or not (jobs or as_json):
        return int(bool(skipped) and not dry_run)
    if jobs and not yes and not _confirm(sum(len(job.items) for job in jobs)):
        terminal.say("Nothing was rebuilt.", err=as_json)
        return 0
    run = _carry_out(cleaner, removed)
    terminal.warn(run.warnings)
    if as_json:
        terminal.say_json(run.to_json())
    else:
        terminal.say(restore_view.result(run, skipped, cleaner.home, terminal.width()))
    if run.cancelled:
        raise CancelledError
    return 0 if run.ok else 1


def _open_cleaner() -> Cleaner:
    try:
        return options.open_cleaner()
    except InputError:  # a mistake in the settings must not stand between a user and their project
        return Cleaner(Config())


def _confirm(count: int) -> bool:
    try:
        return terminal.confirm(f"Run these commands to rebuild {counted(count, 'item')}?")
    except InputError:
        raise InputError("nothing was rebuilt: there is no terminal to confirm on; add --yes") from None


def _carry_out(cleaner: Cleaner, removed: Sequence[Outcome]) -> Run:
    def tell(line: str) -> None:
        with suppress(OSError):
            terminal.say(line, err=True)

    def announce(progress: Progress) -> None:
        tell(bold(f"Rebuilding {tilde(progress.path, cleaner.home)}"))

    def relay(line: str) -> None:
        tell(dim(f"  {printable(click.unstyle(line).expandtabs())}"))

    with stopping_gently() as cancel, terminal.stray_output_to_stderr():
        return cleaner.restore(removed, progress=announce, cancel=cancel, output=relay)
