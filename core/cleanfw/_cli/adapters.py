"""`adapters`: see and manage what is installed."""

import sys
from pathlib import Path

import click
from attrs import evolve

from cleanfw._cleaner import Cleaner
from cleanfw._cli import options, terminal
from cleanfw._config import Config, change_list, config_path
from cleanfw._model.errors import IncompleteError, InputError
from cleanfw._model.text import printable, replaced
from cleanfw._plugins.registry import AdapterInfo
from cleanfw._system.user import User
from cleanfw._views.layout import bold, dim, fit, quoted, tilde, wrapped

SCHEMA = 1
_COLOURS = {"active": "green", "untrusted": "yellow", "broken": "red"}
_NEXT_STEPS = {
    "untrusted": "its items stay manual-only until: cleanfw adapters trust {}",
    "broken": "nothing is removed until it is fixed, or: cleanfw adapters disable {}",
}
name_argument = click.argument("name", shell_complete=options.adapter_names)


@click.group(invoke_without_command=True)
@options.json_option
@click.pass_context
def adapters(ctx: click.Context, as_json: bool) -> None:
    """List, trust, disable, write and check adapters."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_, as_json=as_json)


def find(cleaner: Cleaner, name: str) -> AdapterInfo:
    """By its own name in any letter case, or by that of its distribution."""
    from difflib import get_close_matches

    infos = {info.name.lower(): info for info in cleaner.adapters()}
    typed = name.strip().lower()
    if found := infos.get(typed) or infos.get(typed.removeprefix("cleanfw-")):
        return found
    close = get_close_matches(typed, infos, n=1)
    hint = f"did you mean {close[0]!r}?" if close else "see: cleanfw adapters list"
    raise InputError(f"no adapter is named {name!r}; {hint}")


def _remarks(info: AdapterInfo) -> list[str]:
    return [
        printable(text) for text in (info.problem, _NEXT_STEPS.get(info.state, "").format(info.name)) if text
    ]


@adapters.command("list")
@options.json_option
def list_(as_json: bool) -> None:
    """List the adapters and their state."""
    infos = options.open_loaded_cleaner().adapters()
    if as_json:
        terminal.say_json({"schema": SCHEMA, "adapters": [info.to_json() for info in infos]})
        return
    columns, names = terminal.width(), max((len(info.name) for info in infos), default=4)
    lines = [bold(f"{'NAME':<{names}} {'STATE':<11} FROM")]
    for info in infos:
        state = click.style(f"{info.state:<11}", fg=_COLOURS.get(info.state))
        origin = f"{info.distribution} {info.version}" + "".join(
            f" [{hazard}]" for hazard in sorted(info.hazards)
        )
        lines.append(
            f"{printable(info.name):<{names}} {state} {fit(printable(origin), columns - names - 13)}"
        )
        lines += [dim(line) for remark in _remarks(info) for line in wrapped(remark, columns, "  ")]
    terminal.say(lines)


@adapters.command()
@name_argument
@options.json_option
def show(name: str, as_json: bool) -> None:
    """Show an adapter's roots, evidence and commands."""
    cleaner = options.open_loaded_cleaner()
    info = find(cleaner, name)
    adapter = info.adapter
    try:
        with terminal.stray_output_to_stderr():
            roots, no_roots = cleaner.roots(info.name) if adapter else [], "none found here"
    except IncompleteError as error:
        roots, no_roots, info = [], "unknown", evolve(info, problem=str(error))
    commands = adapter.commands if adapter else {}
    lists = {
        "markers": list(adapter.markers) if adapter else [],
        "names": [glob for rule in adapter.name_rules for glob in rule.globs] if adapter else [],
        "evidence": [str(proof) for proof in adapter.proofs] if adapter else [],
    }
    if as_json:
        runs = [{"command": command, "hazards": sorted(map(str, tags))} for command, tags in commands.items()]
        found = [replaced(str(root)) for root in roots]
        terminal.say_json({"schema": SCHEMA, **info.to_json(), "roots": found, **lists, "commands": runs})
        return
    names = lists["names"]
    fields = {
        "From": [f"{info.distribution} {info.version}"],
        "State": [info.state, *_remarks(info)],
        "Roots": [tilde(root, cleaner.home) for root in roots] or [no_roots],
        "Markers": [" ".join(lists["markers"])],
        "Names": [" ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")],
        "Evidence": [", ".join(lists["evidence"]) or "none, so it never recommends"],
        "Commands": [command + "".join(f" [{tag}]" for tag in tags) for command, tags in commands.items()]
        or ["none"],
    }
    lines = [
        bold(printable(info.name)),
        *(wrapped(printable(adapter.summary), terminal.width()) if adapter else ()),
    ]
    for label, values in list(fields.items())[: None if adapter else 2]:
        for position, value in enumerate(filter(None, values)):
            lines += wrapped(printable(value), terminal.width(), f"  {'' if position else label:<9} ")
    terminal.say(lines)


def _change(name: str, key: str, *, listed: bool) -> AdapterInfo:
    """Put an adapter on a list in the settings, or take it off."""
    info, user = find(options.open_loaded_cleaner(), name), User.of()
    change_list(user, key, add=[info.name] if listed else [], remove=[] if listed else [info.name])
    if not listed and info.name in Config.load().to_json()[key]:
        raise InputError(f"{info.name} is under {key} in your own {config_path(user)}; take it out there")
    return info


@adapters.command()
@name_argument
@click.option("--revoke", is_flag=True, help="Stop trusting it.")
def trust(name: str, revoke: bool) -> None:
    """Let a third-party adapter recommend items."""
    info = find(options.open_loaded_cleaner(), name)
    if info.distribution == "cleanfw":
        terminal.say(f"{info.name} ships with cleanfw and is always trusted; it can only be disabled.")
        return
    _change(name, "trusted-adapters", listed=not revoke)
    effect = (
        "is no longer trusted: its items are manual-only"
        if revoke
        else "is trusted: clean now deletes what it proves"
    )
    terminal.say(f"{printable(info.name)} {effect}.")


@adapters.command()
@name_argument
def enable(name: str) -> None:
    """Use a disabled adapter again."""
    terminal.say(f"{printable(_change(name, 'disabled-adapters', listed=False).name)} is enabled.")


@adapters.command()
@name_argument
def disable(name: str) -> None:
    """Stop using an adapter, and what it protects."""
    info = _change(name, "disabled-adapters", listed=True)
    terminal.say(
        f"{printable(info.name)} is disabled. To undo that: cleanfw adapters enable {printable(info.name)}"
    )


@adapters.command()
@click.argument("name")
def new(name: str) -> None:
    """Start an adapter package in ./cleanfw-NAME."""
    from cleanfw._cli.scaffold import adapter_name, write_package

    name = adapter_name(name)
    if any(info.name == name for info in options.open_loaded_cleaner().adapters()):
        raise InputError(f"an adapter named {name!r} is installed already; choose another name")
    folder, module = write_package(name)
    python = quoted(sys.executable, Path.home())
    terminal.say(
        [
            f"Wrote ./{folder}, with the adapter in {module}. Next:",
            f"  {python} -m pip install -e './{folder}[dev]'",
            f"  {python} -m pytest {folder}",
            f"  cleanfw adapters check {name}",
            f"  cleanfw adapters trust {name}",
        ]
    )


@adapters.command()
@name_argument
@click.option(
    "--sample",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Check on a copy of this folder, which is laid out like a home.",
)
@options.json_option
def check(name: str, sample: Path | None, as_json: bool) -> int:
    """Test an adapter in a throwaway home."""
    from cleanfw._cli.conformance import check_in_new_home, lines_of

    cleaner = options.open_loaded_cleaner()
    info = find(cleaner, name)
    checks = check_in_new_home(info.name, cleaner, sample)
    passed = all(one.ok for one in checks)
    if as_json:
        results = [one.to_json() for one in checks]
        terminal.say_json({"schema": SCHEMA, "name": info.name, "ok": passed, "checks": results})
    else:
        terminal.say(lines_of(info.name, checks))
    return 0 if passed else 1
