"""Hugging Face's hub cache, its transfer caches and its tokens."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cleanfw import Adapter, Candidate, Confidence, Fact, Host, Proof, Provenance
from cleanfw.kit import TAG, Expand, Files, Place, Store, env, every, first, protected, read_tag, xdg
from cleanfw_adapters.models.huggingface.hub import inspect_hub

_EXPAND = Expand.TILDE | Expand.VARIABLES
_HOMES = every(env("HF_HOME", _EXPAND), xdg("cache", "huggingface"))
_NAMED_HUBS = every(env("HF_HUB_CACHE", _EXPAND), env("HUGGINGFACE_HUB_CACHE", _EXPAND))
_HUBS = every(_NAMED_HUBS, _HOMES / "hub")
_XET = every(env("HF_XET_CACHE"), _HOMES / "xet")
_TOKEN = env("HF_TOKEN_PATH", _EXPAND)
_TOKENS = every(
    _HOMES / "token",
    _HOMES / "stored_tokens",
    _TOKEN,
    Place(lambda host: [path.parent / "stored_tokens" for path in _TOKEN(host)]),
)
_LOCKS = ".locks"
_CHUNKS = Files(r"[\w-]{2}/[\w=-]{43,}/[\w-]{27}=")
_SHARDS = Files(r"[0-9a-f]{64}\.mdb", starts=b"HFRepoMetaData")
# The manual spells these folders with an underscore, and the program with a dash.
_TRANSFER_CACHES = {
    f"{kind}{joint}cache": (f"Hugging Face's cached {kind}s of transfers", files)
    for kind, files in (("chunk", _CHUNKS), ("shard", _SHARDS))
    for joint in "-_"
}


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Hugging Face's models, partial downloads and transfer caches",
        markers=(TAG, _LOCKS),
        nested=False,
        proofs=(Proof.CACHE_FORMAT,),
        variables=every(_HUBS, _XET, _TOKENS).variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return every(_HOMES, _HUBS, _XET)(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name in (TAG, _LOCKS):
        if _marks_a_hub(root, host) and not _HUBS.names(root.parent, host):
            yield from inspect_hub(root.parent, host, is_default=False)
        return
    if _HUBS.names(root, host):
        is_default = first(_NAMED_HUBS, _HOMES / "hub")(host)[0].resolve() == root
        yield from inspect_hub(root, host, is_default=is_default)
    if _XET.names(root, host):
        yield from _transfer_caches(root, host)
    if _HOMES.names(root, host) and host.is_dir(root / "datasets"):
        detail = "holds data sets that scripts prepared, perhaps from files that are gone"
        how = Provenance.DOCUMENTED_FORMAT
        yield Candidate(root / "datasets", detail, provenance=how, confidence=Confidence.OBSERVED)


def cleanfw_screen(host: Host) -> Iterator[Fact]:
    return protected(_TOKENS, "Hugging Face's access tokens", host)


def _marks_a_hub(marker: Path, host: Host) -> bool:
    """A program can name a cache of its own. Older versions leave no tag there, only their locks."""
    is_tagged = b"created by huggingface_hub" in read_tag(marker.with_name(TAG), host)
    return is_tagged == (marker.name == TAG)


def _transfer_caches(root: Path, host: Host) -> Iterator[Fact]:
    for endpoint in host.entries(root):
        for name, (what, files) in _TRANSFER_CACHES.items():
            yield from Store(f"{endpoint.name}/{name}", what, files).inspect(root, host)


def cleanfw_sample(home: Any) -> None:
    model, weights = ".cache/huggingface/hub/models--org--name", b"weights"
    digest, commit = hashlib.sha256(weights).hexdigest(), "c" * 40
    home.write(f"{model}/blobs/{digest}", weights)
    home.write(f"{model}/refs/main", commit)
    (home / model / "snapshots" / commit).mkdir(parents=True)
    (home / model / "snapshots" / commit / "model.bin").symlink_to(f"../../blobs/{digest}")
    home.write(f".cache/huggingface/hub/models--org--other/blobs/{digest}.incomplete")
    home.write(f".cache/huggingface/xet/server/shard-cache/{digest}.mdb", b"HFRepoMetaData\0")
    home.write(".cache/huggingface/token")
