"""Ollama's store: manifests that name blobs by their hashes."""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import evolve

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Content,
    Contradiction,
    Disposable,
    Fact,
    Host,
    IncompleteError,
    Namespace,
    Proof,
    Recovery,
    Unproven,
)
from cleanfw.kit import Original, compare, digest_of, env, every, home, protected
from cleanfw_adapters.models._allowance import TOO_MUCH, Allowance

_HOMES = every(home(".ollama"), home("/usr/share/ollama/.ollama"))
_STORES = every(_HOMES / "models", env("OLLAMA_MODELS"))
_REGISTRY = "registry.ollama.ai"
_BLOB = re.compile(r"(sha256-[0-9a-f]{64})(-partial(-\d+)?)?")
_GRACE = 3600
"""Seconds for which Ollama itself leaves a blob alone, since a manifest is written last."""
_MAX_MANIFEST = 4 << 20
_WORTH_LISTING = 1 << 20

Blobs = dict[str, os.stat_result]
Models = dict[frozenset[str], list[str]]
"""The manifests that name exactly these blobs. They are names for one model."""


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Ollama's unused blobs and partial downloads; its models for review",
        markers=("manifests",),
        nested=False,
        proofs=(Proof.CACHE_FORMAT,),
        variables=(*_STORES.variables, "OLLAMA_NOPRUNE", "XDG_DATA_HOME"),
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return _STORES(host)


def cleanfw_screen(host: Host) -> Iterator[Fact]:
    return protected(_HOMES / "id_ed25519", "Ollama's private key", host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name == "manifests":
        if not host.is_dir(root / _REGISTRY) or _STORES.names(root.parent, host):
            return
        root = root.parent
    if not host.is_dir(root / "blobs"):
        return
    try:
        files = (entry for entry in host.entries(root / "blobs") if entry.is_file(follow_symlinks=False))
        blobs = {
            one.name: status for one in files if _BLOB.fullmatch(one.name) and (status := host.stat(one))
        }
        models, doubt = _read_manifests(root, host)
    except IncompleteError:
        return  # the walk reports what it cannot read
    if blobs or models:
        yield from (Namespace(root / name, "Ollama's store") for name in ("blobs", "manifests"))
    users = defaultdict(list)
    for named, manifests in models.items():
        for blob in named:
            users[blob].append(_name(manifests[0]))
    allowance = Allowance()
    yield from _unnamed(
        root, {name: blobs[name] for name in blobs.keys() - users.keys()}, doubt, allowance, host
    )
    for named, manifests in models.items():
        own = {name: blobs[name] for name in named & blobs.keys() if len(users[name]) == 1 and not doubt}
        yield from _model(root, manifests, own, allowance, host)
    for name, status in blobs.items():
        if len(users[name]) > 1 and status.st_size >= _WORTH_LISTING:
            path, shown = root / "blobs" / name, f"shared by {', '.join(sorted(users[name]))}"
            yield Claim(path, "an Ollama blob", category=Category.MODEL, identity=name, name=shown)
            yield Contradiction(path, f"{len(users[name])} models share it; remove those first")


def _read_manifests(root: Path, host: Host) -> tuple[Models, str]:
    """The models, and why there may be others."""
    models: Models = defaultdict(list)
    top = f"{root}/manifests"
    is_known = [entry.path for entry in host.entries(root) if entry.name.startswith("manifests")] == [top]
    doubt = "" if is_known and host.is_dir(top) else "its manifests are not laid out as expected"
    for path, folder in sorted(host.folders(top).items()):
        for name in sorted(folder.files):
            relative = f"{path}/{name}"[len(top) + 1 :]
            if named := _named_blobs(f"{path}/{name}", host):
                models[named].append(f"{path}/{name}")
            elif name in folder.irregular or relative.count("/") >= 3:
                doubt = f"the manifest {relative} cannot be read"
    return models, doubt


def _named_blobs(manifest: str, host: Host) -> frozenset[str]:
    try:
        record = host.read_json(manifest, _MAX_MANIFEST)
        layers = [record["config"], *(record["layers"] or ())]
        return frozenset(layer["digest"].replace(":", "-") for layer in layers if layer["digest"])
    except (IncompleteError, KeyError, TypeError, AttributeError):
        return frozenset()


def _named_in_trash(root: Path, host: Host) -> set[str]:
    """The blobs that a trashed model needs to come back. Those that it shared did not go with it."""
    trashes = [host.xdg("data") / "Trash"]
    trashes += [top / name for top in root.parents for name in (f".Trash-{host.uid}", f".Trash/{host.uid}")]
    folders = [trash / "files" for trash in trashes if os.access(trash / "files", os.R_OK)]
    files = (entry.path for folder in folders for entry in host.entries(folder))
    return {blob for file in files if host.head(file, 1) == b"{" for blob in _named_blobs(file, host)}


def _name(manifest: str) -> str:
    """As `ollama list` shows it."""
    *folders, tag = manifest.rpartition("/manifests/")[2].split("/")
    return f"{'/'.join(folders)}:{tag}".removeprefix(f"{_REGISTRY}/library/").removeprefix(f"{_REGISTRY}/")


def _model(root: Path, manifests: list[str], own: Blobs, allowance: Allowance, host: Host) -> Iterator[Fact]:
    path, name = manifests[0], ", ".join(map(_name, manifests))
    yield Claim(
        path,
        f"the Ollama model {name}",
        category=Category.MODEL,
        identity=name,
        name=name,
        restore=f"ollama pull {_name(path)}, unless it was made here",
        recovery=Recovery.DOWNLOAD,
        companions=[*manifests[1:], *(root / "blobs" / blob for blob in sorted(own))],
    )
    status = host.stat(path)
    if status and (not host.removing(path) or allowance.take(sum(one.st_size for one in own.values()))):
        originals = {blob: Original(blob.removeprefix("sha256-")) for blob in own}
        found = compare(root / "blobs", originals, host, installed=status.st_mtime_ns, item=path)
        if obstacle := evolve(found, added=frozenset()).obstacle(path):
            yield obstacle
            return
    yield Unproven(path, "Ollama does not record whether a model was pulled or made here")


def _unnamed(root: Path, blobs: Blobs, doubt: str, allowance: Allowance, host: Host) -> Iterator[Fact]:
    """Blobs that no manifest names, and partial downloads together with the records of their parts."""
    if any(host.now() - status.st_mtime < _GRACE for status in blobs.values()):
        doubt = doubt or "a download may be under way; Ollama waits an hour too"
    if host.environ.get("OLLAMA_NOPRUNE", "").lower() not in ("", "0", "f", "false"):
        doubt = "OLLAMA_NOPRUNE says to keep unused blobs"
    if not os.access(root / "blobs", os.W_OK):
        doubt = doubt or "only Ollama's own user or root can remove it"
    trashed = _named_in_trash(root, host) if blobs else set()
    groups = defaultdict(list)
    for name in sorted(blobs):
        groups[re.sub(r"(?<=-partial)-\d+$", "", name)].append(root / "blobs" / name)
    for name, (path, *parts) in groups.items():
        is_partial = name.endswith("-partial")
        what = "an unfinished Ollama download" if is_partial else "an Ollama blob that no model names"
        yield Claim(
            path,
            what,
            category=Category.CACHE,
            identity=name,
            name=what,
            restore="it is downloaded again if a model needs it",
            recovery=Recovery.DOWNLOAD,
            companions=parts,
        )
        if doubt or name in trashed:
            yield Unproven(path, doubt or "a model in the trash needs it")
        elif not is_partial and (obstacle := _mismatch(path, blobs[name].st_size, allowance, host)):
            yield obstacle
        else:
            content = Content.UNVERIFIED if is_partial else Content.VERIFIED
            yield Disposable(path, what, proof=Proof.CACHE_FORMAT, content=content)


def _mismatch(blob: Path, size: int, allowance: Allowance, host: Host) -> Unproven | None:
    if not host.removing(blob):
        return None
    if not allowance.take(size):
        return Unproven(blob, TOO_MUCH)
    try:
        if blob.name == f"sha256-{digest_of(blob, host)}":
            return None
    except IncompleteError as error:
        return Unproven(blob, str(error))
    return Unproven(blob, "its content does not have the hash in its name", content=Content.CHANGED)


def cleanfw_sample(home: Any) -> None:
    def blob(content: str) -> dict[str, str]:
        digest = hashlib.sha256(content.encode()).hexdigest()
        os.utime(home.write(f".ollama/models/blobs/sha256-{digest}", content), (1e9, 1e9))
        return {"digest": f"sha256:{digest}"}

    blob("unnamed")
    manifest = json.dumps({"config": blob("config"), "layers": [blob("weights")]})
    home.write(f".ollama/models/manifests/{_REGISTRY}/library/tiny/latest", manifest)
    home.write(".ollama/id_ed25519")
