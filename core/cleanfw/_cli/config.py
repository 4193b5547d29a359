"""`config`: show and change the settings."""

import os
from collections.abc import Sequence

import click
import tomli_w

from cleanfw._cli import options, terminal
from cleanfw._config import (
    TEMPLATE,
    Config,
    change_list,
    config_path,
    keep_rule,
    managed_path,
    write_settings,
)
from cleanfw._model.errors import InputError
from cleanfw._model.text import printable, replaced
from cleanfw._system.user import User
from cleanfw._views.layout import dim


@click.group(invoke_without_command=True)
@options.json_option
@click.pass_context
def config(ctx: click.Context, as_json: bool) -> None:
    """Show or change the settings."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(show, as_json=as_json)


@config.command()
@options.json_option
def show(as_json: bool) -> None:
    """Print the settings in force."""
    user, settings = User.of(), Config.load().to_json()
    paths = config_path(user), managed_path(user)
    if as_json:
        terminal.say_json({**settings, "files": [replaced(path) for path in paths]})
        return
    terminal.say(dim(f"# {printable(path)}{'' if os.path.exists(path) else ' (absent)'}") for path in paths)
    terminal.say(map(printable, tomli_w.dumps(settings).rstrip().split("\n")))


@config.command()
def init() -> None:
    """Write a config.toml that explains each setting."""
    user = User.of()
    path = config_path(user)
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and was left as it is; edit it, or see: cleanfw config show")
    write_settings(user, path, TEMPLATE)
    terminal.say(f"Wrote {printable(path)}")


@config.command()
@click.argument("paths", nargs=-1, required=True, type=options.ANY_PATH, metavar="PATH...")
@click.option("--remove", is_flag=True, help="Take the rules off the list instead.")
def keep(paths: Sequence[str], remove: bool) -> None:
    """Add paths or globs to the keep list."""
    cleaner, user = options.open_cleaner(), User.of()
    for path in paths:
        if not remove:
            terminal.say(f"Keeping {printable(cleaner.keep(path))}")
            continue
        rules = {path, keep_rule(user, path)} & set(cleaner.config.keep)
        if not rules:
            raise InputError(f"{path} is not on the keep list; see: cleanfw config show")
        change_list(user, "keep", remove=rules)
        if rules & set(Config.load().keep):
            raise InputError(f"{path} is kept by your own {config_path(user)}; take it out there")
        terminal.say(f"No longer keeping {printable(min(rules))}")
