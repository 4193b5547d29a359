"""The facts about what an interrupted removal left."""

import os
import stat
from collections.abc import Iterator

from cleanfw._disk import remnants
from cleanfw._disk.tree import Tree
from cleanfw._model.facts import Disposable, Fact
from cleanfw._model.paths import as_prefix, basename, parent
from cleanfw._model.statements import Remnant
from cleanfw._model.vocabulary import Category, Proof, Recovery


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
    yield Remnant(
        path,
        detail,
        category=Category.TEMPORARY,
        identity=basename(path),
        recovery=Recovery.NONE,
        companions=companions,
        owns_contents=True,
    )
    yield Disposable(path, "what an interrupted removal left", proof=Proof.PRODUCER_METADATA)
