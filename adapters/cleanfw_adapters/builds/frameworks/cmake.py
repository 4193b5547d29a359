"""CMake build trees. Only compiled files that the generator lists as its outputs go.

The configuration, generated and fetched sources, and the stamps that keep those from being fetched anew all
stay, so building again gives the same result.
"""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from cleanfw import Category, Claim, Disposable, Fact, Host, Proof
from cleanfw_adapters.builds.frameworks.sparing import all_but, folders_of

_CACHE = "CMakeCache.txt"
_SETTING = re.compile(r"^(CMAKE_(?:CACHEFILE_DIR|HOME_DIRECTORY|GENERATOR)):INTERNAL=(.*?)\r?$", re.MULTILINE)
_NINJA_OUTPUT = re.compile(r"^\d+\t\d+\t\d+\t([^\t\n]+)\t(\w+)", re.MULTILINE)
_CLEANED = re.compile(r'^  "([^"\n]+)"$', re.MULTILINE)
_OBJECTS = (".o", ".obj", ".gch", ".pch")
_BINARIES = (b"\x7fELF", b"!<ar", b"!<th")
_MAX_LOG = 256 << 20


def cmake_facts(tree: str, host: Host) -> Iterator[Fact]:
    settings = dict(_SETTING.findall(os.fsdecode(host.read(f"{tree}/{_CACHE}"))))
    if not _can_be_rebuilt(tree, settings, host):
        return
    generator = settings.get("CMAKE_GENERATOR", "")
    if generator.startswith("Ninja"):
        going = _built_by_ninja(tree, host)
    elif generator == "Unix Makefiles":
        going = _compiled(set(_make_outputs(tree, settings["CMAKE_CACHEFILE_DIR"], host)), tree, host)
    else:
        return
    if not going:
        return
    spare = all_but(going, tree, host)
    yield from _offer(tree, tree, spare=spare, divisible=True)
    # A link to compile_commands.json, or a fetched repository, holds back the tree but not its parts.
    staying: dict[str, list[str]] = defaultdict(list)
    for path in spare:
        staying[_objects_folder(path, tree)].append(path)
    for folder in sorted({_objects_folder(path, tree) for path in going} - {""}):
        yield from _offer(folder, tree, spare=staying[folder])
    # A program that must stay needs its libraries, so these go or stay together.
    if linked := sorted(path for path in going if not _objects_folder(path, tree)):
        yield from _offer(linked[0], tree, companions=linked[1:])


def _can_be_rebuilt(tree: str, settings: dict[str, str], host: Host) -> bool:
    place, source = settings.get("CMAKE_CACHEFILE_DIR", ""), settings.get("CMAKE_HOME_DIRECTORY", "")
    if not (os.path.isabs(place) and os.path.isabs(source)) or "\0" in place + source:
        return False
    return (
        os.path.realpath(place) == tree  # CMake refuses a tree that was moved or copied
        and not Path(os.path.realpath(source)).is_relative_to(tree)
        and os.path.isfile(f"{source}/CMakeLists.txt")
        # An outer build only has a stamp for an external project, and would not build it again.
        and not any(host.stat(folder / _CACHE) for folder in Path(tree).parents)
    )


def _built_by_ninja(tree: str, host: Host) -> set[str]:
    log = os.fsdecode(host.read(f"{tree}/.ninja_log", _MAX_LOG))
    commands = {os.path.normpath(os.path.join(tree, name)): key for name, key in _NINJA_OUTPUT.findall(log)}
    compiled = _compiled(set(commands), tree, host)
    # A step that also leaves a stamp may only have unpacked its library, and would not do so again.
    custom = {key for path, key in commands.items() if path not in compiled}
    return {path for path in compiled if commands[path] not in custom}


def _make_outputs(tree: str, configured_as: str, host: Host) -> Iterator[str]:
    """What `make clean` removes of the targets that are compiled here. Each has a script that lists it."""
    for target in set(os.fsdecode(host.read(f"{tree}/CMakeFiles/TargetDirectories.txt")).splitlines()):
        if target.startswith(f"{configured_as}/"):
            target = tree + target[len(configured_as) :]
            is_compiled = host.is_file(f"{target}/flags.make")  # custom targets have none
            if is_compiled and host.is_file(script := f"{target}/cmake_clean.cmake"):
                names = _CLEANED.findall(os.fsdecode(host.read(script)))
                yield from (os.path.normpath(os.path.join(target, "../..", name)) for name in names)


def _compiled(outputs: set[str], tree: str, host: Host) -> set[str]:
    """Those of the `outputs` that are objects, libraries or programs, and are reached through no link."""
    leading = folders_of(outputs, tree)
    return {
        entry.path
        for entry in host.walk(tree, lambda folder: folder.path in leading)
        if entry.path in outputs and _is_compiled(entry, host)
    }


def _is_compiled(entry: os.DirEntry[str], host: Host) -> bool:
    if entry.is_symlink():
        return ".so" in entry.name  # the shorter names of a versioned library
    return entry.is_file() and (entry.name.endswith(_OBJECTS) or host.head(entry.path, 4) in _BINARIES)


def _objects_folder(path: str, tree: str) -> str:
    """The `CMakeFiles` folder that holds `path`, if one does."""
    at = path.find("/CMakeFiles/", len(tree))
    return "" if at < 0 else path[: at + len("/CMakeFiles")]


def _offer(
    path: str,
    tree: str,
    *,
    spare: Sequence[str] = (),
    companions: Sequence[str] = (),
    divisible: bool = False,
) -> Iterator[Fact]:
    yield Claim(
        path,
        "a CMake build tree",
        category=Category.BUILD,
        identity=os.path.relpath(path, os.path.dirname(tree)),
        restore=f"cmake --build {shlex.quote(tree)}",
        companions=companions,
        divisible=divisible,
    )
    yield Disposable(
        path, "compiled files that CMake's build lists", proof=Proof.PRODUCER_METADATA, spare=spare
    )
