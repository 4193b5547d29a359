"""Offering the compiled files of a configured build tree, apart from those that may be the last copy.

The configuration, generated and fetched sources, and the stamps that keep those from being fetched anew all
stay, so building again gives the same result.
"""

import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from attrs import evolve

from cleanfw import Claim, Disposable, Fact, Host, Proof, Recovery, Unproven
from cleanfw.kit import listed_output, part_of
from cleanfw_adapters.builds.graphs import Graph, is_object, reachable

_EVIDENCE = "compiled files that its build lists"
_OBJECTS_FOLDER = re.compile(r"(.*?/(CMakeFiles|[^/]+\.p))/")
_SHARED = re.compile(r"\.so(\.\d+)*$")
_SCRIPTS = ("/CMakeLists.txt", ".cmake", "/meson.build")


class Build(NamedTuple):
    compiled: Collection[str]
    graph: Graph
    generated: str
    """The file that was written along with the graph. Its inputs there are the project's build scripts."""


def is_rebuildable(tree: str, configured_as: str, script: str) -> bool:
    """Both generators refuse a tree that was moved or copied. In-source builds are not told apart."""
    if not (os.path.isabs(configured_as) and os.path.isabs(script)) or "\0" in configured_as + script:
        return False
    is_apart = not os.path.realpath(script).startswith(f"{tree}/")
    return os.path.realpath(configured_as) == tree and is_apart and os.path.isfile(script)


def compiled_output(claim: Claim, build: Build, host: Host, *, own: str) -> Iterator[Fact]:
    """`own` matches the generator's other files, by their names in the tree."""
    linked = sorted(path for path in build.compiled if not is_object(path))
    held = dict(_last_copies(linked, build, host))
    if held:  # a program that stays needs its libraries
        reason = f"{os.path.basename(min(held))} stays, and may load it"
        held = {path: reason for path in linked if _SHARED.search(path)} | held
    for path, reason in held.items():
        yield evolve(part_of(claim, path), receipt=None, recovery=Recovery.NONE)
        yield Unproven(path, reason)
    if not (going := set(build.compiled) - held.keys()):
        return
    yield from listed_output(evolve(claim, divisible=True), _EVIDENCE, going, host, own=own, held=held)
    # A link to compile_commands.json, or a fetched repository, holds back the tree but not its parts.
    folders = {path: _OBJECTS_FOLDER.match(path, len(claim.path)) for path in going}
    for folder in sorted({claim.path + match[1] for match in folders.values() if match}):
        inside = [path for path in held if path.startswith(f"{folder}/")]
        yield from listed_output(part_of(claim, folder), _EVIDENCE, going, host, own=".*", held=inside)
    if programs := sorted(path for path, match in folders.items() if not match):
        yield evolve(part_of(claim, programs[0]), companions=programs[1:])
        yield Disposable(programs[0], _EVIDENCE, proof=Proof.PRODUCER_METADATA)


def _last_copies(linked: list[str], build: Build, host: Host) -> Iterator[tuple[str, str]]:
    graph = build.graph
    missing = {path for path in reachable(graph, linked) - graph.keys() if not os.path.exists(path)}
    scripts = _changed_scripts(build, host)
    for path in linked:
        name = re.sub(r"^lib(?=.*\.(a|so))|\.(a|so)(\.\d+)*$", "", os.path.basename(path))
        if path not in graph or (
            scripts and not re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", scripts)
        ):
            yield path, "may be the last copy: its target is gone"
        elif missing and (gone := missing & reachable(graph, [path])):
            yield path, f"may be the last copy: {os.path.basename(min(gone))} is gone"


def _changed_scripts(build: Build, host: Host) -> str:
    """The text of the build scripts, if one changed after the graph was written, which may then be stale."""
    scripts = [path for path in build.graph.get(build.generated, ()) if path.endswith(_SCRIPTS)]
    graph, *statuses = (host.stat(path) for path in (build.generated, *scripts))
    if graph and all(one and one.st_mtime_ns <= graph.st_mtime_ns for one in statuses):
        return ""
    own = (path for path in scripts if "/Modules/" not in path and os.path.isfile(path))
    return "\n" + re.sub(r"#.*", "", "\n".join(os.fsdecode(host.read(path, follow=True)) for path in own))


def unusual_targets(tree: str, compiled: Collection[str], graph: Graph) -> list[str]:
    """The programs and libraries of a Ninja graph that a plain build would leave out."""
    usual = reachable(graph, [f"{tree}/all"])
    found = (path for path in compiled if path in graph and path not in usual and not is_object(path))
    return sorted(os.path.relpath(path, tree) for path in found if not os.path.islink(path))
