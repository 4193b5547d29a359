"""The `cleanfw docs` commands."""

import json
import shlex
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from cleanfw import printable
from cleanfw_docs import hearing, terminal
from cleanfw_docs.editing import journal
from cleanfw_docs.editing.workspace import Workspace, subject_text
from cleanfw_docs.errors import DocsError, cause
from cleanfw_docs.judging.command import Command
from cleanfw_docs.judging.review import Review
from cleanfw_docs.scanning.churn import DAY
from cleanfw_docs.session import Mode, Session
from cleanfw_docs.settings import load_settings, state_directory
from cleanfw_docs.terminal import counted, say

clock = time.time


class BadInput(click.ClickException):
    exit_code = 2


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this
        except (DocsError, OSError) as error:
            raise BadInput(printable(cause(error))) from error
        except (KeyboardInterrupt, click.Abort):
            say("Interrupted.", err=True)
            ctx.exit(130)


_root = click.argument("root", default=".", type=click.Path(path_type=Path, readable=False))
_proposals = click.option(
    "--proposals",
    type=click.File("rb"),
    help="Take a judge's JSON array of proposals from this file, or - for standard input.",
)
_judge = click.option(
    "--judge",
    is_flag=True,
    help="Send what needs judgment, with the docs' text, to the judge command in your docs.toml.",
)
_all = click.option(
    "--all", "every_doc", is_flag=True, help="Have every doc judged, even one with no finding."
)
_again = click.option("--again", is_flag=True, help="Set aside a judge's earlier word that a doc is fine.")


@click.group(cls=_Group)
def docs() -> None:
    """Find stale and bloated Markdown, and repair it safely."""


@docs.command()
@_root
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--unverified", is_flag=True, help="Also list the links that could not be verified.")
@_proposals
@_judge
@_all
@_again
@click.pass_context
def check(ctx: click.Context, /, root: Path, as_json: bool, unverified: bool, **judging: Any) -> None:
    """Report broken links and stale docs; change none of them.

    ROOT is a project, or a directory or doc in one; the default is the current directory.
    Exits 1 when there is something to fix.
    """
    result = hearing.hear(root, load_settings(), clock(), **judging)
    if as_json:
        listed = {"unverified": list(map(asdict, result.scan.unverified))} if unverified else {}
        click.echo(json.dumps(_report(result) | listed, indent=2))
    else:
        same = [str(root)] * (root != Path()) + ["--judge"] * judging["judge"]
        same += ["--all"] * judging["every_doc"]
        if proposals := judging["proposals"]:
            same += ["--proposals", str(getattr(proposals, "name", "-")).replace("<stdin>", "-")]
        terminal.show_findings(result, f" {shlex.join(same)}".rstrip(), lists_unverified=unverified)
    ctx.exit(int(result.has_problems))


@docs.command(short_help="Print what needs judgment, for a model or a person.")
@_root
@_all
@_again
@click.option(
    "--next", "is_next", is_flag=True, help="Print one batch: the one after the last that was printed."
)
def export(root: Path, every_doc: bool, again: bool, is_next: bool) -> None:
    """Print the docs that need judgment, with a prompt and a JSON Schema.

    If ROOT is one doc, it is printed whether or not it has a finding.
    Give the output to a language model or a person, and bring the answer back:

    \b
      cleanfw docs export > request.json
      cleanfw docs apply --proposals answer.json

    Or set `judge = "COMMAND"` in ~/.config/cleanfw/docs.toml, and pass --judge to check or apply.
    """
    request = hearing.export(root, clock(), every_doc=every_doc, again=again, is_next=is_next)
    click.echo(json.dumps(request, indent=2))


@docs.command()
@_root
@click.option("--yes", "-y", is_flag=True, help="Apply the auto tier without asking, and leave the rest.")
@click.option("--dry-run", "-n", is_flag=True, help="Show the diffs and change nothing.")
@_proposals
@_judge
@_all
@_again
@click.pass_context
def apply(ctx: click.Context, /, root: Path, yes: bool, dry_run: bool, **judging: Any) -> None:
    """Show each edit as a diff, and apply those you accept.

    `cleanfw docs undo` takes a run back.
    """
    settings = load_settings()
    result = hearing.hear(root, settings, clock(), remembers=not dry_run, **judging)
    mode: Mode = "preview" if dry_run else "auto" if yes else "ask" if _can_ask() else "preview"
    log = None if mode == "preview" else journal.Journal(state_directory(), result.scan.project.top, clock())
    has_writer = judging["judge"] and settings.judge
    writer = Command(settings.judge, settings.timeout_seconds) if has_writer else None
    session = Session(result, Workspace(result.scan, log), mode, writer)
    try:
        session.run()
    finally:
        _summarize(session)
    if log is not None and settings.undo_days:
        _prune(settings.undo_days)
    if result.entries and mode == "preview" and not dry_run:
        raise BadInput("there is no terminal to ask in; pass --yes to apply the auto tier, or --dry-run")
    tally = session.tally
    ctx.exit(int(any((tally["unasked"], tally["failed"], result.is_incomplete))))


@docs.command()
@click.argument("run", required=False)
@click.option("--list", "listing", is_flag=True, help="List the runs that can be undone.")
@click.pass_context
def undo(ctx: click.Context, run: str | None, listing: bool) -> None:
    """Take back the latest run of apply, or the named RUN.

    In a project that has runs, the latest of its own is taken.
    A file that has changed since is left alone.
    """
    state = state_directory()
    runs = journal.runs(state)
    if run is not None and run not in runs:
        raise BadInput(f"there is no run {printable(run)}; `cleanfw docs undo --list` shows them")
    if not runs:
        say("Nothing to undo.")
    elif listing:
        for name in runs:
            steps = journal.steps(state, name)
            say(f"{name}  {counted(len(steps), 'edit')} in {steps[0].root}")
    else:
        run, refused = run or journal.latest(state, Path.cwd()), False
        say(f"Undoing run {run} in {journal.steps(state, run)[0].root}")
        for step, why in journal.undo(state, run):
            if why:
                terminal.warn(f"not undone: {step.summary} ({why})")
                refused = True
            else:
                say(f"  undone: {step.summary}")
        ctx.exit(int(refused))


def _can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _prune(days: int) -> None:
    try:
        if pruned := journal.prune(state_directory(), clock() - days * DAY):
            say(f"Removed the undo copies of {counted(pruned, 'run')} older than {counted(days, 'day')}.")
    except OSError as error:
        terminal.warn(f"old undo copies were not removed: {cause(error)}")


def _report(result: Review) -> dict[str, object]:
    return {
        "schema": 1,
        "root": str(result.scan.project.top),
        "candidates": [
            {
                "path": outcome.candidate.path,
                "signals": [signal.as_json() for signal in outcome.candidate.findings],
                "status": outcome.status,
                "judge": outcome.judge,
            }
            for outcome in result.outcomes
        ],
        "entries": [entry.as_json(subject_text(entry)) for entry in result.entries],
        "rejected": [
            {"judge": r.offer.judge, "number": r.offer.number, "path": r.offer.path, "reason": r.reason}
            for r in result.rejections
        ],
        "warnings": [*result.scan.warnings, *result.failures],
    }


def _summarize(session: Session) -> None:
    tally = session.tally
    if not session.review.entries:
        say("No edits to apply.")
    elif session.mode == "preview":
        say(f"{counted(tally['shown'], 'edit')} shown; nothing was changed.")
    else:
        say(
            f"Applied {counted(tally['applied'], 'edit')}."
            + " To take it back: cleanfw docs undo" * bool(tally["applied"])
        )
    if tally["unasked"]:
        say(f"{counted(tally['unasked'], 'edit')} to confirm: run this in a terminal, without --yes.")
    if tally["failed"]:
        say(f"{counted(tally['failed'], 'edit')} skipped; see the warnings above.")
    if undecided := len(session.review.undecided):
        say(f"{counted(undecided, 'doc')} left for judgment: see `cleanfw docs check`.")
