"""Finding and reading each kind of launcher."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Command, Fact, Gap, Host, IncompleteError
from cleanfw.kit import expanded
from cleanfw_adapters.general.launchers import formats, places
from cleanfw_adapters.general.launchers.places import expand, matching
from cleanfw_adapters.general.launchers.search import Search, Source, TooManyLaunchersError

_MAX_SETTINGS = 16 << 20
_HOOKS_PATH = re.compile(r'^\s*hookspath\s*=\s*"?([^"\n\r;#\0]+)', re.IGNORECASE | re.MULTILINE)
_FISH_PATHS = re.compile(r"^SETUVAR (?:--\w+ )*(?:fish_user_paths|PATH):(.*)", re.MULTILINE)
_NOT_IN_USE = re.compile(r"/(node_modules|site-packages|\.?Trash(-\d+)?(/\d+)?/files)/")


def launches(host: Host) -> Iterator[Fact]:
    search = Search(host)
    try:
        for read in (_commands, _start_up, _units, _desktop, _kernels, _git_hooks, _mcp_settings, _crontabs):
            read(search, host)
    except TooManyLaunchersError:
        yield Gap("/", "there are too many launchers to read; shorten PATH")
    except IncompleteError as error:
        yield Gap("/", f"the crontab cannot be read: {error}")
    yield from search.launches.values()


def _listed(variable: str, host: Host) -> list[Path]:
    return [path for part in host.environ.get(variable, "").split(":") for path in expanded(part, host)]


def _commands(search: Search, host: Host) -> None:
    for folder in (*_listed("PATH", host), *places.COMMANDS(host)):
        search.commands(Source(str(folder)))


def _start_up(search: Search, host: Host) -> None:
    shell = search.shell()
    for path in matching(places.START_UP, host):
        search.script(Source(path), None, shell.variables)
    for path in matching(places.FISH_VARIABLES, host):
        text = re.sub(r"\\x(1e|[2-7][0-9a-f])", lambda code: chr(int(code[1], 16)), search.text(path))
        text = _FISH_PATHS.sub(lambda found: f"PATH='{found[1]}'".replace("\x1e", ":"), text)
        search.calls((call for call in shell.script(text) if call.settings), Source(path), shell)


def _units(search: Search, host: Host) -> None:
    units: dict[str, dict[str, str]] = {}
    for pattern in ("*.service", "*.socket", "*.d/*.conf", "*.wants/*.service"):
        for path in matching(places.UNITS / pattern, host):
            if not os.path.realpath(path).startswith(("/usr/lib/", "/lib/")):
                name = Path(path).parent.stem if path.endswith(".conf") else Path(path).name
                if not (".wants/" in path and name in units):  # mostly a link to one that was read
                    units.setdefault(name, {})[path] = search.text(path)
    for files in units.values():
        shell = search.shell()
        for path, text in files.items():
            search.calls(formats.unit(text, shell, "\n".join(files.values())), Source(path), shell)


def _desktop(search: Search, host: Host) -> None:
    for path in matching(places.DESKTOP_ENTRIES, host):
        shell = search.shell()
        search.calls(formats.unit(search.text(path), shell), Source(path), shell)


def _crontabs(search: Search, host: Host) -> None:
    for path in matching(places.SYSTEM_CRONTABS, host):
        shell = search.shell()
        search.calls(formats.crontab(search.text(path), shell, names_user=True), Source(path), shell)
    # Mostly only cron may read its folder. The command fails for a user who has no crontab, or may have none.
    if (program := host.which("crontab")) and not (output := host.run(Command(("crontab", "-l")))).status:
        tables = {Source(str(program), label="crontab"): os.fsdecode(output.stdout)}
    else:
        tables = {Source(path): search.text(path) for path in matching(places.CRON_SPOOL / search.user, host)}
    for source, text in tables.items():
        shell = search.shell()
        search.calls(formats.crontab(text, shell), source, shell)


def _kernels(search: Search, host: Host) -> None:
    installed = [
        folder.parent / "share/jupyter" for folder in (*_listed("PATH", host), Path("/usr/local/bin"))
    ]
    for folder in dict.fromkeys((*places.JUPYTER(host), *_listed("JUPYTER_PATH", host), *installed)):
        for path in expand(folder / "kernels/*/kernel.json", host):
            shell = search.shell()
            search.calls(formats.kernel(search.text(path), shell), Source(path), shell)


def _git_hooks(search: Search, host: Host) -> None:
    def read(settings: str, top: Path | None, *folders: Path) -> None:
        named = [search.shell().expand(name.strip()) for name in _HOOKS_PATH.findall(search.text(settings))]
        project = str(top) if top else None
        for folder in (*folders, *((top or host.home) / name for name in named)):
            for hook in expand(folder / "*", host):
                if not hook.endswith(".sample") and os.access(hook, os.X_OK):
                    search.hook(Source(hook, project), project)

    for settings in matching(places.GIT_SETTINGS, host):
        read(settings, None)
    for marker in _found(".git", host):
        read(f"{marker}/config", marker.parent, marker / "hooks")
    for folder in _found("hooks", host):  # of bare repositories and submodules
        if folder.parent.name != ".git" and host.is_file(folder.with_name("HEAD")):
            top = next((above.parent for above in folder.parents if above.name == ".git"), folder.parent)
            read(str(folder.with_name("config")), top, folder)


def _mcp_settings(search: Search, host: Host) -> None:
    files = dict.fromkeys(matching(places.MCP_SETTINGS, host), "")
    for name, inner in places.PROJECT_MCP_SETTINGS.items():
        for path in _found(name, host):
            in_settings_folder = name == "mcp.json" and path.parent.name.startswith(".")
            files.setdefault(str(path / inner), str(path.parents[1] if in_settings_folder else path.parent))
    for file, project in files.items():
        shell = search.shell(project or None, workspaceFolder=project, CLAUDE_PROJECT_DIR=project)
        search.calls(formats.mcp_servers(search.text(file, _MAX_SETTINGS), shell, file), Source(file), shell)


def _found(name: str, host: Host) -> list[Path]:
    return [path for path in host.found(name) if not _NOT_IN_USE.search(str(path))]
