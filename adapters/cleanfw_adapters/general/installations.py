"""Installed toolchains and tools. Nothing in them is ever offered, whichever adapter recognises it."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Confidence,
    Contradiction,
    Fact,
    Host,
    Namespace,
    Provenance,
    Recovery,
)
from cleanfw_adapters.python.pip.settings import variable_folders
from cleanfw_adapters.python.poetry import environment_folders


def cleanfw_adapter() -> Adapter:
    return Adapter(api_version=1, summary="Protects what rustup, pyenv, nvm, uv, pipx and Poetry installed")


def cleanfw_roots(host: Host) -> list[Path]:
    return [folder for folders in _installations(host).values() for folder in folders]


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    for detail, folders in _installations(host).items():
        if any(folder.resolve() == root for folder in folders if folder.is_dir()):
            yield Namespace(root, detail)
            yield installed(root, detail)
            yield Contradiction(root, detail)
            return


def installed(path: Path, detail: str) -> Claim:
    """One item, so that the thousands of markers in it are neither inspected nor listed.

    The claim is only observed, so the namespace around it blocks it.
    """
    return Claim(
        path,
        detail,
        category=Category.ENVIRONMENT,
        identity=path.name,
        recovery=Recovery.NONE,
        owns_contents=True,
        provenance=Provenance.FILESYSTEM_METADATA,
        confidence=Confidence.OBSERVED,
    )


def _installations(host: Host) -> dict[str, list[Path]]:
    """A default folder stays protected when a variable names another: a different shell may use it."""
    home, data = host.home, host.xdg("data")
    poetry_homes = [data / "pypoetry", *variable_folders(host, "POETRY_HOME")]
    return {
        "rustup's toolchains; use: rustup toolchain uninstall": [
            home / ".rustup",
            *variable_folders(host, "RUSTUP_HOME"),
        ],
        "pyenv's Pythons; use: pyenv uninstall": [home / ".pyenv", *variable_folders(host, "PYENV_ROOT")],
        "nvm's Node.js versions; use: nvm uninstall": [
            home / ".nvm",
            host.xdg("config") / "nvm",
            *variable_folders(host, "NVM_DIR"),
        ],
        "uv's tools; use: uv tool uninstall": [data / "uv/tools", *variable_folders(host, "UV_TOOL_DIR")],
        "uv's Pythons; use: uv python uninstall": [
            data / "uv/python",
            *variable_folders(host, "UV_PYTHON_INSTALL_DIR"),
        ],
        "pipx's tools; use: pipx uninstall": [
            data / "pipx",
            home / ".local/pipx",
            *variable_folders(host, "PIPX_HOME"),
        ],
        "Poetry's environments; use: poetry env remove": environment_folders(host),
        "Poetry's Pythons; use: poetry python remove": [folder / "python" for folder in poetry_homes],
        "Poetry's own installation": [folder / "venv" for folder in poetry_homes],
    }
