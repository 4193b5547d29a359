"""Where launchers are kept. A `*` stands for any name."""

from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from cleanfw import Host, IncompleteError
from cleanfw.kit import Place, env, every, home, xdg


def _below(place: Place, names: str) -> Place:
    return every(*(place / name for name in names.split()))


_HOME, _CONFIG, _DATA = home(""), xdg("config", ""), xdg("data", "")
_ZSH = ".zshenv .zprofile .zshrc .zlogin"

# These count even where PATH is short, as it is under cron.
COMMANDS = every(
    _below(_HOME, ".local/bin bin .bin .cargo/bin go/bin /usr/local/bin /usr/local/sbin"),
    _below(_HOME, ".shortcuts .shortcuts/tasks .termux/boot .termux/tasker"),
)
START_UP = every(
    _below(_HOME, ".profile .bash_profile .bash_login .bashrc .bash_aliases .bash_functions .bash_logout"),
    _below(_HOME, f"{_ZSH} .bashrc.d/* .zshrc.d/* .zfunc/* .zsh/*.zsh .oh-my-zsh/custom/*.zsh"),
    _below(_HOME, ".aliases .functions .exports .path"),
    _below(_HOME, ".kshrc .mkshrc .cshrc .tcshrc .login .xprofile .xinitrc .xsession .xsessionrc"),
    _below(every(env("ZDOTDIR"), _CONFIG / "zsh"), _ZSH),
    _below(_CONFIG, "fish/config.fish fish/conf.d/*.fish fish/functions/*.fish nushell/*.nu"),
    _below(_CONFIG, "environment.d/*.conf"),
    _below(_HOME, "/etc/ld.so.conf.d/*.conf"),
    env("PREFIX") / "var/service/*/run",
)
FISH_VARIABLES = _CONFIG / "fish/fish_variables"
UNITS = every(
    _below(_CONFIG, "systemd/user systemd/user.control"),
    _DATA / "systemd/user",
    _below(_HOME, "/etc/systemd/user /etc/systemd/system /usr/local/lib/systemd/system"),
)
SYSTEM_CRONTABS = _below(_HOME, "/etc/crontab /etc/cron.d/*")
CRON_SPOOL = every(
    _below(_HOME, "/var/spool/cron/crontabs /var/spool/cron"), env("PREFIX") / "var/spool/cron"
)
DESKTOP_ENTRIES = every(
    _below(_DATA, "applications/*.desktop applications/*/*.desktop dbus-1/services/*.service"),
    _CONFIG / "autostart/*.desktop",
    _below(_HOME, "Desktop/*.desktop /usr/local/share/applications/*.desktop"),
)
JUPYTER = every(_DATA / "jupyter", env("JUPYTER_DATA_DIR"), home(".ipython"))
GIT_SETTINGS = every(home(".gitconfig"), _CONFIG / "git/config", env("GIT_CONFIG_GLOBAL"))
MCP_SETTINGS = every(
    _below(_HOME, ".claude.json .mcp.json .cursor/mcp.json .codeium/windsurf/mcp_config.json"),
    _below(_HOME, ".codex/config.toml .gemini/settings.json .continue/config.yaml .continue/config.json"),
    _below(_HOME, ".copilot/mcp-config.json .kiro/settings/mcp.json .vscode-server/data/*/mcp.json"),
    _below(_CONFIG, "Claude/claude_desktop_config.json zed/settings.json goose/config.yaml"),
    _below(
        _CONFIG, "opencode/opencode.json* */User/mcp.json */User/settings.json */User/profiles/*/mcp.json"
    ),
    _CONFIG / "*/User/globalStorage/*/settings/*mcp_settings.json",
    env("CLAUDE_CONFIG_DIR") / ".claude.json",
    env("CODEX_HOME") / "config.toml",
)
PROJECT_MCP_SETTINGS = {
    # The name that the walk looks for, and the file in it if it is a folder.
    **dict.fromkeys((".mcp.json", "mcp.json", "opencode.json", "opencode.jsonc"), ""),
    **dict.fromkeys((".gemini", ".vscode", ".zed"), "settings.json"),
    ".codex": "config.toml",
}
VARIABLES = every(COMMANDS, START_UP, UNITS, JUPYTER, GIT_SETTINGS, MCP_SETTINGS).variables


def matching(place: Place, host: Host) -> Iterator[str]:
    for pattern in place(host):
        yield from expand(pattern, host)


def expand(pattern: Path, host: Host) -> Iterator[str]:
    # The home's own name is no pattern, whatever it holds.
    fixed = len(host.home.parts) if pattern.is_relative_to(host.home) else 0
    wild = next((n for n, part in enumerate(pattern.parts) if n >= fixed and "*" in part), None)
    if wild is None:
        yield from [str(pattern)] if host.stat(pattern) else []
        return
    with suppress(IncompleteError):
        for entry in host.entries(Path(*pattern.parts[:wild])):
            if fnmatchcase(entry.name, pattern.parts[wild]) and "*" not in entry.name:
                yield from expand(Path(entry.path, *pattern.parts[wild + 1 :]), host)
