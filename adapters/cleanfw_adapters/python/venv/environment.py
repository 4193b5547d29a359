"""Judging one environment."""

import os
import shlex
from collections.abc import Iterator

from cleanfw import (
    Category,
    Claim,
    Disposable,
    Fact,
    Host,
    IncompleteError,
    Lock,
    Proof,
    Provenance,
    Recovery,
    Unproven,
)
from cleanfw_adapters.python.venv import scaffold
from cleanfw_adapters.python.venv.contents import account
from cleanfw_adapters.python.venv.packages import Package, installed_packages, library_folders
from cleanfw_adapters.python.venv.wording import naming

_MANAGERS = ("uv", "poetry")
_USUAL_NAME = ".venv"
_PROJECT_NAMES = (".git", ".hg", ".svn", "pyproject.toml", "setup.py", "setup.cfg")


def inspect(environment: str, host: Host) -> Iterator[Fact]:
    if not host.is_file(f"{environment}/{scaffold.CONFIG}"):
        return
    try:
        libraries = library_folders(environment, host)
        neighbour = _neighbour(environment, host)
    except IncompleteError:
        return  # the walk reports what it cannot read
    if neighbour:
        # `python -m venv .` in a project. Picking the environment by hand must not take the project along.
        for library in libraries:
            yield _claim(library, "")
            yield Unproven(library, f"its environment shares a folder with other files, such as {neighbour}")
        return
    project = os.path.dirname(environment)
    managers = [name for name in _MANAGERS if host.is_file(f"{project}/{name}.lock")]
    try:
        manager, obstacle = _judge(environment, libraries, managers, host)
    except (IncompleteError, OSError) as error:
        manager, obstacle = "", str(error)
    yield _claim(environment, manager)
    if obstacle:
        yield Unproven(environment, obstacle, provenance=Provenance.MANAGER_METADATA)
    else:
        yield Disposable(
            environment,
            f"matches {manager}.lock",
            proof=Proof.PRODUCER_METADATA,
            provenance=Provenance.MANAGER_METADATA,
            lockfile=f"{project}/{manager}.lock",
        )


def _neighbour(environment: str, host: Host) -> str:
    """An entry which shows that the folder is more than an environment."""
    if environment == str(host.home):
        return "the whole home"
    others = [entry.name for entry in host.entries(environment) if entry.name not in scaffold.TOP_NAMES]
    if project_files := [name for name in others if name in _PROJECT_NAMES]:
        return project_files[0]
    # In a folder that is named for an environment, a stray file is the environment's.
    name = os.path.basename(environment).lower()
    is_named_so = name.startswith(_USUAL_NAME) or name in ("venv", "env", ".env")
    return others[0] if others and not is_named_so else ""


def _claim(path: str, manager: str) -> Claim:
    name = os.path.basename(path)
    quoted = shlex.quote(name)
    restore = {
        "uv": "uv sync" if name == _USUAL_NAME else f"UV_PROJECT_ENVIRONMENT={quoted} uv sync",
        "poetry": "poetry install"
        if name == _USUAL_NAME
        else f"python3 -m venv {quoted} && . {quoted}/bin/activate && poetry install",
    }
    return Claim(
        path,
        "a Python environment",
        category=Category.ENVIRONMENT,
        identity=name,
        restore=restore.get(manager, "create it and install its packages again"),
        recovery=Recovery.DOWNLOAD,
        locks=(Lock(f"{path}/.lock"),),
    )


def _judge(environment: str, libraries: list[str], managers: list[str], host: Host) -> tuple[str, str]:
    """The manager whose lockfile fits, and what stands in the way."""
    project = os.path.dirname(environment)
    if not managers:
        return "", "no uv.lock or poetry.lock beside it says how to rebuild it"
    if not host.is_file(f"{project}/pyproject.toml"):
        return "", f"{managers[0]}.lock has no pyproject.toml beside it"
    creation = scaffold.read_creation(environment, host)
    if not (creation.is_valid and libraries):
        return "", "is not laid out as a Python environment for Linux"
    if creation.sees_system_packages:
        return "", "was made to see the system's packages, which no lockfile records"
    from cleanfw_adapters.python.venv.lockfiles import disagreement, read_lockfile

    packages = installed_packages(libraries, host)
    chosen = scaffold.without_seeds(packages, creation)
    if not chosen and os.path.basename(environment) != _USUAL_NAME:
        return "", f"holds none of the packages in {managers[0]}.lock"
    obstacles = []
    for manager in managers:
        lock = read_lockfile(f"{project}/{manager}.lock", manager, host)
        obstacles.append(disagreement(chosen, lock, manager, environment, host))
        if not obstacles[-1]:
            return manager, _difference(environment, creation, packages, chosen, host)
    return managers[0], obstacles[0]


def _difference(
    environment: str, creation: scaffold.Creation, packages: list[Package], chosen: list[Package], host: Host
) -> str:
    seeds = {package.info for package in packages} - {package.info for package in chosen}
    found = account(environment, packages, host, seeds=seeds, thorough=host.removing(environment))
    changed = {
        *found.changed,
        *scaffold.edited(found.scaffold, creation, chosen),
        *scaffold.extended(environment, found.scaffold, host),
    }
    differences = (
        naming(changed, "file", "was changed after the install", "were changed after the install"),
        naming(found.added, "file", "belongs to no package", "belong to no package"),
        naming(found.linked, "installed file", "is a link", "are links"),
        naming(found.missing, "installed file", "was deleted", "were deleted"),
    )
    return "; ".join(filter(None, differences))
