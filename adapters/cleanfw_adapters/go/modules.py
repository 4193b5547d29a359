"""Go's module cache. An unpacked module, its zip and the hash that Go recorded are one item."""

import base64
import hashlib
import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from cleanfw import Category, Claim, Fact, Host, IncompleteError, Lock, Recovery, Unproven
from cleanfw.kit import (
    Manifest,
    Original,
    archive_and_copy,
    compare,
    digest_of,
    read_zip,
    unpacked_at,
)
from cleanfw_adapters.go.origins import Origins


def is_module_cache(root: Path, host: Host) -> bool:
    return host.is_dir(root / "cache") and host.is_dir(root / "cache/download")


def module_facts(root: str, host: Host) -> Iterator[Fact]:
    downloads, origins = f"{root}/cache/download", Origins(root, host)
    archives = {
        f"{path[len(downloads) + 1 : -3]}@{name[:-4]}": f"{path}/{name}"
        for path, folder in host.folders(downloads).items()
        for name in folder.files
        if path.endswith("/@v") and name.endswith(".zip") and name not in folder.irregular
    }
    copies = {
        entry.path[len(root) + 1 :]: entry.path
        for entry in host.walk(root, lambda folder: "@" not in folder.name and folder.path != f"{root}/cache")
        if "@v" in entry.name and entry.is_dir(follow_symlinks=False)
    }
    for name in sorted({*archives, *copies}):
        stem = f"{downloads}/{'/@v/'.join(name.rsplit('@', 1))}"
        archive, copy = archives.get(name, ""), copies.get(name, "")
        claim = Claim(
            copy or archive,
            "a module in Go's cache",
            category=Category.CACHE,
            identity=re.sub(r"!([a-z])", lambda escape: escape[1].upper(), name),
            restore="go mod download",
            recovery=Recovery.DOWNLOAD,
            companions=[f"{stem}.ziphash"],
            locks=(Lock(f"{stem}.lock"),),
        )
        try:
            edit = _edit(claim, stem, archive, host)
            doubt = origins.doubt(claim.identity.rpartition("@")[0], f"{stem}.zip")
        except IncompleteError as error:
            doubt, edit = str(error), Unproven(claim.path, str(error))
        evidence = "a public module that matches Go's hash"
        yield from archive_and_copy(claim, evidence, archive=archive, doubt=doubt, edit=edit)


def _edit(claim: Claim, stem: str, archive: str, host: Host) -> Unproven | None:
    """How the unpacked copy differs. Raises `IncompleteError` if there is nothing sound to compare with."""
    recorded = host.head(f"{stem}.ziphash", 256).strip()
    if not recorded.startswith(b"h1:"):
        raise IncompleteError("Go recorded no hash for it, so edits cannot be ruled out")

    @cache
    def original() -> Manifest:
        strip = claim.identity.count("/") + 1
        files = read_zip(archive, host, strip=strip) if archive else _present(claim.path, host)
        if _h1(claim.identity, files) != recorded:
            raise IncompleteError(f"{'its zip' if archive else 'it'} differs from the hash that Go recorded")
        return files

    zipped, record = host.stat(archive), host.stat(f"{stem}.ziphash")
    if zipped and record and (host.removing(claim.path) or zipped.st_mtime_ns > record.st_mtime_ns):
        original()
    if claim.path == archive:
        return None
    # Go's last step is to delete a marker that lies beside the zip.
    installed = unpacked_at(claim.path, os.path.dirname(stem), host)
    return compare(claim.path, original, host, installed=installed).obstacle(claim.path)


def _present(copy: str, host: Host) -> Manifest:
    files = (f"{path}/{name}" for path, folder in host.folders(copy).items() for name in folder.files)
    return {path[len(copy) + 1 :]: Original(digest_of(path, host)) for path in files}


def _h1(module: str, files: Manifest) -> bytes:
    """The hash of `go.sum`: that of a sorted list of the files' hashes and names."""
    listing = "".join(f"{files[name].digest}  {module}/{name}\n" for name in sorted(files, key=os.fsencode))
    return b"h1:" + base64.b64encode(hashlib.sha256(os.fsencode(listing)).digest())
