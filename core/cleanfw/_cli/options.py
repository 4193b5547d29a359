"""What several commands share: their options, and the library object behind them."""

import os
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar

import click

from cleanfw._cleaner import Cleaner
from cleanfw._cli.free_goal import Goal
from cleanfw._cli.terminal import stray_output_to_stderr, warn
from cleanfw._model.errors import InputError
from cleanfw._model.units import parse_duration
from cleanfw._system.user import User
from cleanfw._views.query import Query

F = TypeVar("F", bound=Callable[..., Any])
ANY_PATH = click.Path(readable=False)  # for completion; the library says what is wrong with a path


def open_cleaner() -> Cleaner:
    # More workers than cores cost nothing on a warm cache, and keep a cold disk busy.
    wanted = os.environ.get("CLEANFW_WORKERS", "").strip() or str(min(max(2 * (os.cpu_count() or 1), 8), 16))
    if not (wanted.isdecimal() and len(wanted) < 4 and 1 <= int(wanted) <= 256):
        raise InputError(f"CLEANFW_WORKERS is {wanted!r}; set it to a number from 1 to 256, or unset it")
    return Cleaner(workers=int(wanted))


def open_loaded_cleaner(exclude: Sequence[str] = ()) -> Cleaner:
    cleaner = open_cleaner()
    cleaner.config = cleaner.config.extend(exclude=exclude)
    with stray_output_to_stderr():
        cleaner.adapters()
    return cleaner


class _Parsed(click.ParamType):  # type: ignore[type-arg]  # generic only in recent releases
    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> object:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except InputError as error:
            self.fail(str(error), param, ctx)


def _goal(typed: str) -> Goal:
    goal = Goal.parse(typed)
    warn(goal.doubts(typed))
    return goal


def _excluded(typed: str) -> str:
    """Absolute, since a relative path in the settings would start at the home."""
    if not typed.strip():
        raise InputError("it is empty; name a folder")
    path = os.path.realpath(typed if os.path.lexists(typed) else User.of().expand(typed))
    return path + "/" * path[-1].isspace()  # the settings drop a space at the end


class _ExcludedPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return _Parsed("path", _excluded).convert(value, param, ctx)


DURATION = _Parsed("duration", parse_duration)


def adapter_names(_ctx: click.Context, _param: click.Parameter, typed: str) -> list[str]:
    """For shell completion."""
    try:
        return [info.name for info in open_loaded_cleaner().adapters() if info.name.startswith(typed)]
    except InputError:
        return []


def _split(_ctx: click.Context, _param: click.Parameter, values: Sequence[str]) -> tuple[str, ...]:
    names = tuple(name.strip().lower() for value in values for name in value.split(",") if name.strip())
    if values and not names:  # an unset shell variable must not widen a selection to everything
        raise click.BadParameter("it is empty; name an adapter")
    return names


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")
network_option = click.option(
    "--allow-network", is_flag=True, help="Ask your package registries, to prove more."
)
exclude_option = click.option(
    "--exclude", multiple=True, type=_ExcludedPath(), help="Do not look into this folder. May be repeated."
)
free_option = click.option(
    "--free", type=_Parsed("size", _goal), help="Stop once the disk has this much free: 20G or 20%."
)
paths_argument = click.argument("paths", nargs=-1, type=ANY_PATH, metavar="[PATH]...")


def filter_options(command: F) -> F:
    for name, text in (
        ("--skip", "Leave out this adapter's items."),
        ("--only", "Only this adapter's items."),
    ):
        command = click.option(
            name, multiple=True, metavar="ADAPTER", callback=_split, shell_complete=adapter_names, help=text
        )(command)
    return click.option("--older-than", type=DURATION, help="Only what is unused for this long, like 30d.")(
        command
    )


def query_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The paths, the filters, `--exclude` and `--allow-network`. The command gets them as `query`."""

    @wraps(command)
    def with_query(paths: Sequence[str], **given: Any) -> Any:
        names = ("older_than", "only", "skip", "exclude", "allow_network")
        asked = {name: value for name in names if (value := given.pop(name)) is not None}
        return command(query=Query(paths=paths or None, **asked), **given)

    return paths_argument(filter_options(exclude_option(network_option(with_query))))
