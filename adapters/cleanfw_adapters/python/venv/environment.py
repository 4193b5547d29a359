"""Judging one environment."""

import os
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from cleanfw import (
    Category,
    Claim,
    Content,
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
from cleanfw.kit import naming
from cleanfw_adapters.python.venv import projects, scaffold
from cleanfw_adapters.python.venv.contents import TOX_INFO, account, listed_files
from cleanfw_adapters.python.venv.demand import Demand
from cleanfw_adapters.python.venv.packages import Package, installed_packages
from cleanfw_adapters.python.venv.receipts import WayBack
from cleanfw_adapters.python.venv.scaffold import Creation
from cleanfw_adapters.python.venv.supply import lacks_its_index, last_copies

MAX_QUESTIONS = 400
_PROJECT_NAMES = (".git", ".hg", ".svn", "pyproject.toml", "setup.py", "setup.cfg")
_TOP_FOLDERS = ("bin", "etc", "include", "lib", "lib64", "man", "share")
_TOP_NAMES = (scaffold.CONFIG, "CACHEDIR.TAG", ".gitignore", ".lock", *_TOP_FOLDERS)


def inspect(environment: str, host: Host) -> list[Fact]:
    if not host.is_file(f"{environment}/{scaffold.CONFIG}"):
        return []
    claim = Claim(
        environment,
        "a Python environment",
        category=Category.ENVIRONMENT,
        identity=os.path.basename(environment),
        restore="create it and install its packages again",
        recovery=Recovery.DOWNLOAD,
        locks=(Lock(f"{environment}/.lock"), Lock(f"{environment}/file.lock")),
    )
    neighbour = None
    try:
        if neighbour := _neighbour(environment, host):
            return list(_shared(claim, neighbour, host))
        return list(_judge(claim, host))
    except (IncompleteError, OSError) as error:
        is_whole = neighbour == ""  # if not, picking it could take a project along
        return [claim, Unproven(environment, str(error), provenance=Provenance.MANAGER_METADATA)] * is_whole


def _judge(claim: Claim, host: Host) -> Iterator[Fact]:
    path, creation = claim.path, scaffold.read_creation(claim.path, host)
    if not ("home" in creation.settings and creation.libraries):
        raise IncompleteError("is not laid out as a Python environment for Linux")
    packages = installed_packages(creation.libraries, host)
    project = projects.find_project(path, [one.source.place for one in packages if one.source], host)
    folder = project or os.path.dirname(path)
    packages = _after_a_move(packages, creation, folder, host)
    files = projects.tracked_declarations(project, host) if project else []
    demand = Demand(creation, packages, folder, files, host)
    way_back = WayBack(creation, packages, demand, folder, host)

    lost = last_copies(packages, demand, host, thorough=host.removing(path))
    receipt = None if lost else way_back.receipt()
    if not lost:
        claim = evolve(claim, receipt=receipt, restore="")
    if not (lost or receipt):  # like any cache, it needs no restoring
        claim = evolve(claim, category=Category.CACHE, restore="tox makes it again when it next runs")
    yield evolve(claim, project=project)

    difference = account(creation, packages, host).obstacle(path)
    obstacles = [Unproven(path, detail) for detail in lost]
    if project is None:
        is_kept_apart = projects.is_stored(path, host) or host.is_file(f"{path}/.project")
        detail = (
            "its project is gone, or was moved"
            if is_kept_apart
            else "no manifest or requirements file lies beside it"
        )
        obstacles.append(Unproven(path, detail))
    else:
        obstacles += _unvouched(way_back, can_help=not (difference or obstacles))
    if difference:
        yield difference
    content = difference.content if difference else Content.VERIFIED
    yield from (evolve(one, content=content, provenance=Provenance.MANAGER_METADATA) for one in obstacles)
    if not (difference or obstacles):
        yield Disposable(
            path,
            _evidence(demand, files, folder),
            proof=Proof.PRODUCER_METADATA,
            provenance=Provenance.MANAGER_METADATA,
            lockfile=files[0],
        )


def _unvouched(way_back: WayBack, *, can_help: bool) -> list[Unproven]:
    """Packages that only an index can speak for. It is asked only if nothing else stands in the way."""
    demand, host, path = way_back.demand, way_back.host, way_back.creation.path
    unasked = demand.unasked
    labelled = [one for one in way_back.packages if lacks_its_index(one, demand) and one not in unasked]
    doubted = unasked + labelled
    can_help &= 0 < len(doubted) <= MAX_QUESTIONS and not any(one.source for one in doubted)
    details = [
        _naming(unasked, "was added by hand", "were added by hand"),
        _naming(labelled, "is a special build from no known index", "are special builds from no known index"),
    ]
    if can_help and host.allow_network:
        from cleanfw_adapters.python.venv.indexes import Indexes

        try:
            indexes = Indexes(way_back.installer, way_back.folder, host)
            unknown = [one for one in doubted if not indexes.lists(one, demand.options(one))]
            details = [_naming(unknown, "is in none of your indexes", "are in none of your indexes")]
        except IncompleteError as error:
            details = [f"{'; '.join(filter(None, details))}; {error}"]
    return [Unproven(path, one, needs_network=can_help and not host.allow_network) for one in details if one]


def _naming(packages: list[Package], one: str, several: str) -> str:
    return naming(
        (f"{package.name} {package.version}" for package in packages), f"package {one}", f"packages {several}"
    )


def _evidence(demand: Demand, files: list[str], project: str) -> str:
    locks = [one.file for one in demand.lockfiles if demand.locked]
    asking = [file for file in files if any(one.file == file for one in demand.declared.values())]
    name = os.path.relpath([*locks, *asking, *files][0], project)
    return f"matches {name}" + ", and your index lists the rest" * bool(demand.unasked)


def _after_a_move(packages: list[Package], creation: Creation, project: str, host: Host) -> list[Package]:
    """Packages still name the folders that they were installed from. Name them by where they are now."""
    below = creation.path.removeprefix(project)

    def moved(package: Package) -> Package:
        if package.source and package.source.place.startswith("/") and below != creation.path:
            place = Path(package.source.place)
            for former in map(str, () if place.is_relative_to(project) else (place, *place.parents)):
                if scaffold.was_made_at(creation, former + below, host):
                    now = project + package.source.place.removeprefix(former)
                    return package._replace(source=package.source._replace(place=now))
        return package

    return list(map(moved, packages))


def _neighbour(environment: str, host: Host) -> str:
    """An entry which shows that the folder is more than an environment."""
    if environment == str(host.home):
        return "the whole home"
    others = [entry.name for entry in host.entries(environment) if entry.name not in _TOP_NAMES]
    if project_files := [name for name in others if name in _PROJECT_NAMES]:
        return project_files[0]
    # In a folder that was made for an environment, a stray file is the environment's.
    parent, name = os.path.split(environment.lower())
    is_named_so = "env" in name or os.path.basename(parent).startswith(".") or parent.endswith("envs")
    if (
        not others
        or is_named_so
        or {TOX_INFO, ".project"} & {*others}
        or projects.is_stored(environment, host)
    ):
        return ""
    return others[0]


def _shared(claim: Claim, neighbour: str, host: Host) -> Iterator[Fact]:
    """After `python -m venv .` the item is all of the environment's own files, and none of the user's."""
    top = claim.path
    libraries = scaffold.library_folders(top, host)
    names = {name for one in installed_packages(libraries, host) for name in listed_files(top, one, host)}
    for entry in host.entries(f"{top}/bin"):
        if scaffold.is_scaffold(
            f"bin/{entry.name}", entry.stat(follow_symlinks=False), is_link=entry.is_symlink()
        ):
            names.add(f"bin/{entry.name}")
    paths = [
        f"{top}/{name}"
        for name in sorted({scaffold.CONFIG, *names})
        if not name.startswith(("lib/", "lib64/"))
    ]
    for library in libraries[:1]:
        yield evolve(claim, path=library, companions=[*libraries[1:], *filter(host.stat, paths)])
        yield Unproven(library, f"its environment shares a folder with other files, such as {neighbour}")
