"""The classes that Maven's compiler plugin lists. Nothing lists the jars and the rest of `target`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cleanfw import Adapter, Category, Claim, Fact, Gap, Host, IncompleteError, Proof, Receipt, Step, Unproven
from cleanfw.kit import listed_output, naming, written

if TYPE_CHECKING:
    from cleanfw.testing import Home

_GOALS = {"compile": ("classes", "compile"), "testCompile": ("test-classes", "test-compile")}
"""Each goal's folder, and the phase that fills it."""
_MAGIC = b"\xca\xfe\xba\xbe"


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="The classes that Maven compiled",
        markers=("maven-status",),
        nested=False,
        proofs=(Proof.PRODUCER_METADATA,),
    )


def cleanfw_inspect(root: Path, host: Host) -> list[Fact]:
    try:
        return list(_outputs(root, host))
    except IncompleteError as error:
        return [Gap(root, str(error))]


def _outputs(root: Path, host: Host) -> Iterator[Fact]:
    project = root.parent.parent
    for goal, (name, phase) in _GOALS.items():
        runs = [one.path for one in host.entries(root / "maven-compiler-plugin" / goal)]
        folder = root.with_name(name)
        if not (going := {path for run in runs for path in _classes(folder, run, host)}):
            continue
        claim = Claim(
            folder,
            "Maven's compiled classes",
            category=Category.BUILD,
            identity=name,
            project=project,
            receipt=Receipt(project, (Step(("mvn", phase)),)),
        )
        sources = [path for run in runs for path in _lines(f"{run}/inputFiles.lst", host)]
        if gone := [path for path in (*sources, f"{project}/pom.xml") if not os.path.isfile(path)]:
            lost = naming(map(os.path.basename, gone), "source is gone", "sources are gone")
            yield from (claim, Unproven(folder, f"may be the last copy; {lost}"))
        elif sources:
            evidence = "classes that Maven's compiler plugin lists"
            yield from listed_output(claim, evidence, going, host, own=r"(?!.*\.class$).*")


def _classes(folder: Path, run: str, host: Host) -> Iterator[str]:
    """Those that this run of the compiler created, and that have not been written since."""
    record = host.stat(listing := f"{run}/createdFiles.lst")
    listed = set(_lines(listing, host))
    for top, found in host.folders(folder).items() if record and listed else ():
        for path in (f"{top}/{name}" for name in found.files):
            status = host.stat(path) if path[len(str(folder)) + 1 :] in listed else None
            if status and record and written(status) <= written(record) and host.head(path, 4) == _MAGIC:
                yield path


def _lines(path: str, host: Host) -> list[str]:
    return os.fsdecode(host.read(path)).splitlines() if host.is_file(path) else []


def cleanfw_sample(home: "Home") -> None:
    source, run = home.write("app/A.java"), "app/target/maven-status/maven-compiler-plugin/compile/default"
    home.write("app/pom.xml", "<project/>\n")
    home.write("app/target/classes/A.class", _MAGIC)
    home.write(f"{run}/inputFiles.lst", f"{source}\n")
    home.write(f"{run}/createdFiles.lst", "A.class\n")
