"""The facts that the core itself states about names that the walk met."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from cleanfw._disk import remnants
from cleanfw._disk.names import BARE_MARKER
from cleanfw._disk.tree import Tree
from cleanfw._model.catalogues import BARE_GIT, KEEP_MARKER, VCS_MARKERS
from cleanfw._model.facts import Claim, Disposable, Fact, Keep
from cleanfw._model.paths import as_prefix, basename, parent
from cleanfw._model.statements import Repository
from cleanfw._model.vocabulary import Category, Proof, Provenance, Recovery


def marks_nothing(path: str, is_directory: bool) -> bool:
    """Whether this is a trashed item that only has a marker's name, or a `.git` folder with nothing in it."""
    directory, name = parent(path), basename(path)
    if basename(directory) == "files" and os.path.lexists(f"{parent(directory)}/info/{name}.trashinfo"):
        return True
    if name == ".git" and is_directory and not os.path.lexists(f"{path}/HEAD"):
        with suppress(OSError), os.scandir(path) as entries:
            return next(entries, None) is None
    return False


def marker_fact(path: str, is_directory: bool) -> Fact | None:
    directory, name = parent(path), basename(path)
    if name == KEEP_MARKER:
        return Keep(directory, f"is kept by {path}", provenance=Provenance.OPERATOR_CONFIGURATION)
    if name == BARE_MARKER:
        is_bare = not is_directory and all(
            os.path.isdir(f"{directory}/{part}") for part in ("objects", "refs")
        )
        return Repository(directory, "has Git's layout", vcs=BARE_GIT) if is_bare else None
    if name == "_darcs" and os.path.isfile(path):
        return None  # zsh's completion for Darcs
    # A folder of CVs is likelier than CVS, which always writes this file.
    if name in VCS_MARKERS and (name != "CVS" or os.path.lexists(f"{path}/Root")):
        return Repository(directory, f"holds {name}", vcs=VCS_MARKERS[name])
    return None


def keep_fact(path: str, pattern: str) -> Keep:
    return Keep(path, f"is kept by the rule {pattern}", provenance=Provenance.OPERATOR_CONFIGURATION)


def remnant_facts(path: str, tree: Tree) -> Iterator[Fact]:
    status = tree.status(path)
    if status is None or remnants.verify(path, status.st_ino) is None:
        return
    detail = f"cleanfw renamed this {'folder' if stat.S_ISDIR(status.st_mode) else 'file'} to remove it"
    companions: list[str] = []
    if pointed := remnants.pointed_at(path):
        try:
            name, first = remnants.read_pointer(os.readlink(path))
        except OSError:
            return
        detail, part = f"cleanfw marked {name} to go with {first}", as_prefix(parent(path)) + name
        found = tree.status(part) if name not in ("", ".", "..") else None
        if found and found.st_ino == pointed.inode and tree.status(first) is None:
            companions.append(part)
    yield Claim(
        path,
        detail,
        category=Category.TEMPORARY,
        identity=basename(path),
        recovery=Recovery.NONE,
        companions=companions,
        owns_contents=True,
    )
    yield Disposable(path, "what an interrupted removal left", proof=Proof.PRODUCER_METADATA)
