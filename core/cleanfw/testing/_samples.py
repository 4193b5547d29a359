"""What an adapter is asked to inspect in a test home, and made-up data for one that offers none."""

import os
from contextlib import suppress

from cleanfw._model.paths import basename, within
from cleanfw._plugins.calls import Target
from cleanfw.testing._bench import Bench

MAX_TARGETS = 50
_ROUNDS = 6
_MAX_MADE = 300
_FILLER = "sample"


def is_inside(path: str, bench: Bench) -> bool:
    """Whether `path` lies strictly inside the test home, with no link on the way."""
    home = str(bench.home.path)
    return path != home and within(path, home) and os.path.realpath(path) == path


def targets_of(bench: Bench, roots: list[str]) -> list[Target]:
    """Its roots in the test home and its markers there, the outermost first."""
    if "cleanfw_inspect" not in bench.loaded.hooks:
        return []
    found = [Target(root, False) for root in roots if is_inside(root, bench) and os.path.isdir(root)]
    markers = set(bench.loaded.adapter.markers)
    for folder, folders, files in os.walk(bench.home.path) if markers else ():
        found += [Target(f"{folder}/{name}", True) for name in markers.intersection(folders + files)]
    return sorted(found, key=lambda target: (target.path.count("/"), target))[:MAX_TARGETS]


def make_up(bench: Bench) -> None:
    """Create its markers and roots, then whatever it looks for there, until it looks for nothing new."""
    wanted: dict[str, bool] = {}
    for number, marker in enumerate(bench.loaded.adapter.markers):
        wanted[f"{bench.home.path}/with-file-{number}/{marker}"] = False
        wanted[f"{bench.home.path}/with-folder-{number}/{marker}"] = True
    made: set[str] = set()
    roots: list[str] = []
    for _ in range(_ROUNDS):
        trials = [bench.inspect(target, removing=True) for target in targets_of(bench, roots)]
        if "cleanfw_roots" in bench.loaded.hooks:
            trials.append(bench.roots())
            roots = list(trials[-1].answer)
            wanted |= dict.fromkeys(roots, True)
        for trial in trials:
            wanted = dict(trial.sought) | wanted
        # Deeper paths first, so that a name that is wanted both ways becomes a directory.
        fresh = sorted((path for path in wanted.keys() - made if is_inside(path, bench)), reverse=True)
        if not fresh or len(made) > _MAX_MADE or any(trial.late for trial in trials):
            return
        for path in fresh:
            _make(path, directory=wanted[path])
        made.update(fresh)


def _make(path: str, *, directory: bool) -> None:
    file = f"{path}/{_FILLER}" if directory else path
    with suppress(OSError):
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with open(file, "x", encoding="utf-8") as opened:
            opened.write('{"sample": 1}\n' if basename(file).endswith(".json") else "sample = 1\n")
