"""Find fish files, and the configuration that each one belongs to."""

import os
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

from attrs import field, frozen

MAX_ENTRIES = 200_000  # names looked at in one walk
MAX_FILES = 20_000  # fish files found in one walk
MAX_LEVELS_UP = 5  # between a file and its config.fish

_LOADED = ("functions", "conf.d")
_STANDARD = (*_LOADED, "completions")
# What these define is not in force in a normal shell, so it is seen only within its own file.
_ISOLATED = ("completions", "test", "tests")
_NEVER_ENTERED = (".git", ".hg", ".svn", "node_modules")


@frozen
class Gap:
    """Something that could not be examined."""

    path: Path
    line: int
    reason: str


@frozen
class Configuration:
    root: Path
    selected: list[Path] = field(factory=list)  # the files that were asked about
    context: list[Path] = field(factory=list)  # the files that may define shadows and helpers

    def shares(self, path: Path) -> bool:
        return not set(path.relative_to(self.root).parts[:-1]) & set(_ISOLATED)


def find_configurations(paths: Sequence[Path]) -> tuple[list[Configuration], list[Gap]]:
    """`paths` are absolute. A file that is reached twice, or through a link, is selected once."""
    configurations: dict[Path, Configuration] = {}
    gaps: list[Gap] = []
    seen: set[str] = set()
    for path in paths:
        is_directory = os.path.isdir(path)
        for file in _walk(path, gaps) if is_directory else [path]:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                root = _root_of(file, path if is_directory else path.parent)
                configurations.setdefault(root, Configuration(root)).selected.append(file)
    for configuration in configurations.values():
        configuration.context.extend(_context(configuration.root, gaps))
    return list(configurations.values()), list(dict.fromkeys(gaps))


def _root_of(file: Path, fallback: Path) -> Path:
    ancestors = file.parents[:MAX_LEVELS_UP]
    for directory in ancestors:
        if _is_complete_configuration(directory):
            return directory
    return next((d.parent for d in ancestors if d.name in _STANDARD), fallback)


def _is_complete_configuration(directory: Path) -> bool:
    # functions/config.fish is just a function, and a stray copy does not make $HOME one.
    return (
        directory.name not in _STANDARD
        and directory != Path.home()
        and os.path.isfile(directory / "config.fish")
    )


def _context(root: Path, gaps: list[Gap]) -> Iterator[Path]:
    if _is_complete_configuration(root):
        return _walk(root, gaps, skipped=_ISOLATED)
    return _walk(root, gaps, skipped=_ISOLATED, only=_LOADED)


def _walk(
    top: Path, gaps: list[Gap], skipped: Collection[str] = (), only: Collection[str] | None = None
) -> Iterator[Path]:
    """Follows links, as dotfile managers make them. `only` limits the first level."""
    pending = [top]
    visited: set[str] = set()
    entries = files = 0
    while pending:
        directory = pending.pop()
        if (real := os.path.realpath(directory)) in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(directory) as listing:
                names = sorted(entry.name for entry in islice(listing, MAX_ENTRIES + 1))
        except OSError as error:
            gaps.append(Gap(directory, 1, error.strerror or "cannot be listed"))
            continue
        entries += len(names)
        files += sum(map(_is_fish, names))
        if entries > MAX_ENTRIES or files > MAX_FILES:
            reason = f"more than {MAX_ENTRIES} names or {MAX_FILES} fish files; name a smaller folder"
            gaps.append(Gap(top, 1, reason))
            return
        below = []
        for name in names:
            if not os.path.isdir(path := directory / name):
                if _is_fish(name):
                    yield path
            elif name not in (*_NEVER_ENTERED, *skipped) and (
                only is None or directory != top or name in only
            ):
                below.append(path)
        pending += reversed(below)


def _is_fish(name: str) -> bool:
    # `.#name.fish` is an editor's lock and `._name.fish` is macOS metadata.
    return name.lower().endswith(".fish") and not name.startswith((".#", "._"))
