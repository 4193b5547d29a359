"""Poetry's cache: downloaded packages and index pages."""

import re

from cleanfw import Content, Host, Unproven
from cleanfw.kit import Cache, Expand, Files, Store, env, every, first, setting, xdg
from cleanfw_adapters.python._wheels import LAST_BUILD, compiled_here, responses

_SETTINGS = first(env("POETRY_CONFIG_DIR"), xdg("config", "pypoetry")) / "config.toml"
_FOLDER = r"(?P<entry>([0-9a-f]{2}/){3}[0-9a-f]{58})"
_FROM_GIT = ".created_from_git_dependency"
_SOURCES = (".zip", ".tar.gz", ".tar.bz2", ".tgz")
_REPOSITORY = r"repositories/[^/]+/(_http_?/)?"


def _mixed(file: str, host: Host) -> Unproven | None:
    """A folder stands for one download, so it holds one package."""
    names = (entry.name.lower() for entry in host.entries(file.rpartition("/")[0]))
    archives = (name for name in names if name.endswith((".whl", *_SOURCES)))
    if len({re.sub(r"-v?\d.*|[-_.]", "", name) for name in archives}) > 1:
        return Unproven(file, "lies among several packages, where Poetry keeps one", content=Content.CHANGED)
    return None


def _built_here(wheel: str, host: Host) -> Unproven | None:
    beside = [entry.name for entry in host.entries(wheel.rpartition("/")[0])]
    if _FROM_GIT in beside:
        return Unproven(wheel, f"built from a Git repository; {LAST_BUILD}")
    # A built wheel is put beside its source archive, unless that was a local file.
    is_built = any(name.endswith(_SOURCES) for name in beside) or "-linux_" in wheel.rpartition("/")[2]
    return compiled_here(wheel) if is_built else None


_ARTIFACTS = (
    Files(rf"{_FOLDER}/[^/]+-[^/]+\.whl", check=lambda *given: _built_here(*given) or _mixed(*given)),
    Files(rf"{_FOLDER}/([^/]+-[^/]+({'|'.join(_SOURCES)})|{_FROM_GIT})".replace(".", r"\."), check=_mixed),
)
_PAGES = (Files(rf"{_REPOSITORY}([0-9a-f]{{2}}/){{8}}[0-9a-f]{{64}}"), *responses(_REPOSITORY))

poetry = Cache(
    tool="Poetry",
    summary="Poetry's downloads",
    roots=every(
        xdg("cache", "pypoetry"),
        env("POETRY_CACHE_DIR", Expand.TILDE),
        setting(_SETTINGS, "toml", "cache-dir", expand=Expand.TILDE),
    ),
    stores=(
        Store("artifacts", "Poetry's cached packages", _ARTIFACTS),
        Store("cache", "Poetry's cached index pages", _PAGES),
    ),
    excludes=("virtualenvs",),
)
