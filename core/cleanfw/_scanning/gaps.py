"""What the core itself could not establish."""

import os
from collections.abc import Collection, Iterator, Mapping

from cleanfw._disk.tree import Tree
from cleanfw._disk.walked import Walked
from cleanfw._model.facts import Gap
from cleanfw._model.paths import nearest, overlap, within
from cleanfw._model.statements import CORE, Failure, Statement
from cleanfw._model.text import counted
from cleanfw._model.vocabulary import Provenance
from cleanfw._plugins.context import Context
from cleanfw._plugins.registry import Registry
from cleanfw._system.processes import Processes

_FILES = Provenance.FILESYSTEM_METADATA


def of_walk(walked: Walked, lost: Mapping[str, str]) -> Iterator[Statement]:
    for path, cause in walked.unreadable:
        yield Statement(CORE, Gap(path, f"cannot read {path}: {cause}", provenance=_FILES))
    for path, cause in lost.items():
        detail = f"a part of the walk is missing: {cause}; scan again"
        yield Statement(CORE, Failure(path, detail, provenance=_FILES))


def of_everything(context: Context, registry: Registry, processes: Processes) -> Iterator[Statement]:
    """The failures that leave every item in doubt."""
    for info in registry.infos:
        if info.state == "broken":
            detail = (
                f"the {info.name} adapter cannot be loaded ({info.problem}); "
                f"nothing is removed until you fix it or run: cleanfw adapters disable {info.name}"
            )
            yield Statement(CORE, Failure("/", detail, provenance=Provenance.MANAGER_QUERY))
    if processes.exceeded:
        detail = "the list of open files could not be completed, so nothing is removed"
    elif context.config.strict_processes and (blind := blind_spot(context, processes)):
        detail = f"{blind}, and strict-processes is set, so nothing is removed"
    else:
        return
    yield Statement(CORE, Failure("/", detail, provenance=Provenance.PROCESS_OBSERVATION))


def blind_spot(context: Context, processes: Processes) -> str:
    """Why some processes could not be inspected, if so."""
    if processes.unreadable:
        return f"{counted(processes.unreadable, 'process', 'processes')} could not be read"
    return (
        "this system hides other users' processes" if context.mounts.hides_processes and os.geteuid() else ""
    )


def unsearched(context: Context, tree: Tree, covered: Collection[str], lost: Collection[str]) -> str:
    """Why a link from somewhere in the home may have been missed, if so."""
    user = context.user
    if any(overlap(path, user.home) for path in lost):
        return "a part of the home was not searched"
    if nearest(user.home, covered) is None:
        return "only a scan of the whole home rules that out"
    for path in sorted(tree.unreadable):
        # Another user's folder, such as a container's volume, holds no environment of ours.
        if within(path, user.home) and (status := tree.status(path)) and status.st_uid == user.uid:
            return f"{path} cannot be searched for them"
    return ""
