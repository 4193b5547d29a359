"""apt's downloaded archives, and the installed packages that it no longer needs."""

import os
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Hazard, Host, IncompleteError, Namespace, Proof
from cleanfw_adapters.system.apt.archives import archive_facts
from cleanfw_adapters.system.apt.autoremove import unneeded_packages
from cleanfw_adapters.system.apt.layout import find_layout, presumed_layout
from cleanfw_adapters.system.archives import unanswered


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="apt archives that a repository still lists; packages that apt no longer needs",
        proofs=(Proof.CACHE_FORMAT, Proof.MANAGER_EFFECT_SET),
        commands={
            "apt-config shell": (),
            "apt-get indextargets": (),
            "apt-helper cat-file": (),
            "apt-get --simulate autoremove": (),
            "apt-get autoremove": (Hazard.DESTRUCTIVE,),
        },
        requires=("apt-config", "apt-get"),
        variables=("APT_CONFIG",),
    )


def cleanfw_roots(host: Host) -> Iterator[Path]:
    try:
        layout = find_layout(host)
    except IncompleteError:
        layout = presumed_layout(host)  # inspecting it says what went wrong
    yield Path(layout.archives)
    if host.is_file(layout.marks):
        yield Path(layout.marks).parent


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    try:
        layout = find_layout(host)
    except IncompleteError as error:
        yield from (Namespace(root, "apt's folder"), unanswered(str(root), error))
        return
    if str(root) == layout.archives:
        yield Namespace(root, "apt's downloads")
        yield from _or_gap(archive_facts(layout, host), layout.archives)
    if str(root) == os.path.dirname(layout.marks):
        yield Namespace(root, "apt's package lists and marks")
        yield from _or_gap(unneeded_packages(layout, host), layout.marks)


def _or_gap(facts: Iterator[Fact], path: str) -> Iterator[Fact]:
    try:
        yield from facts
    except IncompleteError as error:
        yield unanswered(path, error)
