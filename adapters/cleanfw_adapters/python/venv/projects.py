"""Which project an environment serves."""

import base64
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Host, IncompleteError
from cleanfw.kit import Expand, env, every, repository, setting, xdg

MANIFESTS = (
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "Pipfile",
    "hatch.toml",
    "tox.ini",
    "tox.toml",
    "noxfile.py",
)
HASHED_BY = ("pyproject.toml", "hatch.toml")
"""Poetry and Hatch name an environment after the hash of the folder that holds one of these."""
MAX_FOLDERS = 200

_POETRY_SETTINGS = every(xdg("config", "pypoetry"), env("POETRY_CONFIG_DIR", Expand.TILDE)) / "config.toml"
_HATCH_SETTINGS = every(xdg("config", "hatch/config.toml"), env("HATCH_CONFIG"))
POETRY_CACHED = (
    every(
        xdg("cache", "pypoetry"),
        env("POETRY_CACHE_DIR", Expand.TILDE),
        setting(_POETRY_SETTINGS, "toml", "cache-dir", expand=Expand.TILDE),
    )
    / "virtualenvs"
)
STORES = every(
    POETRY_CACHED,
    env("POETRY_VIRTUALENVS_PATH", Expand.TILDE),
    setting(_POETRY_SETTINGS, "toml", "virtualenvs", "path", expand=Expand.TILDE),
    every(xdg("data", "hatch"), env("HATCH_DATA_DIR"), setting(_HATCH_SETTINGS, "toml", "dirs", "data"))
    / "env/virtual",
    setting(_HATCH_SETTINGS, "toml", "dirs", "env", "virtual", expand=Expand.TILDE | Expand.VARIABLES),
)
"""The folders in which Poetry and Hatch keep environments."""


def stored_environments(store: str, host: Host) -> Iterator[str]:
    """Poetry's are `<name>-<hash>-py3.N`, and Hatch's `<name>/<hash>/<environment>`."""

    def enters(entry: os.DirEntry[str]) -> bool:
        return entry.path.count("/", len(store)) < 3 and not host.is_file(f"{entry.path}/pyvenv.cfg")

    for entry in host.walk(store, enters):
        is_environment = entry.is_dir(follow_symlinks=False) and host.is_file(f"{entry.path}/pyvenv.cfg")
        if is_environment and _hash_in(entry.path, store):
            yield entry.path


def is_stored(environment: str, host: Host) -> bool:
    return any(_hash_in(environment, os.path.realpath(store)) for store in STORES(host))


def _hash_in(environment: str, store: str) -> str:
    if not environment.startswith(f"{store}/"):
        return ""
    match environment[len(store) + 1 :].split("/"):
        case [name] if (stem := name.rpartition("-py")[0])[-9:-8] == "-":
            return stem[-8:]
        case [_, digest, _] if len(digest) == 8:
            return digest
    return ""


def find_project(environment: str, sources: list[str], host: Host) -> str | None:
    """The project's folder, if it still exists. `sources` are where its packages came from."""
    parent, name = os.path.split(environment)
    mapped = os.fsdecode(host.head(f"{environment}/.project", 4096)).strip()
    if name != ".venv" and os.path.isabs(mapped) and host.is_file(f"{mapped}/Pipfile"):
        return os.path.realpath(mapped)
    digests = {name.rpartition("-py")[0][-8:], os.path.basename(parent)}
    if any(len(digest) == 8 for digest in digests):
        for folder in (*sources, *(str(path.parent) for one in HASHED_BY for path in host.found(one))):
            digest = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(folder)).digest()).decode()[:8]
            if digest in digests and any(host.is_file(f"{folder}/{one}") for one in HASHED_BY):
                return folder
    # tox, nox, direnv and others gather a project's environments in a hidden folder.
    is_gathered = Path(parent).name.startswith(".") and Path(parent).parent != host.home
    folders = [parent, os.path.dirname(parent)] if is_gathered else [parent]
    return next((folder for folder in folders if any(_declarations(folder, host, deep=False))), None)


def tracked_declarations(project: str, host: Host) -> list[str]:
    """The manifests and requirements files that Git tracks. If it tracks none, or cannot say, all of them."""
    files = list(_declarations(project, host, deep=True))
    try:
        with repository(project) as repo:
            tracked = [file for file in files if os.path.relpath(file, repo.workdir) in repo.index]
    except IncompleteError:
        tracked = []
    return tracked or files


def _declarations(project: str, host: Host, *, deep: bool) -> Iterator[str]:
    entries = host.entries(project)
    names = {entry.name for entry in entries if entry.is_file()}
    yield from (f"{project}/{name}" for name in MANIFESTS if name in names)
    yield from (f"{project}/{name}" for name in sorted(names) if _is_list(name) or is_pylock(name))
    folders = [one for one in entries if one.is_dir(follow_symlinks=False) and not one.name.startswith(".")]
    for folder in sorted(folders, key=lambda one: "req" not in one.name)[:MAX_FOLDERS]:
        holds_lists = folder.name.startswith(("requirements", "reqs"))
        if (deep or holds_lists) and os.access(folder.path, os.R_OK | os.X_OK):
            for entry in host.entries(folder.path):
                if entry.is_file() and _is_list(f"requirements-{entry.name}" if holds_lists else entry.name):
                    yield entry.path


def _is_list(name: str) -> bool:
    return "requirements" in name.lower() and name.endswith((".txt", ".in", ".lock", ".pip"))


def is_pylock(name: str) -> bool:
    return name.startswith("pylock.") and name.endswith(".toml")
