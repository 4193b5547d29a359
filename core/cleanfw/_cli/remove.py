"""`remove`: findings that a person names, and sets of packages."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress

import click

from cleanfw._cleaner import Cleaner
from cleanfw._cli import options, terminal
from cleanfw._cli.run_plan import carry_out, conclude, stopping_gently
from cleanfw._model.errors import InputError, RefusedError
from cleanfw._model.text import counted, printable
from cleanfw._model.units import format_size
from cleanfw._removal.plan import Plan, was_shown_changed
from cleanfw._views.finding_view import title_of
from cleanfw._views.layout import dim, sentence, wrapped


@click.command()
@click.argument("paths", nargs=-1, type=options.ANY_PATH, metavar="PATH...")
@options.yes_option
@click.option("--permanent", is_flag=True, help="Delete for good, and not to the trash.")
@click.option("--packages", metavar="MANAGER", help="Remove the packages that MANAGER (apt) no longer needs.")
@options.exclude_option
@options.network_option
@options.json_option
def remove(
    paths: Sequence[str],
    yes: bool,
    permanent: bool,
    packages: str | None,
    exclude: Sequence[str],
    allow_network: bool,
    as_json: bool,
) -> int:
    """Move findings to the trash, manual-only ones too. `cleanfw undo` brings them back.

    It shows why each is not recommended, and refuses what is blocked or kept.
    """
    if bool(paths) == bool(packages):
        raise InputError("name what to remove: either PATH..., or --packages MANAGER")
    cleaner = options.open_loaded_cleaner(exclude)
    if packages:
        return _remove_packages(cleaner, packages.strip().lower(), yes, allow_network, as_json)

    refusals: list[RefusedError] = []
    with terminal.progress_line(online=allow_network) as progress:
        plan = cleaner.plan_removal(
            paths,
            permanent=permanent,
            allow_network=allow_network,
            on_refusal=refusals.append,
            progress=progress,
        )
    for refusal in refusals:
        terminal.say(f"cleanfw: {printable(str(refusal))}", err=True)
    if not plan.items and not as_json:
        return 1
    with suppress(OSError) if yes else nullcontext():  # its log may lie on the disk that is full
        terminal.say(_listing(plan, cleaner), err=as_json)
    amount = f"{counted(len(plan.items), 'item')} ({format_size(sum(item.bytes for item in plan.items))})"
    question = (
        f"Delete {amount} for good? This cannot be undone." if permanent else f"Move {amount} to the trash?"
    )
    if plan.items and not yes and not terminal.confirm(question):
        terminal.say("Nothing was removed.", err=as_json)
        return int(bool(refusals))
    run = carry_out(cleaner, plan, yes=yes, allow_network=allow_network)
    return max(conclude(cleaner, run, as_json), int(bool(refusals)))


def _listing(plan: Plan, cleaner: Cleaner) -> list[str]:
    lines = []
    for item in plan.items:
        lines.append(f"{format_size(item.bytes):>9} {title_of(item, cleaner.home)}")
        state = "holds your changes" if was_shown_changed(item) else item.verdict
        why = f"{state}: {sentence(item.reason, cleaner.home)}"
        lines += map(dim, wrapped(why, terminal.width(), " " * 10))
    return lines


def _remove_packages(cleaner: Cleaner, manager: str, yes: bool, allow_network: bool, as_json: bool) -> int:
    finding = cleaner.packages(manager)
    if finding is None:
        terminal.say(f"{printable(manager)} names no packages to remove.", err=as_json)
        return conclude(cleaner, cleaner.apply(Plan(items=())), as_json) if as_json else 0
    amount = f"{counted(len(finding.packages), 'package')} ({format_size(finding.bytes)})"
    lines = [f"{printable(manager)} no longer needs {amount}:"]
    lines += wrapped(printable(" ".join(finding.packages)), terminal.width(), "  ")
    terminal.say([*lines, "Removing them cannot be undone."], err=as_json)
    if not yes and not terminal.confirm(f"Remove {amount}?"):
        terminal.say("Nothing was removed.", err=as_json)
        return 0
    with stopping_gently():  # a package manager that is cut short leaves packages half removed
        run = cleaner.remove_packages(finding, allow_network=allow_network, attended=not yes)
    return conclude(cleaner, run, as_json)
