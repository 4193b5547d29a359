"""Installed toolchains and tools, and managers' settings. Nothing in them is ever offered."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cleanfw import Adapter, Fact, Host, Namespace
from cleanfw.kit import Expand, Place, env, every, home, installation, xdg

_POETRY = every(xdg("data", "pypoetry"), env("POETRY_HOME", Expand.TILDE))
# A default folder stays protected when a variable names another: a different shell may use it.
_INSTALLATIONS = {
    "rustup's toolchains; use: rustup toolchain uninstall": every(home(".rustup"), env("RUSTUP_HOME")),
    "pyenv's Pythons; use: pyenv uninstall": every(home(".pyenv"), env("PYENV_ROOT")),
    "nvm's Node.js versions; use: nvm uninstall": every(home(".nvm"), xdg("config", "nvm"), env("NVM_DIR")),
    "uv's tools; use: uv tool uninstall": every(xdg("data", "uv/tools"), env("UV_TOOL_DIR")),
    "uv's Pythons; use: uv python uninstall": every(xdg("data", "uv/python"), env("UV_PYTHON_INSTALL_DIR")),
    "pipx's tools; use: pipx uninstall": every(
        xdg("data", "pipx"), home(".local/pipx"), env("PIPX_HOME", Expand.TILDE)
    ),
    "Poetry's Pythons; use: poetry python remove": _POETRY / "python",
    "Poetry's own installation": _POETRY / "venv",
}


def _places(in_home: str = "", in_config: str = "", variables: str = "") -> Place:
    return every(
        *map(home, in_home.split()),
        *(xdg("config", name) for name in in_config.split()),
        *map(env, variables.split()),
    )


_RUNNING = "buildkit containers crun docker docker.pid libpod podman runc systemd .flatpak"
_SETTINGS = {
    "npm's settings and tokens": _places(".npmrc", "", "NPM_CONFIG_USERCONFIG npm_config_userconfig"),
    "pnpm's settings and tokens": _places("", "pnpm"),
    "Yarn's settings and tokens": _places(".yarnrc .yarnrc.yml"),
    "Bun's settings and tokens": _places(".bunfig.toml", ".bunfig.toml"),
    "pip's settings": _places(".pip/pip.conf", "pip"),
    "credentials for Python indexes": _places(".pypirc"),
    "uv's settings and credentials": every(_places("", "uv"), xdg("data", "uv/credentials")),
    "Poetry's settings and credentials": _places("", "pypoetry"),
    "PDM's settings and credentials": _places("", "pdm"),
    "conda's settings": _places(".condarc .mambarc .conda/.condarc", "conda", "CONDARC MAMBARC"),
    "Go's settings": _places("", "go/env", "GOENV"),
    "Maven's settings and credentials": _places(".m2/settings.xml .m2/settings-security.xml"),
    "Gradle's settings and credentials": _places(".gradle/gradle.properties"),
    "NuGet's settings and credentials": _places(".nuget/NuGet", "NuGet"),
    "Terraform's settings and credentials": _places(".terraformrc .terraform.d/credentials.tfrc.json"),
    "Docker's settings and credentials": _places(".docker", "docker"),
    "Podman's settings and credentials": _places("", "containers", "REGISTRY_AUTH_FILE"),
    "credentials for Git and other downloads": _places(".netrc .git-credentials", "git/credentials", "NETRC"),
    "systemd's user services": every(_places("", "systemd"), xdg("data", "systemd")),
    "the state of a running service": every(*(env("XDG_RUNTIME_DIR") / name for name in _RUNNING.split())),
}


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Protects installed toolchains and tools, and managers' settings and credentials",
        variables=every(*_INSTALLATIONS.values(), *_SETTINGS.values()).variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return every(*_INSTALLATIONS.values())(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    for detail, place in _INSTALLATIONS.items():
        if place.names(root, host):
            yield from installation(root, detail)
            return


def cleanfw_screen(host: Host) -> Iterator[Fact]:
    """Settings are often single files, which cannot be roots, and are too small to be worth listing."""
    for detail, place in _SETTINGS.items():
        for path in filter(host.stat, place(host)):
            # Dotfile managers put links in their place, and both ends are needed.
            ends = {os.path.realpath(path), os.path.join(os.path.realpath(path.parent), path.name)}
            for end in sorted(set(map(os.path.normpath, ends))):
                if not host.home.is_relative_to(end):
                    yield Namespace(end, detail)


def cleanfw_sample(home: Any) -> None:
    home.write(".pyenv/versions/3.12.0/bin/python")
    home.write(".npmrc", "fund=false\n")
