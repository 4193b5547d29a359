"""Yarn's caches. A Plug'n'Play project runs its code straight from one, and so keeps it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Host, IncompleteError, Keep, Namespace, Proof
from cleanfw.kit import every
from cleanfw_adapters.js.places import YARN_1_CACHES, YARN_CACHES, YARN_FOLDERS

_ROOTS = every(YARN_1_CACHES, YARN_FOLDERS, YARN_CACHES)
_LOADERS = (".pnp.js", ".pnp.cjs", ".pnp.data.json")
# A package's location, relative to the project: in a zip file, or in an entry of Yarn 1's cache.
_LOCATION = r'"([^"\n]{0,4096}?)/(?:[^"/\n]+\.zip|npm-[^"/\n]+)/node_modules/'
_VIRTUAL = r"^(.*)/(?:__virtual__|\$\$virtual)/[^/]+/(\d{1,3})(?=/|$)"


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Yarn's caches, unless a Plug'n'Play project runs from them",
        markers=_LOADERS,
        proofs=(Proof.CACHE_FORMAT,),
        variables=_ROOTS.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return _ROOTS(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name in _LOADERS:
        yield from _plug_and_play(root, host)
        return
    from cleanfw_adapters.js.yarn import classic, modern

    if YARN_FOLDERS.names(root, host):
        yield Namespace(root, "Yarn's global folder")
        yield from modern.archives("cache").inspect(root, host)
        yield from modern.METADATA.inspect(root, host)
    elif modern.holds_archives(root, host):
        # Yarn 1 may keep its own cache below, so the folder is no single item.
        yield Namespace(root, "Yarn's cache")
        if not host.is_dir(root / "v6"):
            yield from modern.archives("").inspect(root, host)
    if host.is_dir(root / "v6"):
        yield Namespace(root / "v6", "Yarn 1's cache")
        yield from classic.CACHE.inspect(root, host)


def _plug_and_play(loader: Path, host: Host) -> Iterator[Fact]:
    project = loader.parent
    if host.is_dir(own := project / ".yarn/cache"):
        yield Namespace(own, "its project loads its code straight from this cache")
    try:
        places = set(re.findall(_LOCATION, os.fsdecode(host.read(loader, follow=True))))
        caches = {
            os.path.realpath(project / _without_virtual(place)) for place in places if "\0" not in place
        }
    except IncompleteError:
        caches = set(map(os.path.realpath, _ROOTS(host)))
    for cache in sorted(caches):
        if host.is_dir(cache) and not project.is_relative_to(cache) and cache != str(own):
            yield Keep(cache, f"{project} loads its code straight from this cache")


def _without_virtual(place: str) -> str:
    """A virtual folder does not exist. It stands for going up a number of levels."""
    return re.sub(_VIRTUAL, lambda found: found[1] + "/.." * int(found[2]), place)
