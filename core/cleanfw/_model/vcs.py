"""The rules that version control sets on an item."""

from bisect import bisect_left
from collections.abc import Sequence

from attrs import frozen

from cleanfw._model.catalogues import BARE_GIT, GIT, VCS_MARKERS
from cleanfw._model.facts import WorkTree
from cleanfw._model.limits import Limits
from cleanfw._model.paths import as_prefix, span, within
from cleanfw._model.statements import Repository
from cleanfw._model.text import counted
from cleanfw._model.vocabulary import Confidence, Provenance, Verdict

VCS = Provenance.VCS_METADATA


@frozen
class Standing:
    """Where an item stands with version control."""

    project: WorkTree | None = None
    """The innermost established work tree around it, dotfiles aside."""
    is_source: bool = False
    is_unknown: bool = False


def listed(names: Sequence[str], tree: WorkTree, path: str) -> Sequence[str]:
    """Those of a work tree's sorted `names` that are `path` or lie below it."""
    relative = path[len(as_prefix(tree.path)) :]
    position = bisect_left(names, relative)
    if position < len(names) and names[position] == relative:
        return names[position : position + 1]
    found = span(names, relative and relative + "/")
    return names[found.start : found.stop]


def tracks(limits: Limits, path: str) -> bool:
    """Whether an established work tree tracks `path` or anything below it."""
    return any(
        trusted and within(path, tree.path) and listed(tree.tracked, tree, path)
        for _, tree, trusted in limits.stated(WorkTree)
    )


def apply_vcs_rules(
    limits: Limits,
    part: str,
    home: str,
    *,
    owns_contents: bool,
    needs_ignore: bool,
    is_worktree: bool = False,
) -> Standing:
    is_source = is_unknown = False
    around: list[Repository] = []
    for _, repository, _ in limits.stated(Repository):
        if is_worktree and repository.path == part and _is_finished(limits, repository):
            limits.impose(Verdict.MANUAL_ONLY, "is a finished Git worktree", VCS)
        elif within(repository.path, part):
            if not owns_contents:
                is_source = True
                _holds(limits, part, repository)
        elif within(part, repository.path):
            around.append(repository)
    if not around:
        return Standing(is_source=is_source)

    project = None
    innermost = max((repository.path for repository in around if repository.vcs == GIT), key=len, default="")
    for repository in around:
        top = part[len(as_prefix(repository.path)) :].partition("/")[0]
        if repository.vcs == BARE_GIT and len(innermost) > len(repository.path):
            continue  # a linked worktree that was checked out inside a bare clone
        if repository.vcs == BARE_GIT or VCS_MARKERS.get(top) == repository.vcs:
            is_source = True
            detail = f"is {repository.vcs} administration data"
            limits.impose(Verdict.BLOCKED, detail, VCS, Confidence.CONTRADICTED)
        elif repository.vcs != GIT:
            detail = f"lies in a {repository.vcs} working copy, and only Git is supported"
            limits.impose(Verdict.MANUAL_ONLY, detail, VCS)
        else:
            trees = [entry for entry in limits.stated(WorkTree) if entry[1].path == repository.path]
            if not any(trusted for _, _, trusted in trees):
                is_unknown = True
                detail = f"Git's state is not established for {repository.path}, so it may be source"
                limits.impose(Verdict.BLOCKED, detail, VCS, Confidence.UNKNOWN)
            for adapter, tree, trusted in trees:
                is_source |= _tracked(limits, part, adapter, tree)
                if tree.path != innermost:
                    continue
                is_unknown |= _in_absent_submodule(limits, part, adapter, tree)
                if tree.path != home:
                    if needs_ignore:
                        _not_ignored(limits, part, adapter, tree)
                    if trusted and (project is None or tree.last_used > project.last_used):
                        project = tree
    return Standing(project, is_source, is_unknown)


def _is_finished(limits: Limits, repository: Repository) -> bool:
    states = [
        tree.finished
        for _, tree, trusted in limits.stated(WorkTree)
        if trusted and tree.path == repository.path
    ]
    return bool(repository.linked_to and states and all(states))


def _holds(limits: Limits, part: str, repository: Repository) -> None:
    inside = repository.path[len(as_prefix(part)) :]
    detail = (
        f"holds a {repository.vcs} repository: {inside}" if inside else f"is a {repository.vcs} repository"
    )
    limits.impose(Verdict.BLOCKED, detail, VCS, Confidence.CONTRADICTED)


def _tracked(limits: Limits, part: str, adapter: str, tree: WorkTree) -> bool:
    tracked = listed(tree.tracked, tree, part)
    if not tracked:
        return False
    if as_prefix(tree.path) + tracked[0] == part:
        detail = "is tracked by Git"
    else:
        detail = f"holds {counted(len(tracked), 'file')} that Git tracks, such as {tracked[0]}"
    limits.impose(Verdict.BLOCKED, detail, VCS, Confidence.CONTRADICTED, adapter)
    return True


def _in_absent_submodule(limits: Limits, part: str, adapter: str, tree: WorkTree) -> bool:
    # Git says nothing of what lies in a submodule's folder, so silence there does not mean "ignored".
    for name in tree.submodules:
        if within(part, as_prefix(tree.path) + name):
            detail = f"lies in the submodule {name}, which is not checked out"
            limits.impose(Verdict.BLOCKED, detail, VCS, Confidence.UNKNOWN, adapter)
            return True
    return False


def _not_ignored(limits: Limits, part: str, adapter: str, tree: WorkTree) -> None:
    if untracked := listed(tree.untracked, tree, part):
        if as_prefix(tree.path) + untracked[0] == part:
            detail = "is untracked, and Git does not ignore it"
        else:
            detail = (
                f"holds {counted(len(untracked), 'file')} that Git does not ignore, such as {untracked[0]}"
            )
        limits.impose(Verdict.MANUAL_ONLY, detail, VCS, Confidence.AUTHORITATIVE, adapter)
