"""Archives that a configured repository lists with the same size and hash.

`apt-get autoclean` is no guide: it removes exactly what cannot be downloaded again.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from cleanfw import (
    Category,
    Claim,
    Disposable,
    Fact,
    Host,
    IncompleteError,
    Lock,
    Proof,
    Provenance,
    Recovery,
    Unproven,
)
from cleanfw.kit import digest_of, worth_hashing
from cleanfw_adapters.system.apt.layout import NO_CACHES, Layout, ask
from cleanfw_adapters.system.apt.stanzas import stanzas

_COMPRESSIONS = ("", ".lz4", ".gz", ".xz", ".zst", ".bz2", ".lzma")
_LOCAL = ("file:", "copy:")


class Listing(NamedTuple):
    size: str
    sha256: str
    url: str


def archive_facts(debs: Sequence[os.DirEntry[str]], layout: Layout, host: Host) -> Iterator[Fact]:
    locks = (Lock(f"{layout.archives}/lock", "fcntl"),)
    identities = {deb.path: unquote(deb.name.removesuffix(".deb")) for deb in debs}
    for path, identity in identities.items():
        yield Claim(
            path,
            "an archive in apt's cache",
            category=Category.CACHE,
            identity=identity,
            restore="apt downloads it when needed",
            recovery=Recovery.DOWNLOAD,
            locks=locks,
        )
    packages = {os.fsencode(identity.partition("_")[0]) for identity in identities.values()}
    listed = _listings(packages, layout, host)
    sampled = worth_hashing(identities, host)
    for path, identity in identities.items():
        try:
            doubt = _doubt(path, listed.get(identity, ()), path in sampled, host)
        except IncompleteError as error:
            doubt = str(error)
        if doubt:
            yield Unproven(path, doubt if listed else f"{doubt}; apt update refreshes the lists")
        else:
            detail = "its repository still lists its hash"
            yield Disposable(path, detail, proof=Proof.CACHE_FORMAT, provenance=Provenance.MANAGER_METADATA)


def _doubt(path: str, listings: Sequence[Listing], by_content: bool, host: Host) -> str:
    if not listings:
        return "no repository lists this version, so it may be the only copy"
    size = str(status.st_size) if (status := host.stat(path)) else ""
    alike = [listing for listing in listings if listing.size == size]
    if alike and by_content:
        digest = digest_of(path, host)
        alike = [listing for listing in alike if listing.sha256 == digest]
    if not alike:
        return "differs from the archive that its repository lists"
    if not any(_is_elsewhere(listing, path) for listing in alike):
        return "its local repository has no other copy of it"
    return ""


def _is_elsewhere(listing: Listing, path: str) -> bool:
    """People make a repository of the cache itself, and delete local ones."""
    if not listing.url.startswith(_LOCAL):
        return True
    try:
        copy = os.path.realpath("/" + unquote(listing.url.partition(":")[2]).lstrip("/"))
        return os.path.dirname(copy) != os.path.dirname(path) and str(os.path.getsize(copy)) == listing.size
    except (OSError, ValueError):
        return False


def _listings(packages: set[bytes], layout: Layout, host: Host) -> dict[str, list[Listing]]:
    """What the repositories offer, by `package_version_architecture`."""
    helper = os.path.join(os.path.dirname(layout.methods), "apt-helper")
    listed = defaultdict(list)
    for path, repository in _package_lists(layout, host):
        for record in stanzas(ask(host, helper, "cat-file", path), packages):
            if "SHA256" in record and "Size" in record:
                identity = "_".join(record.get(key, "") for key in ("Package", "Version", "Architecture"))
                url = f"{repository}/{record.get('Filename', '')}"
                listed[identity].append(Listing(record["Size"], record["SHA256"].lower(), url))
    return listed


def _package_lists(layout: Layout, host: Host) -> Iterator[tuple[str, str]]:
    """Each downloaded list of a source that is still configured, and that source's address."""
    # Shown no lists, apt names the ones that it wants without first indexing them all.
    blind = ("-o", "Dir::State::lists=/dev/null", "-o", "Dir::State::status=/dev/null")
    query = (
        "indextargets",
        "--no-release-info",
        "--format",
        "$(FILENAME) $(REPO_URI)",
        "Created-By: Packages",
    )
    for line in os.fsdecode(ask(host, "apt-get", *NO_CACHES, *blind, *query)).splitlines():
        name, _, repository = line.partition(" ")
        stem = os.path.join(layout.lists, os.path.basename(name.removeprefix("/dev/null")))
        path = next((stem + suffix for suffix in _COMPRESSIONS if os.path.isfile(stem + suffix)), None)
        if path and not repository.startswith("cdrom:"):
            yield path, repository
