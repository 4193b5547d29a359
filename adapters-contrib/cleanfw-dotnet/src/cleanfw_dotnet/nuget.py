"""NuGet's global packages. Each version's folder holds the archive that it was unpacked from."""

import base64
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from attrs import evolve

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Content,
    Disposable,
    Fact,
    Host,
    IncompleteError,
    Namespace,
    Proof,
    Recovery,
    Unproven,
)
from cleanfw.kit import Manifest, Original, compare, digest_of, env, every, home, read_zip, unpacked_at

_ROOTS = every(home(".nuget/packages"), env("NUGET_PACKAGES"))
_RECORD = ".nupkg.metadata"
_NOT_UNPACKED = re.compile(r"_rels/\.rels|\[Content_Types\]\.xml|.*\.psmdcp")


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="NuGet's packages that a feed should still have",
        proofs=(Proof.CACHE_FORMAT,),
        variables=_ROOTS.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return _ROOTS(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    folders = host.folders(root).items()
    packages = [Path(path) for path, one in folders if _RECORD in one.files and Path(path).parents[1] == root]
    if packages:  # a variable can point anywhere
        yield Namespace(root, "NuGet's packages")
    for folder in packages:
        yield Claim(
            folder,
            "a package that NuGet installed",
            category=Category.CACHE,
            identity=f"{folder.parent.name} {folder.name}",
            restore="dotnet restore",
            recovery=Recovery.DOWNLOAD,
        )
        archive = folder / f"{folder.parent.name}.{folder.name}.nupkg"
        try:
            obstacle = _edit(archive, host) or _needed(archive, host)
        except IncompleteError as error:
            obstacle = Unproven(folder, str(error))
        yield obstacle or Disposable(folder, "equal to the archive from its feed", proof=Proof.CACHE_FORMAT)


def _edit(archive: Path, host: Host) -> Unproven | None:
    def archived() -> Manifest:
        recorded = base64.b64encode(bytes.fromhex(digest_of(archive, host, "sha512")))
        if host.head(f"{archive}.sha512", 256).strip() != recorded:
            raise IncompleteError("its archive differs from the hash that NuGet recorded")
        files = {unquote(name): one for name, one in read_zip(archive, host).items()}
        return {
            name.lower() if name.endswith(".nuspec") and "/" not in name else name: original
            for name, original in files.items()
            if not _NOT_UNPACKED.fullmatch(name)
        } | dict.fromkeys((_RECORD, archive.name, f"{archive.name}.sha512"), Original(""))

    folder = str(archive.parent)
    found = compare(folder, archived, host, installed=unpacked_at(folder, f"{folder}/{_RECORD}", host))
    # NUGET_XMLDOC_MODE=skip leaves the documentation out.
    return evolve(
        found, deleted=frozenset(one for one in found.deleted if not one.endswith(".xml"))
    ).obstacle(folder)


def _needed(archive: Path, host: Host) -> Unproven | None:
    folder, source = archive.parent, str(host.read_json(archive.with_name(_RECORD)).get("source", ""))
    if any("DotnetToolSettings.xml" in one.files for one in host.folders(folder / "tools").values()):
        return Unproven(folder, "is a tool, which runs from here", content=Content.VERIFIED)
    if source.startswith(("https://", "http://")) or (
        source.startswith("/") and _has_copy(source, archive, host)
    ):
        return None
    return Unproven(
        folder,
        "its feed is unknown or no longer has it, so it may be the only copy",
        content=Content.VERIFIED,
    )


def _has_copy(feed: str, archive: Path, host: Host) -> bool:
    """A local feed is flat, or laid out as the global packages are."""
    flat = (one.path for one in host.entries(feed) if one.name.lower() == archive.name)
    copies = {os.path.realpath(path) for path in (*flat, os.path.join(feed, *archive.parts[-3:]))} - {
        str(archive)
    }
    return any(digest_of(path, host) == digest_of(archive, host) for path in filter(host.is_file, copies))
