"""Protects what dpkg installed, and Termux's prefix. It declares no root, so a scan never walks /usr."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from cleanfw import (
    Adapter,
    Confidence,
    Contradiction,
    Fact,
    Gap,
    Host,
    IncompleteError,
    Namespace,
    Provenance,
    Unproven,
)

_DATABASE = "var/lib/dpkg"
_MANAGERS = (_DATABASE, "var/lib/pacman")
_TERMUX = Path("/data/data/com.termux/files/usr")
# A default scan meets these, and no package ships files in them, so they are not worth reading the lists for.
_UNPACKAGED = ("/tmp", "/var/tmp", "/var/cache/apt/archives", "/var/lib/apt")
_BYTECODE = "/__pycache__"
_MAX_AREAS = 16
_HOW = Provenance.MANAGER_METADATA


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Protects files that dpkg owns, and Termux's $PREFIX",
        variables=("DPKG_ADMINDIR", "DPKG_ROOT", "PREFIX"),
    )


def cleanfw_screen(paths: Sequence[str], host: Host) -> Iterator[Fact]:
    for prefix in _termux_prefixes(host):
        yield Namespace(prefix, "Termux's installed packages", excludes=[prefix / "tmp"], provenance=_HOW)
    top = str(host.path_variable("DPKG_ROOT") or "").rstrip("/")
    database = host.path_variable("DPKG_ADMINDIR") or Path(f"{top}/{_DATABASE}")
    if not host.is_file(database / "status"):
        return
    database = Path(os.path.realpath(database))
    if not host.home.is_relative_to(database):
        yield Namespace(database, "dpkg's record of installed packages", provenance=_HOW)
    skipped = () if top else tuple(f"{folder}/" for folder in (host.home, *_UNPACKAGED))
    asked = [path for path in paths if path.startswith(f"{top}/") and not f"{path}/".startswith(skipped)]
    sources = {path: path.rpartition(_BYTECODE)[0] for path in asked if f"{_BYTECODE}/" in f"{path}/"}
    try:
        owners = _owners({*asked, *sources.values()}, top, database, host) if asked else {}
        yield from _protect({path: owners[path] for path in asked if path in owners}, paths, host)
        # An install script compiled it, and users who cannot write there would never get it back.
        for path, folder in sources.items():
            if folder in owners:
                yield Unproven(path, f"was compiled for the package {owners[folder]}", provenance=_HOW)
    except IncompleteError as error:
        yield from (
            Gap(path, f"dpkg's file lists are incomplete: {error}", provenance=_HOW) for path in asked
        )


def _termux_prefixes(host: Host) -> Iterator[Path]:
    """`PREFIX` is also a Makefile's install location. Termux's has a package manager's database in it."""
    for prefix in {host.path_variable("PREFIX") or _TERMUX, _TERMUX}:
        if not host.home.is_relative_to(prefix) and any(host.is_dir(prefix / name) for name in _MANAGERS):
            yield prefix


def _spellings(asked: Iterable[str], top: str, host: Host) -> dict[str, list[str]]:
    """Each path as the lists may have it: they say /bin for what really lies in /usr/bin."""
    links = [
        (os.path.realpath(entry.path) + "/", f"/{entry.name}/")
        for entry in host.entries(top or "/")
        if entry.is_symlink()
    ]
    links.append((f"{top}/", "/"))
    return {
        path: [(link + f"{path}/"[len(real) :])[:-1] for real, link in links if f"{path}/".startswith(real)]
        for path in asked
    }


def _installed(names: Iterable[str], database: Path, host: Host) -> dict[str, str]:
    """Installed paths and their packages, from the lists that may have something at or below `names`."""
    diverted = {}
    if host.is_file(database / "diversions"):
        # Each is three lines: the path in the list, where that file is now, and who moved it.
        lines = os.fsdecode(host.read(database / "diversions")).split("\n")
        diverted = dict(zip(lines[::3], lines[1::3], strict=False))
    # Searching a list is far quicker than splitting it.
    areas = {"/".join(name.split("/")[:4]) for name in names}
    areas |= {listed for listed, moved in diverted.items() if moved.startswith(tuple(areas))}
    needles = [os.fsencode(area) for area in areas] if len(areas) <= _MAX_AREAS else [b"/"]
    packages: dict[str, str] = {}
    for entry in host.entries(database / "info"):
        if entry.name.endswith(".list"):
            listing = host.read(entry.path)
            if any(needle in listing for needle in needles):
                package = entry.name.removesuffix(".list")
                packages.update(dict.fromkeys(os.fsdecode(listing).split("\n"), package))
    return packages | {moved: packages[listed] for listed, moved in diverted.items() if listed in packages}


def _owners(asked: Iterable[str], top: str, database: Path, host: Host) -> dict[str, str]:
    """For the paths that a package installed, or installed something in, one such package."""
    spellings = _spellings(asked, top, host)
    packages = _installed(chain(*spellings.values()), database, host)
    ordered, owners = sorted(packages), {}
    for path, names in spellings.items():
        for name in names:
            at = bisect_left(ordered, f"{name}/")
            below = [inner for inner in ordered[at : at + 1] if inner.startswith(f"{name}/")]
            if found := [name] if name in packages else below:
                owners[path] = packages[found[0]]
    return owners


def _protect(owners: dict[str, str], items: Sequence[str], host: Host) -> Iterator[Fact]:
    for path, package in owners.items():
        if host.home.is_relative_to(path):
            continue
        detail = f"belongs to the package {package}"
        if host.is_dir(path):
            # A package owns /var/log, but not the logs in it. Those are screened on their own.
            inner = [item for item in items if item.startswith(f"{path}/")]
            yield Namespace(
                path, detail, excludes=inner, provenance=_HOW, confidence=Confidence.AUTHORITATIVE
            )
        else:
            yield Contradiction(path, detail, provenance=_HOW)
