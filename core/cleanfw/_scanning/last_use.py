"""When a project was last worked on, and when the part of a cache that would go was last written."""

from collections.abc import Collection

from cleanfw._disk.tree import Tree, file_names, newest_file
from cleanfw._model.facts import WorkTree
from cleanfw._model.paths import as_prefix, nearest, parent, within
from cleanfw._model.vcs import listed

MAX_UNWALKED = 2000
"""How many files are looked at singly, where the walk did not pass through the project."""


def last_worked(project: str, work_tree: WorkTree | None, tree: Tree) -> float:
    """The Unix time of the last change to its Git index, or to a file in a folder of its own files.

    Folders' own times do not count, since a clean changes them.
    """
    if work_tree is None or not within(project, work_tree.path):
        row = tree.rows.get(as_prefix(project))
        return newest_file([row], by_ctime=False) / 1e9 if row else 0.0
    top = as_prefix(work_tree.path)
    names = [*listed(work_tree.tracked, work_tree, project), *listed(work_tree.untracked, work_tree, project)]
    if tree.has_directory(project):
        folders = {top + folder for folder in {name[: name.rfind("/") + 1] for name in names}}
        newest = newest_file([tree.rows[folder] for folder in folders if folder in tree.rows], by_ctime=False)
    else:
        statuses = (tree.status(top + name) for name in names[:MAX_UNWALKED])
        newest = max((status.st_mtime_ns for status in statuses if status), default=0)
    return max(newest / 1e9, work_tree.last_used)


def last_written(item: str, stays: Collection[str], tree: Tree) -> float:
    """The Unix time of the last change to a file in the folder `item`, apart from what `stays`."""
    staying, mixed = set(stays), set(map(parent, stays))
    newest = 0
    for prefix in tree.directories(item):
        row = tree.rows[prefix]
        if nearest(prefix[:-1], staying):
            continue
        if prefix[:-1] in mixed:
            leaving = (tree.status(prefix + name) for name in file_names(row) if prefix + name not in staying)
            newest = max([newest, *(status.st_mtime_ns for status in leaving if status)])
        else:
            newest = max(newest, newest_file([row], by_ctime=False))
    return newest / 1e9
