"""The `cleanfw fish` command group."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from cleanfw import printable
from cleanfw_fish import report
from cleanfw_fish.audit import Audit, AuditedFile, Function, audit
from cleanfw_fish.evidence import Basis
from cleanfw_fish.files import Unwritable, replace_text
from cleanfw_fish.problems import Problem, fixed_text, incomplete, problems_in
from cleanfw_fish.selection import Selection, UnknownTag, parse_selection
from cleanfw_fish.settings import Settings, SettingsError, config_home, load_settings
from cleanfw_fish.text import counted, shown

_INTERRUPTED = 130


class BadInput(click.ClickException):
    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, click.Abort):
            _warn("\nInterrupted.")
            ctx.exit(_INTERRUPTED)


_paths = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(cls=_Group)
def fish() -> None:
    """Check and write hazard tags of fish functions.

    The tags say which functions can destroy data, reach the network, block a script or depend
    on a shadowed command. They live under `# CLASSIFICATION` in the comment above a function.
    Each PATH is a file or a folder; the default is your fish configuration. No fish code is run.
    """


@fish.command()
@_paths
@click.option("--strict", is_flag=True, help="Also fail on an undeclared bare call to a shadow.")
@_json
def check(paths: Sequence[str], strict: bool, as_json: bool) -> None:
    """Report headers that disagree with the code.

    Exits with 1 if a tag is missing, stale, unknown, malformed, empty or misplaced, or if a file
    could not be read.
    """
    result = _audit(paths, _settings())
    _mention_fisher(result)
    problems = _problems(result)
    failures = [problem for problem in problems if problem.fails(strict=strict)]
    if as_json:
        _say(report.problems_json(problems))
    else:
        for problem in problems:
            _say(report.problem_line(problem))
        _say(_check_summary(result, failures))
    _finish(failed=bool(failures))


@fish.command()
@_paths
@click.option("-y", "--yes", is_flag=True, help="Write without asking.")
@click.option("-n", "--dry-run", is_flag=True, help="Show the diff and write nothing.")
def fix(paths: Sequence[str], yes: bool, dry_run: bool) -> None:
    """Write, move or remove CLASSIFICATION labels.

    Shows a diff and asks before writing. Exits with 1 if something is left for you to correct.
    """
    settings = _settings()
    result = _audit(paths, settings)
    _mention_fisher(result)
    edits = [(file, text) for file in result.files if (text := fixed_text(file)) != file.text]
    for file, text in edits:
        _say("\n".join(report.diff_lines(file.path, file.text, text)))
    left = _left_to_the_user(result)
    written = 0
    if not edits:
        _warn("Nothing that fix can change." if left else "Nothing to change.")
    elif dry_run:
        _warn(f"Would change {counted(len(edits), 'file')}.")
    elif yes or _confirm(f"Change {counted(len(edits), 'file')}?"):
        written = sum(_write(file, text) for file, text in edits)
        _warn(f"Changed {counted(written, 'file')}.")
    else:
        _warn("Nothing was changed.")
    if left and written:
        left = _left_to_the_user(audit(_resolved(paths), settings))  # their lines have moved
    if left:
        _warn(f"{counted(len(left), 'problem')} to correct by hand:")
        _warn("\n".join(map(report.problem_line, left)))
    _finish(failed=bool(left) or (written < len(edits) and not dry_run))


@fish.command("list")
@_paths
@click.option(
    "--tag",
    "tags",
    multiple=True,
    metavar="TAG",
    help="Only functions with this tag, such as network or 'self-limiting(rm)'. May be repeated.",
)
@click.option(
    "--shadow",
    "shadows",
    multiple=True,
    metavar="NAME",
    help="Only functions that use or bypass this shadow. May be repeated.",
)
@_json
def list_functions(paths: Sequence[str], tags: Sequence[str], shadows: Sequence[str], as_json: bool) -> None:
    """Show each function's tags and the lines that cause them.

    Works on functions with no header. A hazard that comes through other functions is shown with
    the chain of calls. Code outside functions, such as that in config.fish, is shown too.
    """
    settings = _settings()
    try:
        selection = parse_selection(tags, shadows, settings.extra_tags)
    except UnknownTag as error:
        raise BadInput(str(error)) from error
    result = _audit(paths, settings)
    for name in selection.shadows:
        if not any(name in file.shadowed for file in result.files):
            _warn(printable(f"warning: nothing here shadows {name}"))
    functions = list(filter(selection.includes, result.functions))
    loaded = [file for file in result.files if _is_worth_listing(file.top_level, selection)]
    if as_json:
        _say(report.functions_json(functions, loaded, result.gaps))
    else:
        for file in loaded:
            _say("\n".join(report.top_level_lines(file, selection)))
        for function in functions:
            _say("\n".join(report.function_lines(function, selection)))
        matching = "" if selection.is_everything else f"{len(functions)} of "
        _say(f"{matching}{_extent(result)}.")
        if unsure := sum(selection.may_include(f) and not selection.includes(f) for f in result.functions):
            _say(f"Cannot tell for {counted(unsure, 'other function')}; list without --tag to see why.")
    for gap in result.gaps:
        _warn(report.problem_line(incomplete(gap)))
    _finish(failed=bool(result.gaps))


def _is_worth_listing(top_level: Function, selection: Selection) -> bool:
    if not selection.is_everything:
        return selection.includes(top_level)
    return bool(top_level.open_questions) or any(x.basis is not Basis.POSSIBLE for x in top_level.evidence)


def _mention_fisher(result: Audit) -> None:
    if count := sum(file.is_from_fisher for file in result.files):
        _warn(f"Left alone: {counted(count, 'file')} of plugins that fisher installs.")


def _settings() -> Settings:
    try:
        return load_settings()
    except SettingsError as error:
        raise BadInput(str(error)) from error


def _audit(arguments: Sequence[str], settings: Settings) -> Audit:
    paths = _resolved(arguments)
    result = audit(paths, settings)
    for gap in result.context_gaps:
        place = f"{shown(gap.path)}:{gap.line}"
        _warn(printable(f"warning: {place} {gap.reason}; what it defines is not taken into account"))
    if not result.files and not result.gaps:
        _warn(printable(f"warning: no .fish files to examine in {', '.join(map(shown, paths))}"))
    return result


def _resolved(arguments: Sequence[str]) -> list[Path]:
    return [_existing(argument) for argument in arguments] or [_user_configuration()]


def _existing(argument: str) -> Path:
    path = os.path.expanduser(argument).rstrip("/") or argument
    if not os.path.lexists(path):
        raise BadInput(f"'{argument}' does not exist. Name a fish file or a folder of them.")
    # After a link, `..` cannot be worked out from the text of the path.
    return Path(os.path.realpath(path) if ".." in Path(path).parts else os.path.abspath(path))


def _user_configuration() -> Path:
    path = config_home() / "fish"
    if not os.path.isdir(path):
        raise BadInput(f"There is no fish configuration at {path}. Name a file or a folder.")
    return path


def _problems(result: Audit) -> list[Problem]:
    found = [problem for file in result.files for problem in problems_in(file)]
    return [*found, *map(incomplete, result.gaps)]


def _left_to_the_user(result: Audit) -> list[Problem]:
    return [problem for problem in _problems(result) if problem.fails() and not problem.fixable]


def _write(file: AuditedFile, text: str) -> bool:
    try:
        replace_text(file.path, file.text, text)
    except Unwritable as error:
        _warn(printable(f"{shown(file.path)}: skipped: {error}"))
        return False
    return True


def _extent(result: Audit) -> str:
    extent = f"{counted(len(result.functions), 'function')} in {counted(len(result.files), 'file')}"
    return f"{extent}, {len(result.gaps)} more not read" if result.gaps else extent


def _check_summary(result: Audit, failures: Sequence[Problem]) -> str:
    summary = f"Checked {_extent(result)}: {counted(len(failures), 'problem')}."
    fixable = sum(problem.fixable for problem in failures)
    return f"{summary} `cleanfw fish fix` can correct {fixable}." if fixable else summary


def _confirm(question: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        raise BadInput("No terminal to confirm on, so nothing was changed. Pass --yes to write.")
    return click.confirm(question, err=True)


def _say(text: str, *, err: bool = False) -> None:
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def _warn(text: str) -> None:
    _say(text, err=True)


def _finish(*, failed: bool) -> None:
    click.get_current_context().exit(1 if failed else 0)
