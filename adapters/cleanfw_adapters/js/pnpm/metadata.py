"""pnpm's cache folder: what registries said about packages, and the installations of `pnpm dlx`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Category, Claim, Fact, Host, IncompleteError, Namespace, Recovery, Unproven
from cleanfw_adapters.js.npm.shards import cache_claim, offer, withhold

_METADATA_FOLDER = re.compile(r"metadata(-full|-ff|-full-filtered)?(-v[\d.]+)?")
_DOCUMENT = re.compile(rb'pnpm-meta-v\d+ |\{.*"(dist-tags|distTags|versions)":\s*\{', re.DOTALL)
_HEAD = 4096


def inspect(root: Path, host: Host) -> Iterator[Fact]:
    try:
        entries = host.entries(root)
        for versioned in [entry for entry in entries if re.fullmatch(r"v\d+", entry.name)]:
            entries += host.entries(versioned.path) if versioned.is_dir(follow_symlinks=False) else []
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                continue
            if _METADATA_FOLDER.fullmatch(entry.name):
                yield from _metadata(entry.path, host)
            elif entry.name == "dlx":
                yield from _dlx_installations(entry.path, host)
    except IncompleteError:
        return  # the walk reports what it cannot read, and nothing more is claimed


def _metadata(folder: str, host: Host) -> Iterator[Fact]:
    claim = cache_claim(folder, "is pnpm's cache of registry metadata", "pnpm")
    try:
        files = [entry for entry in host.walk(folder) if not entry.is_dir(follow_symlinks=False)]
    except IncompleteError as error:
        yield from withhold(claim, str(error))
        return
    spare = [entry.path for entry in files if not _is_document(entry, folder, host)]
    if len(spare) < len(files):
        yield Namespace(folder, "pnpm's metadata cache")
        yield from offer(claim, "holds copies of what registries list for each package", spare)


def _is_document(entry: os.DirEntry[str], folder: str, host: Host) -> bool:
    is_below_registry = "/" in entry.path[len(folder) + 1 :]
    is_named = is_below_registry and entry.name.endswith((".json", ".jsonl"))
    return is_named and _DOCUMENT.match(host.head(entry.path, _HEAD)) is not None


def _dlx_installations(folder: str, host: Host) -> Iterator[Fact]:
    for entry in host.entries(folder):
        if entry.is_dir(follow_symlinks=False) and host.stat(f"{entry.path}/pkg"):
            yield Claim(
                entry.path,
                "was installed by pnpm dlx",
                category=Category.ENVIRONMENT,
                identity=entry.name,
                restore="pnpm dlx installs it again on its next run",
                recovery=Recovery.DOWNLOAD,
            )
            yield Unproven(entry.path, "is a pnpm dlx installation, which no tracked lockfile describes")
