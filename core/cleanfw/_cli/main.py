"""The `cleanfw` command. A subcommand's module, a plugin's too, is imported only when it is called."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from io import StringIO
from typing import TYPE_CHECKING, NoReturn

import click

from cleanfw._model.errors import CancelledError, CleanfwError, InputError
from cleanfw._model.text import printable

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

PLUGIN_COMMANDS = "cleanfw.commands"

# Name: (module, summary). The summaries stand here so that `--help` imports none of the modules.
_COMMANDS = {
    "scan": ("scan", "Report what fills your home, and what is safe to remove"),
    "explain": ("scan", "Show the verdict and the evidence for one path"),
    "clean": ("clean", "Scan, confirm, and delete what is recommended"),
    "plan": ("clean", "Write what clean would delete to an editable file"),
    "apply": ("clean", "Prove a plan's items again and delete them"),
    "remove": ("remove", "Move named findings to the trash"),
    "review": ("review", "Look through the findings on a full screen, and choose"),
    "history": ("history", "Show what each run removed, and how to get it back"),
    "undo": ("history", "Restore what a run put in the trash"),
    "restore": ("restore", "Rebuild what was deleted from a project"),
    "adapters": ("adapters", "List, trust, disable, write and check adapters"),
    "config": ("config", "Show or change the settings"),
    "schedule": ("schedule", "Clean on a timer, with no one present"),
    "completion": ("completion", "Print the completion script for bash, zsh or fish"),
}


def _plugin_commands() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    with suppress(Exception):  # damaged metadata is reported when adapters are loaded
        return {
            point.name: point for point in entry_points(group=PLUGIN_COMMANDS) if point.name not in _COMMANDS
        }
    return {}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS, *sorted(_plugin_commands())]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            module, summary = _COMMANDS[cmd_name]
            command: click.Command = getattr(import_module(f"cleanfw._cli.{module}"), cmd_name)
            command.short_help = summary
            return command
        if (point := _plugin_commands().get(cmd_name)) is None:
            return None
        try:
            command = point.load()
            if not isinstance(command, click.Command):
                raise TypeError(f"{point.value} is not a click command")
        except (Exception, SystemExit) as error:
            if ctx.resilient_parsing:
                return None
            raise InputError(
                f"the {cmd_name} command cannot be loaded ({error}); reinstall its plugin"
            ) from None
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if not ctx.resilient_parsing and name not in _COMMANDS and name not in _plugin_commands():
            from difflib import get_close_matches

            close = get_close_matches(name.lower(), self.list_commands(ctx), n=1)
            hint = f" Did you mean '{close[0]}'?" if close else ""
            hint = f" To scan it: cleanfw scan {name}" if os.path.exists(name) else hint
            ctx.fail(f"No such command '{name}'.{hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])
        if plugins := sorted(_plugin_commands()):
            with formatter.section("Commands from plugins"):
                formatter.write_text(", ".join(map(printable, plugins)))


def _show_version(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked and not ctx.resilient_parsing:
        from cleanfw import __version__
        from cleanfw._disk.walk import IN_USE

        click.echo(f"cleanfw {__version__}\nwalker: {IN_USE}")
        ctx.exit()


@click.group(
    cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and exit.",
)
@click.option("--json", "as_json", is_flag=True, hidden=True)
@click.pass_context
def cli(ctx: click.Context, as_json: bool) -> None:
    """Free disk space without losing anything.

    cleanfw recommends an item only when the program that made it proves it disposable, and proves it
    again before deleting. On its own it scans, and changes nothing.
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(import_module("cleanfw._cli.scan").scan, as_json=as_json)
    elif as_json:
        ctx.fail(f"--json goes after the command: cleanfw {ctx.invoked_subcommand} --json")


def main() -> NoReturn:
    if os.geteuid() == 0 and "SUDO_UID" in os.environ:
        sys.dont_write_bytecode = True  # we may be installed in the user's home
    # A closed standard stream's number would go to the next file or pipe that we open.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError):
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = _run()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # so that Python does not try again, and complain, as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # spares a last collection of everything that the scan made
    sys.exit(status)


def _run() -> int:
    try:
        status = cli.main(prog_name="cleanfw", standalone_mode=False)
        return status if isinstance(status, int) else 0
    except click.ClickException as error:
        shown = StringIO()
        error.show(shown)
        with suppress(OSError):
            click.echo("\n".join(map(printable, shown.getvalue().split("\n"))), err=True, nl=False)
        return error.exit_code
    except (click.Abort, CancelledError, KeyboardInterrupt):
        return _fail("interrupted", 130)
    except CleanfwError as error:
        return _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except MemoryError:
        return _fail("ran out of memory; free some, or name a smaller folder and try again", 1)
    except OSError as error:
        return _fail(f"{error.filename or 'cannot go on'}: {error.strerror}", 1)


def _fail(message: str, status: int) -> int:
    with suppress(OSError):
        click.echo(f"cleanfw: {printable(message)}", err=True)
    return status
