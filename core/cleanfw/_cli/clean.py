"""`clean`, and the same in two steps: `plan` and `apply`."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import NamedTuple

import click

from cleanfw._cleaner import Cleaner
from cleanfw._cli import options, terminal
from cleanfw._cli.free_goal import Goal
from cleanfw._cli.free_target import Target, joined
from cleanfw._cli.remnants import resumed, with_remnants
from cleanfw._cli.run_plan import carry_out, conclude
from cleanfw._model.errors import InputError, RefusedError
from cleanfw._model.findings import Finding
from cleanfw._model.text import counted
from cleanfw._model.units import format_size
from cleanfw._model.vocabulary import Verdict
from cleanfw._removal.outcomes import Run
from cleanfw._removal.plan import Plan, as_toml
from cleanfw._scanning.report import Report
from cleanfw._system.user import User
from cleanfw._views.finding_view import title_of
from cleanfw._views.layout import bold, fit, quoted, wrapped
from cleanfw._views.query import Query
from cleanfw._views.report_view import ReportView
from cleanfw._views.summary import Summary


class _Selection(NamedTuple):
    cleaner: Cleaner
    query: Query
    report: Report
    findings: list[Finding]
    plan: Plan
    target: Target | None


def _select(query: Query, free: Goal | None) -> _Selection:
    cleaner = options.open_loaded_cleaner(query.exclude)
    with terminal.progress_line(online=query.allow_network) as progress:
        report = query.scan(cleaner, search_home=True, progress=progress)
    findings = with_remnants(query.select(report, [Verdict.RECOMMENDED]), report)
    terminal.warn(warning for warning in report.warnings if warning != report.halted)
    if report.halted:
        raise RefusedError(report.halted)
    target = None
    if free is not None:
        target = Target(free, report, findings, report.paths if query.paths else [cleaner.home])
        findings = target.next_round()
    return _Selection(cleaner, query, report, findings, cleaner.plan(report, findings), target)


def _view(selection: _Selection, findings: Sequence[Finding], *, everything: bool = False) -> ReportView:
    summary, home = Summary(selection.report, findings), selection.cleaner.home
    return ReportView(summary, selection.query, home, terminal.width(), everything=everything)


def _show(selection: _Selection, *, everything: bool = False, err: bool = False) -> None:
    view = _view(selection, selection.findings, everything=everything)
    terminal.say(view.recommended(terminal.height() - 4), err=err)


def _what_is_left(selection: _Selection) -> list[str]:
    return _view(selection, selection.query.select(selection.report)).after_clean()


def _amount(plan: Plan) -> str:
    return f"{counted(len(plan.items), 'item')} and free {format_size(plan.reclaimable_bytes)}"


@click.command()
@options.query_options
@options.free_option
@options.yes_option
@click.option("-n", "--dry-run", is_flag=True, help="List what would be deleted, and stop.")
@options.json_option
def clean(query: Query, free: Goal | None, yes: bool, dry_run: bool, as_json: bool) -> int:
    """Scan, show what is recommended, ask, and delete it for good.

    Each item is proven again just before it goes. Without a PATH it covers your home and the package
    managers' caches.
    """
    selection = cleaner, _, _, findings, planned, target = _select(query, free)
    # Worked out now, since the sizes of single files are read from the disk.
    left = [] if as_json else _what_is_left(selection)
    if as_json and dry_run:
        terminal.say_json(planned.to_json())
    elif not planned.items and not as_json:
        if target and not target.shortfalls(cleaner.home):
            terminal.say(f"Nothing to delete: {target.goal} is already free.")
        else:
            terminal.say([f"Nothing{' that passes the filters' * query.is_filtered} is recommended.", *left])
    elif dry_run:
        _show(selection, everything=True)
        terminal.say([bold(f"Would delete {_amount(planned)}."), *left])
    else:
        runs, declined = _delete(selection, yes=yes, as_json=as_json)
        if not runs:
            terminal.say("Nothing was removed.", err=as_json)
            return 0
        status = conclude(cleaner, joined(runs), as_json)
        if left:
            terminal.say(left)
        return status if declined else max(status, _check_target(selection))
    return _check_target(selection, findings)


def _delete(selection: _Selection, *, yes: bool, as_json: bool) -> tuple[list[Run], bool]:
    """One round, and with a target as many more as it takes. Also says whether the user declined one."""
    cleaner, query, report, _, planned, target = selection
    runs: list[Run] = []
    while True:
        if planned.items and not (yes and as_json):
            with suppress(OSError) if yes else nullcontext():  # its log may lie on the disk that is full
                if runs:
                    terminal.say("The disk is still short of the target, so next:", err=as_json)
                _show(selection, err=as_json)
        if planned.items and not yes and not terminal.confirm(f"Delete {_amount(planned)}?"):
            return runs, True
        run = carry_out(
            cleaner,
            planned,
            yes=yes,
            allow_network=query.allow_network,
            # After a question or a round, time has passed, so the search for links is repeated.
            just_scanned=report if yes and not runs else None,
            wanted=target.needs if target else None,
        )
        runs.append(run)
        if run.cancelled or target is None or not (findings := target.next_round()):
            return runs, False
        planned = cleaner.plan(report, findings)
        selection = selection._replace(findings=findings, plan=planned)


def _check_target(selection: _Selection, to_delete: Sequence[Finding] = ()) -> int:
    shortfalls = selection.target.shortfalls(selection.cleaner.home, to_delete) if selection.target else []
    terminal.warn(shortfalls)
    return int(bool(shortfalls))


@click.command()
@options.query_options
@options.free_option
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False), metavar="FILE", help="The TOML file to write."
)
@options.json_option
def plan(query: Query, free: Goal | None, output: str | None, as_json: bool) -> int:
    """Write what clean would delete to a file that you can read and edit. Removes nothing."""
    from cleanfw._removal import plan_file

    if not output and not as_json:
        raise InputError("plan needs a file to write: cleanfw plan -o FILE")
    user = User.of()
    target = user.expand(output) if output and output not in ("-", "/dev/stdout") else None
    if target:
        plan_file.check_replaceable(target)
    selection = _select(query, free)
    if target:
        with user.acting():
            selection.plan.save(target)
    if as_json:
        terminal.say_json(selection.plan.to_json())
    elif not target:
        terminal.say(as_toml(selection.plan))
    else:
        if selection.findings:
            _show(selection)
        terminal.say(wrapped(f"The plan would delete {_amount(selection.plan)}.", terminal.width()))
        words = [
            "cleanfw apply",
            *["--allow-network"] * query.allow_network,
            quoted(target, selection.cleaner.home),
        ]
        terminal.say(f"Next: {bold(' '.join(words))}")
    return _check_target(selection, selection.findings)


@click.command()
@click.argument("file", type=options.ANY_PATH)
@options.yes_option
@options.exclude_option
@options.network_option
@options.json_option
def apply(file: str, yes: bool, exclude: Sequence[str], allow_network: bool, as_json: bool) -> int:
    """Delete the items in a plan FILE. One that changed, or is no longer proven, is skipped."""
    cleaner = options.open_loaded_cleaner(exclude)
    planned = resumed(cleaner, Plan.load(User.of().expand(file), home=cleaner.home))
    if planned.items and not yes:
        terminal.require_terminal()
        largest = sorted(planned.items, key=lambda item: -item.bytes)
        shown, room = largest[: max(terminal.height() - 4, 5)], terminal.width() - 10
        lines = [
            f"{format_size(i.bytes):>9} {fit(title_of(i, cleaner.home), room, keep_end=True)}" for i in shown
        ]
        lines += [f"... and {len(largest) - len(shown):,} more"] if len(largest) > len(shown) else []
        terminal.say(lines, err=as_json)
        if not terminal.confirm(f"Delete {_amount(planned)}?"):
            terminal.say("Nothing was removed.", err=as_json)
            return 0
    return conclude(cleaner, carry_out(cleaner, planned, yes=yes, allow_network=allow_network), as_json)
