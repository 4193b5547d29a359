"""CMake build trees. Only compiled files that the generator lists as its outputs go."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Category, Claim, Fact, Host, Receipt, Step
from cleanfw.kit import read_rules
from cleanfw_adapters.builds.compiled import Build, compiled_output, is_rebuildable, unusual_targets
from cleanfw_adapters.builds.graphs import Graph, absolute, built_by_ninja, compiled, reachable, read_ninja

_CACHE = "CMakeCache.txt"
_SETTING = re.compile(r"^CMAKE_(CACHEFILE_DIR|HOME_DIRECTORY|GENERATOR):INTERNAL=(.*?)\r?$", re.MULTILINE)
_LISTED = re.compile(r'^  "([^"\n]+)"$', re.MULTILINE)
_OWN = (
    r"(.*/)?(CMakeFiles(/.*)?|Makefile|[^/]*\.cmake|[^/]*-prefix)|_deps(/.*)?|\.cmake|Testing"
    r"|CMakeCache\.txt|build(-\w+)?\.ninja|\.ninja_\w+|compile_commands\.json|install_manifest\.txt"
)
Options = list[list[str]]
"""For each run of `cmake --build` that is needed."""


def cmake_facts(tree: str, host: Host) -> Iterator[Fact]:
    settings = dict(_SETTING.findall(os.fsdecode(host.read(f"{tree}/{_CACHE}"))))
    place, source = settings.get("CACHEFILE_DIR", ""), settings.get("HOME_DIRECTORY", "")
    # An outer build only has a stamp for an external project, and would not build it again.
    is_external = any(host.stat(folder / _CACHE) for folder in Path(tree).parents)
    if is_external or not source or not is_rebuildable(tree, place, f"{source}/CMakeLists.txt"):
        return
    if settings.get("GENERATOR", "").startswith("Ninja") and host.is_file(f"{tree}/.ninja_log"):
        build, runs = _ninja(tree, host)
    elif settings.get("GENERATOR") == "Unix Makefiles":
        build, runs = _make(tree, place, host)
    else:
        return
    claim = Claim(
        tree,
        "a CMake build tree",
        category=Category.BUILD,
        identity=os.path.basename(tree),
        project=os.path.realpath(source),
        receipt=Receipt(source, tuple(Step(("cmake", "--build", tree, *options)) for options in runs)),
    )
    yield from compiled_output(claim, build, host, own=_OWN)


def _ninja(tree: str, host: Host) -> tuple[Build, Options]:
    built, whole, runs = built_by_ninja(tree, host), Graph(), Options()
    names = (re.fullmatch(r"build-(\w+)\.ninja", entry.name) for entry in host.entries(tree))
    configurations = {name[0]: ["--config", name[1]] for name in names if name}
    for file, options in (configurations or {"build.ninja": []}).items():
        whole |= (graph := read_ninja(tree, file, host))
        if not built.isdisjoint(graph):
            runs.append(options + _targets(unusual_targets(tree, built, graph)))
    return Build(built, whole, f"{tree}/{min(configurations, default='build.ninja')}"), runs


def _make(tree: str, configured_as: str, host: Host) -> tuple[Build, Options]:
    """Each target that is compiled here has a makefile, and a script that lists what `make clean` removes."""
    generated = f"{tree}/CMakeFiles/Makefile.cmake"
    graph = {generated: absolute(tree, _listed(generated, host))}
    usual = reachable(_rules(tree, f"{tree}/CMakeFiles/Makefile2", host), [f"{tree}/all"])
    targets: dict[str, str] = {}
    for line in set(os.fsdecode(host.read(f"{tree}/CMakeFiles/TargetDirectories.txt")).splitlines()):
        target = tree + line.removeprefix(configured_as)
        if line.startswith(f"{configured_as}/") and host.is_file(f"{target}/flags.make"):
            graph |= _rules(tree, f"{target}/build.make", host)
            outputs = absolute(f"{target}/../..", _listed(f"{target}/cmake_clean.cmake", host))
            targets |= dict.fromkeys(outputs, target)
    built = set(compiled(targets, tree, host))
    extra = {Path(targets[path]).stem for path in built if f"{targets[path]}/all" not in usual}
    return Build(built, graph, generated), [_targets(sorted(extra))]


def _listed(script: str, host: Host) -> list[str]:
    """The items of the first list in one of CMake's scripts."""
    text = os.fsdecode(host.read(script)) if host.is_file(script) else ""
    return _LISTED.findall(re.split(r"\n *\)\n", text, maxsplit=1)[0])


def _rules(tree: str, makefile: str, host: Host) -> Graph:
    rules = read_rules(makefile, host).items()
    return {path: absolute(tree, inputs) for name, inputs in rules for path in absolute(tree, [name])}


def _targets(extra: list[str]) -> list[str]:
    return ["--target", "all", *extra] if extra else []
