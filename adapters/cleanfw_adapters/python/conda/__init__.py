"""conda, mamba and micromamba: their package caches can go; environments and installations never do."""

import os
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Category, Claim, Fact, Host, Lock, Namespace, Proof, Recovery, Unproven
from cleanfw.kit import Files, Folders, Store, every, installation
from cleanfw_adapters.python.conda import packages
from cleanfw_adapters.python.conda.places import CACHES, PIXI_CACHES, installed_packages

_ENVIRONMENT, _CACHE, _PACKAGE = "conda-meta", "urls.txt", "info"
# micromamba nests packages below scheme, host, channel and platform.
_PLACE = r"((https?|file|oci|s3)/([^/]+/)+?(noarch|(linux|osx|win|emscripten|wasi)-\w+)/)?"
_INDEXES = (
    Files(r"(?P<entry>cache/[0-9a-f]{8})1?\.((state\.|info\.)?json|solv|q|msgpack\.zst)"),
    Files(r"(?P<entry>cache/repodata_shards(_1)?\.db)(-wal|-shm|-journal)?"),
)


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="conda's and micromamba's package caches; protects their environments",
        markers=(_ENVIRONMENT, _CACHE, _PACKAGE),
        searches_home=True,
        proofs=(Proof.CACHE_FORMAT,),
        variables=every(CACHES, PIXI_CACHES).variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return CACHES(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name == _ENVIRONMENT:
        yield from _environment(root.parent, host)
    elif root.name == _PACKAGE:
        if packages.is_unpacked(str(root.parent), host) and not _lies_in_cache(root.parent, host):
            yield from _stray_package(root.parent)
    elif root.name == _CACHE:
        if _is_cache(root.parent, host) and not CACHES.names(root.parent, host):
            folders = map(Path, host.folders(root.parent))
            for info in (folder for folder in folders if folder.name == _PACKAGE):
                yield from _stray_package(info.parent) if packages.is_unpacked(str(info.parent), host) else ()
    elif _is_cache(root, host):  # a setting alone does not make a folder conda's
        yield from _cache(root, host)


def _is_cache(folder: Path, host: Host) -> bool:
    return host.is_file(folder / _CACHE) and any(host.stat(folder / name) for name in ("urls", "cache"))


def _lies_in_cache(package: Path, host: Host) -> bool:
    """Whether a cache of conda's or pixi's speaks for it."""
    is_pixis = host.is_file(f"{package}.lock") and PIXI_CACHES.names(package.parent.parent, host)
    return is_pixis or any(_is_cache(folder, host) for folder in package.parents)


def _cache(root: Path, host: Host) -> Iterator[Fact]:
    used = installed_packages(host)
    folders = host.folders(root)
    unpacked = [path for path in folders if os.path.basename(path) in used]
    # micromamba locks each folder that it downloads into, by a file named after it.
    locked = [f"{root}/cache", *(path for path, folder in folders.items() if _CACHE in folder.files)]
    archive = Files(f"{_PLACE}{packages.NAME}{packages.SUFFIX}", check=packages.archive_obstacle)
    store = Store(
        "",
        "conda's package cache",
        (Folders(f"{_PLACE}{packages.NAME}", packages.unpacked_obstacle), archive, *_INDEXES),
        own=rf"{_PLACE}urls(\.txt)?|.*\.lock",
        locks=tuple(Lock(f"{path}/{os.path.basename(path)}.lock", "fcntl") for path in locked),
        restore="conda downloads it again",
        linkable=True,
        owns_contents=True,
    )
    yield Namespace(root, store.what)
    yield from store.inspect(root, host, in_use=unpacked)


def _stray_package(folder: Path) -> Iterator[Fact]:
    """conda refuses a package that lacks a listed file, such as its bytecode, so nobody may take one."""
    detail = "an unpacked conda package"
    yield Claim(folder, detail, category=Category.PACKAGE, identity=folder.name, recovery=Recovery.NONE)
    yield Unproven(folder, "lies in no package cache that conda's settings name")


def _environment(prefix: Path, host: Host) -> Iterator[Fact]:
    is_trashed = prefix.parent.name == "files" and host.is_file(
        prefix.parent.with_name("info") / f"{prefix.name}.trashinfo"
    )
    is_pixis = prefix.parent.parts[-2:] == (".pixi", "envs") and host.is_file(prefix / _ENVIRONMENT / "pixi")
    if is_trashed or is_pixis or not host.is_dir(prefix / _ENVIRONMENT):
        return
    is_base = any(host.stat(prefix / name) for name in ("pkgs", "envs", "condabin"))
    detail = "a conda installation" if is_base else "a conda environment; use: conda env remove"
    yield Namespace(prefix, detail)
    # An installation holds the package cache and the named environments, which are items of their own.
    item = prefix / "lib" if is_base else prefix
    if host.is_dir(item):
        yield from (fact for fact in installation(item, detail) if isinstance(fact, Claim))
