"""The `cleanfw docs` commands."""

import json
import shlex
import sys
import time
from pathlib import Path
from typing import Any, BinaryIO

import click

from cleanfw import printable
from cleanfw_docs import terminal
from cleanfw_docs.editing import journal
from cleanfw_docs.editing.workspace import Workspace, subject_text
from cleanfw_docs.errors import DocsError, cause
from cleanfw_docs.judging.command import Command
from cleanfw_docs.judging.proposals import MAX_ANSWER_BYTES, read_answer
from cleanfw_docs.judging.requests import judging_request
from cleanfw_docs.judging.review import Review, review
from cleanfw_docs.reading.project import open_project
from cleanfw_docs.scanning.scan import scan
from cleanfw_docs.session import Mode, Session
from cleanfw_docs.settings import Settings, load_settings, settings_path, state_directory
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


@click.group(cls=_Group)
def docs() -> None:
    """Find stale and bloated Markdown, and repair it safely."""


@docs.command()
@_root
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@_proposals
@_judge
@click.pass_context
def check(ctx: click.Context, root: Path, as_json: bool, proposals: BinaryIO | None, judge: bool) -> None:
    """Report broken links and stale docs; change nothing.

    ROOT is a project, or a directory or doc in one; the default is the current directory.
    Exits 1 when there is something to fix.
    """
    result = _review(root, load_settings(), proposals, judge)
    if as_json:
        click.echo(json.dumps(_report(result), indent=2))
    else:
        again = [str(root)] * (root != Path()) + ["--judge"] * judge
        if proposals:
            again += ["--proposals", str(getattr(proposals, "name", "-")).replace("<stdin>", "-")]
        terminal.show_findings(result, f" {shlex.join(again)}".rstrip())
    ctx.exit(int(result.has_problems))


@docs.command(short_help="Print what needs judgment, for a model or a person.")
@_root
def export(root: Path) -> None:
    """Print the docs that need judgment, with a prompt and a JSON Schema.

    Give the output to a language model or a person, and bring the answer back:

    \b
      cleanfw docs export > request.json
      cleanfw docs apply --proposals answer.json

    Or set `judge = "COMMAND"` in ~/.config/cleanfw/docs.toml, and pass --judge to check or apply.
    """
    result = _review(root, load_settings(), None, False)
    click.echo(json.dumps(judging_request(result.scan, result.undecided), indent=2))


@docs.command()
@_root
@click.option("--yes", "-y", is_flag=True, help="Apply the auto tier without asking, and leave the rest.")
@click.option("--dry-run", "-n", is_flag=True, help="Show the diffs and change nothing.")
@_proposals
@_judge
@click.pass_context
def apply(
    ctx: click.Context, root: Path, yes: bool, dry_run: bool, proposals: BinaryIO | None, judge: bool
) -> None:
    """Show each edit as a diff, and apply those you accept.

    `cleanfw docs undo` takes a run back.
    """
    settings = load_settings()
    result = _review(root, settings, proposals, judge)
    mode: Mode = "preview" if dry_run else "auto" if yes else "ask" if _can_ask() else "preview"
    log = None if mode == "preview" else journal.Journal(state_directory(), result.scan.project.top, clock())
    writer = Command(settings.judge, settings.timeout_seconds) if judge and settings.judge else None
    session = Session(result, Workspace(result.scan, log), mode, writer)
    try:
        session.run()
    finally:
        _summarize(session)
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


def _review(root: Path, settings: Settings, proposals: BinaryIO | None, judge: bool) -> Review:
    if judge and not settings.judge and not (proposals and settings.second_judge):
        raise DocsError(f'--judge needs a command: put judge = "COMMAND" in {settings_path()}')
    from_file = _read_proposals(proposals) if proposals else None
    result = review(
        scan(open_project(root), clock()),
        settings,
        from_file=from_file,
        run_commands=judge,
        announce=lambda message: say(message, err=True),
    )
    terminal.show_warnings(result)
    return result


def _read_proposals(file: BinaryIO) -> list[object]:
    data = file.read(MAX_ANSWER_BYTES + 1)
    try:
        if len(data) > MAX_ANSWER_BYTES:
            raise DocsError(f"it is larger than {MAX_ANSWER_BYTES >> 20} MiB")
        return read_answer(data)
    except DocsError as error:
        name = getattr(file, "name", "standard input")
        raise DocsError(f"cannot use {name}: {error}; `cleanfw docs export` gives the format") from error


def _report(result: Review) -> dict[str, object]:
    return {
        "schema": 1,
        "root": str(result.scan.project.top),
        "candidates": [
            {
                "path": outcome.candidate.path,
                "signals": [signal.as_json() for signal in outcome.candidate.signals],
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
