"""The archives that apt's configured repositories list.

`apt-get autoclean` is no guide: it removes exactly what cannot be downloaded again.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from cleanfw import Fact, Host, Lock
from cleanfw_adapters.system.apt.layout import NO_CACHES, Layout, ask
from cleanfw_adapters.system.apt.stanzas import stanzas
from cleanfw_adapters.system.archives import Listing, archive_claim, archives_in, evidence

_COMPRESSIONS = ("", ".lz4", ".gz", ".xz", ".zst", ".bz2", ".lzma")


def archive_facts(layout: Layout, host: Host) -> Iterator[Fact]:
    locks = (Lock(f"{layout.archives}/lock", "fcntl"),)
    debs = {
        path: unquote(os.path.basename(path)[:-4]) for path in archives_in(layout.archives, (".deb",), host)
    }
    if debs:
        yield from (archive_claim(path, "apt", locks) for path in debs)
        listed = _listings({os.fsencode(name.partition("_")[0]) for name in debs.values()}, layout, host)
        hint = "" if listed else "; apt update refreshes the lists"
        yield from evidence({path: listed[name] for path, name in debs.items()}, host, hint=hint)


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
