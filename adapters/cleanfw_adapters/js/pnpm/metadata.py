"""pnpm's cache folder: what registries said about packages, and the installations of `pnpm dlx`."""

import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Category, Claim, Content, Fact, Host, IncompleteError, Namespace, Recovery, Unproven
from cleanfw.kit import Files, Store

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
    documents = Files(r"[^/]+/.+\.jsonl?", check=_check_document)
    if facts := list(Store("", "pnpm's cache of registry metadata", documents).inspect(folder, host)):
        yield from (Namespace(folder, "pnpm's metadata cache"), *facts)


def _check_document(path: str, host: Host) -> Unproven | None:
    if _DOCUMENT.match(host.head(path, _HEAD)):
        return None
    return Unproven(path, "is not a registry's document about a package", content=Content.CHANGED)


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
