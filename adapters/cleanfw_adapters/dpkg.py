"""Protects what dpkg installed, and Termux's prefix. It declares no root, so a scan never walks /usr."""

import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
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
)

_DATABASE = "var/lib/dpkg"
_MANAGERS = (_DATABASE, "var/lib/pacman")
_TERMUX = Path("/data/data/com.termux/files/usr")
# A default scan meets these, and no package ships files in them, so they are not worth reading the lists for.
_UNPACKAGED = ("/tmp", "/var/tmp", "/var/cache/apt/archives", "/var/lib/apt")
_HOW = Provenance.MANAGER_METADATA


def cleanfw_adapter() -> Adapter:
    return Adapter(api_version=1, summary="Protects files that dpkg owns, and Termux's $PREFIX")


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
    try:
        if asked:
            yield from _owned(asked, paths, _Lists(top, database, host), host)
    except IncompleteError as error:
        yield from (
            Gap(path, f"dpkg's file lists are incomplete: {error}", provenance=_HOW) for path in asked
        )


def _termux_prefixes(host: Host) -> Iterator[Path]:
    """`PREFIX` is also a Makefile's install location. Termux's has a package manager's database in it."""
    for prefix in {host.path_variable("PREFIX") or _TERMUX, _TERMUX}:
        if not host.home.is_relative_to(prefix) and any(host.is_dir(prefix / name) for name in _MANAGERS):
            yield prefix


class _Lists:
    """Each installed path with its package. The lists may say /bin for what really lies in /usr/bin."""

    def __init__(self, top: str, database: Path, host: Host) -> None:
        self.packages: dict[str, str] = {}
        for entry in host.entries(database / "info"):
            if entry.name.endswith(".list"):
                names = os.fsdecode(host.read(entry.path)).split("\n")
                self.packages.update(dict.fromkeys(names, entry.name.removesuffix(".list")))
        # Each diversion is three lines: the path in the list, where that file is now, and who moved it.
        if host.is_file(database / "diversions"):
            lines = os.fsdecode(host.read(database / "diversions")).split("\n")
            for listed, moved in zip(lines[::3], lines[1::3], strict=False):
                if listed in self.packages:
                    self.packages[moved] = self.packages[listed]
        self._sorted, self._top = sorted(self.packages), top
        self._aliases = [
            (os.path.realpath(entry.path)[len(top) :] + "/", f"/{entry.name}/")
            for entry in host.entries(top or "/")
            if entry.is_symlink()
        ]

    def owner(self, path: str) -> str:
        """A package that installed `path`, or something below it."""
        name = path[len(self._top) :] + "/"
        aliases = [link + name[len(real) :] for real, link in self._aliases if name.startswith(real)]
        for prefix in (name, *aliases):
            if prefix[:-1] in self.packages:
                return self.packages[prefix[:-1]]
            position = bisect_left(self._sorted, prefix)
            if position < len(self._sorted) and self._sorted[position].startswith(prefix):
                return self.packages[self._sorted[position]]
        return ""


def _owned(asked: Sequence[str], items: Sequence[str], lists: _Lists, host: Host) -> Iterator[Fact]:
    for path in asked:
        if not (package := lists.owner(path)) or host.home.is_relative_to(path):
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
