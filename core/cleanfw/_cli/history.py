"""`history` and `undo`."""

import click

from cleanfw._cleaner import Cleaner
from cleanfw._cli import options, terminal
from cleanfw._cli.run_plan import conclude
from cleanfw._config import Config
from cleanfw._removal.outcomes import SCHEMA, Run
from cleanfw._removal.undo import can_undo
from cleanfw._views import run_view
from cleanfw._views.layout import bold, dim, wrapped

_ITEMS_A_RUN = 3
_MOST_EVIDENCE = 20


def _open_cleaner() -> Cleaner:
    return Cleaner(Config())  # a mistake in the settings must not stand between a user and their files


@click.command()
@click.argument("run", required=False)
@click.option(
    "-n", "--limit", type=click.IntRange(1), default=10, show_default=True, help="How many runs to show."
)
@options.json_option
def history(run: str | None, limit: int, as_json: bool) -> None:
    """Show the latest runs, newest first, or all of one RUN: its items, evidence and way back."""
    cleaner = _open_cleaner()
    runs = cleaner.history(run, limit=limit)
    terminal.warn(warning for one in runs for warning in one.warnings)
    if as_json:
        terminal.say_json({"schema": SCHEMA, "runs": [one.to_json() for one in runs]})
    elif not runs:
        terminal.say("Nothing has been removed yet.")
    else:
        terminal.say("\n\n".join("\n".join(_described(one, cleaner, whole=run is not None)) for one in runs))


def _described(run: Run, cleaner: Cleaner, *, whole: bool) -> list[str]:
    columns = terminal.width()
    largest = sorted(run.outcomes, key=lambda outcome: -outcome.bytes)
    shown = largest if whole else largest[:_ITEMS_A_RUN]
    lines = [
        f"{bold(run.id)}  {run.started.astimezone():%a %d %b %Y, %H:%M}"
        + ("  (interrupted)" if run.cancelled else ""),
        *wrapped(run_view.tally(run), columns),
    ]
    lines += run_view.outcomes(shown, cleaner.home, columns, evidence=_MOST_EVIDENCE if whole else 1)
    if len(shown) < len(largest):
        lines.append(dim(f"{len(largest) - len(shown):,} more: cleanfw history {run.id}"))
    if can_undo(run):
        lines.append(f"To restore from the trash: cleanfw undo {run.id}")
    if run_view.has_receipts(run):
        lines.append(f"To rebuild: cleanfw restore --run {run.id}")
    return lines


@click.command()
@click.argument("run", required=False)
@options.json_option
def undo(run: str | None, as_json: bool) -> int:
    """Restore what RUN put in the trash: by default, the latest run with anything there. Never overwrites."""
    cleaner = _open_cleaner()
    latest = cleaner.history(run, limit=1)
    result = cleaner.undo(run)
    if run_view.has_receipts(latest[0]):
        terminal.warn([f"undo does not rebuild what was deleted; use: cleanfw restore --run {latest[0].id}"])
    if not as_json and (restored := [outcome for outcome in result.outcomes if outcome.ok]):
        terminal.say(run_view.outcomes(restored, cleaner.home, terminal.width()))
    return conclude(cleaner, result, as_json)
