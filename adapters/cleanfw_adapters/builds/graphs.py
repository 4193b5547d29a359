"""Build graphs: what each output is made from, by Ninja's files or a generated makefile."""

import os
import re
from collections.abc import Iterable, Iterator

from cleanfw import Host

Graph = dict[str, list[str]]
"""Each output's inputs, by absolute path."""

MAX_FILE = 256 << 20
MAX_INCLUDES = 100
_STATEMENT = re.compile(r"^(build|include|subninja) (.*)", re.MULTILINE)
_LOGGED = re.compile(r"^(\d{1,18})\t(\d{1,18})\t(\d{1,20})\t([^\t\n\0]+)\t(\w+)", re.MULTILINE)
_HIDE = {"$$": "\1", "$ ": "\2", "$:": "\3"}
_SHOW = str.maketrans("\1\2\3", "$ :")
_SLACK = 100  # milliseconds
_OBJECTS = (".o", ".obj", ".gch", ".pch")
_BINARIES = (b"\x7fELF", b"!<ar", b"!<th")


def absolute(tree: str, names: Iterable[str]) -> list[str]:
    return [os.path.normpath(os.path.join(tree, name)) for name in names if "\0" not in name]


def read_ninja(tree: str, file: str, host: Host) -> Graph:
    """Inputs that only order the steps are left out."""
    graph: Graph = {}
    files = [file]
    for name in files:
        text = os.fsdecode(host.read(os.path.join(tree, name), MAX_FILE))
        text = re.sub(r"\$[$ :]|\$\n *", lambda escape: _HIDE.get(escape[0], ""), text)
        for keyword, line in _STATEMENT.findall(text):
            if keyword == "build":
                outputs, _, rule = line.partition("||")[0].partition(":")
                graph |= dict.fromkeys(_paths(tree, outputs.split()), _paths(tree, rule.split()[1:]))
            elif len(files) < MAX_INCLUDES:
                files.append(line.translate(_SHOW))
    return graph


def _paths(tree: str, words: list[str]) -> list[str]:
    return absolute(tree, (word.translate(_SHOW) for word in words if word != "|"))


def reachable(graph: Graph, starts: Iterable[str]) -> set[str]:
    found, pending = set(), list(starts)
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += graph.get(path, ())
    return found


def built_by_ninja(tree: str, host: Host) -> set[str]:
    """The compiled files that Ninja's log lists, and that date from when it says."""
    log = _LOGGED.findall(os.fsdecode(host.read(f"{tree}/.ninja_log", MAX_FILE)))
    steps = dict(zip(absolute(tree, (entry[3] for entry in log)), log, strict=True))
    found = set(compiled(steps, tree, host))
    # A step that also leaves a stamp may only have unpacked its library, and would not do so again.
    custom = {command for path, (*_, command) in steps.items() if path not in found}
    return {
        path
        for path, (start, end, time, _, command) in steps.items()
        if path in found
        and command not in custom
        and _dates_from(path, int(time), int(end) - int(start), host)
    }


def _dates_from(path: str, time: int, milliseconds: int, host: Host) -> bool:
    """Some versions of Ninja log when a step began, and others when its output was written."""
    status = host.stat(path)
    is_close = status is not None and abs(status.st_mtime_ns - time) <= (milliseconds + _SLACK) * 1_000_000
    return is_close or os.path.islink(path)


def compiled(outputs: Iterable[str], tree: str, host: Host) -> Iterator[str]:
    """Those of the `outputs` that are objects, libraries or programs, and are reached through no link."""
    wanted = set(outputs)
    for top, folder in host.folders(tree).items():
        for name in folder.files:
            if (path := f"{top}/{name}") not in wanted:
                continue
            if name in folder.irregular:
                if ".so" in name and os.path.islink(path):  # the shorter names of a versioned library
                    yield path
            elif is_object(name) or host.head(path, 4) in _BINARIES:
                yield path


def is_object(path: str) -> bool:
    return path.endswith(_OBJECTS)
