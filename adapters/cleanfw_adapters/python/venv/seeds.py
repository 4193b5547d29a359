"""The unpacked pip and setuptools that virtualenv, and so Poetry, copies into new environments."""

import re
from collections.abc import Iterator

from cleanfw import Category, Claim, Disposable, Fact, Host, IncompleteError, Lock, Namespace, Proof, Unproven
from cleanfw_adapters.python.venv.records import added_to_unpacked

_IMAGE = re.compile(r"/wheel/\d[^/]*/image/\d+/(Copy|Symlink)Pip\w*/[^/]+")
_DEPTH = 6


def inspect_seeds(root: str, host: Host) -> Iterator[Fact]:
    try:
        found = list(host.walk(root, lambda entry: entry.path.count("/", len(root)) < _DEPTH))
    except IncompleteError:
        return  # the walk reports what it cannot read
    images = [
        entry
        for entry in found
        if _IMAGE.fullmatch(entry.path, len(root)) and entry.is_dir(follow_symlinks=False)
    ]
    if images or host.is_dir(f"{root}/py_info"):
        yield Namespace(root, "virtualenv's cache", linkable=True)
    for image in images:
        what = "a package that virtualenv unpacked for new environments"
        yield Claim(
            image.path,
            what,
            category=Category.CACHE,
            identity=image.name,
            restore="virtualenv unpacks it again",
            locks=(Lock(f"{image.path}.lock"),),
        )
        try:
            added = added_to_unpacked(image.path, host, thorough=True)
            obstacle = added and f"holds {added}, which virtualenv did not put there"
        except IncompleteError as error:
            obstacle = str(error)
        yield (
            Unproven(image.path, obstacle)
            if obstacle
            else Disposable(image.path, what, proof=Proof.CACHE_FORMAT)
        )
