"""The compiled files in `bin` and `obj`. Copied content stays, as a program may write to it."""

import os
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from cleanfw import Adapter, Category, Claim, Fact, Gap, Host, IncompleteError, Proof, Receipt, Step, Unproven
from cleanfw.kit import listed_output, naming, written
from cleanfw_dotnet.symbols import source_files

_LISTING = ".FileListAbsolute.txt"
_COMPILED = (b"MZ", b"\x7fELF", b"BSJB")
_OWN = r".*\.(deps|runtimeconfig)\.json|.*\.(cache|editorconfig|Up2Date|CopyComplete|g\.cs)|.*Assembly\w+\.cs"
_SLACK = 1_000_000_000  # nanoseconds; copying to `bin` follows the last write to `obj`


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="What dotnet build compiled",
        markers=("obj",),
        nested=False,
        proofs=(Proof.PRODUCER_METADATA,),
    )


def cleanfw_inspect(root: Path, host: Host) -> list[Fact]:
    try:
        return list(_builds(root, host))
    except IncompleteError as error:
        return [Gap(root, str(error))]


def _builds(root: Path, host: Host) -> Iterator[Fact]:
    if host.is_dir(root) and host.is_file(record := root / "project.assets.json"):
        assets = host.read(record)
        for folder, found in host.folders(root).items():
            for name in found.files:
                if name.endswith(_LISTING) and name not in found.irregular:
                    yield from _build(Path(folder, name), root.parent, assets, host)


def _build(listing: Path, project: Path, assets: bytes, host: Host) -> Iterator[Fact]:
    """One configuration, framework and perhaps runtime, which the path of its listing names."""
    file, variant = listing.name.removesuffix(_LISTING), listing.parent.relative_to(project / "obj")
    if not 2 <= len(variant.parts) <= 3:
        return
    options = (word for pair in zip(("-c", "-f", "-r"), variant.parts, strict=False) for word in pair)
    claim = Claim(
        listing.parent,
        "a .NET build",
        category=Category.BUILD,
        identity=f"{file} {variant}",
        project=project,
        receipt=Receipt(project, (Step(("dotnet", "build", file, *options)),)),
    )
    listed = [
        path
        for path in os.fsdecode(host.read(listing)).splitlines()
        if os.path.realpath(path.replace("\0", "")) == path
    ]
    compiled = set(_compiled(listed, claim.path, assets, host))
    doubt = _lost_sources(compiled, claim.path, project / file, host)
    for folder in (claim.path, str(project / "bin" / variant)):
        if going := {path for path in compiled if path.startswith(f"{folder}/")}:
            part = evolve(claim, path=folder)
            evidence, own = "compiled files that the build lists", f"{_OWN}|.*{_LISTING}"
            yield from (
                (part, Unproven(folder, doubt))
                if doubt
                else listed_output(part, evidence, going, host, own=own)
            )


def _compiled(listed: list[str], obj: str, assets: bytes, host: Host) -> Iterator[str]:
    """What was compiled into `obj`, its copies, and unchanged copies from packages and other projects."""
    statuses = {path: status for path in listed if (status := host.stat(path))}
    made = {(one.st_size, one.st_mtime_ns) for path, one in statuses.items() if path.startswith(f"{obj}/")}
    made |= {(one.st_size, one.st_mtime_ns) for one in [host.stat(f"{obj}/apphost")] if one}
    finished = host.folders(obj)[obj].written + _SLACK
    for path, status in statuses.items():
        asset = os.fsencode(f'/{os.path.basename(path)}"').replace(b'.pdb"', b'.dll"')
        is_known = (status.st_size, status.st_mtime_ns) in made or (
            asset in assets and written(status) <= finished
        )
        if is_known and host.head(path, 4).startswith(_COMPILED):
            yield path


def _lost_sources(compiled: set[str], obj: str, project_file: Path, host: Host) -> str:
    project = project_file.parent
    symbols = (path for path in compiled if path.endswith(".pdb") and os.path.dirname(path) == obj)
    named = [name for path in symbols for name in source_files(host.read(path))]
    if not (sources := [name for name in named if name.startswith(f"{project}/")]):
        return "its sources are not listed, so it may be the last copy"
    # What source generators write is listed below `obj`, but is never saved there.
    needed = [str(project_file), *(name for name in sources if not name.startswith(f"{project}/obj/"))]
    gone = (os.path.basename(name) for name in needed if not os.path.isfile(name))
    return (lost := naming(gone, "source is gone", "sources are gone")) and f"may be the last copy; {lost}"
