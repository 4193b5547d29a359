"""apt's downloaded archives, and the installed packages that it no longer needs."""

import os
from collections.abc import Iterator
from pathlib import Path

from cleanfw import (
    Adapter,
    Fact,
    Gap,
    Hazard,
    Host,
    IncompleteError,
    Namespace,
    Proof,
    Provenance,
    UnavailableError,
)
from cleanfw_adapters.system.apt.layout import Layout, find_layout, presumed_layout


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
    )


def cleanfw_roots(host: Host) -> Iterator[Path]:
    if host.which("apt-config") is None:
        return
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
        yield _gap(str(root), error)
        return
    if str(root) == layout.archives:
        yield from _archives(layout, host)
    if str(root) == os.path.dirname(layout.marks):
        yield from _unneeded(layout, host)


def _archives(layout: Layout, host: Host) -> Iterator[Fact]:
    yield Namespace(layout.archives, "apt's downloads")
    try:
        entries = host.entries(layout.archives)
        if debs := [
            one for one in entries if one.name.endswith(".deb") and one.is_file(follow_symlinks=False)
        ]:
            from cleanfw_adapters.system.apt.archives import archive_facts

            yield from archive_facts(debs, layout, host)
    except IncompleteError as error:
        yield _gap(layout.archives, error)


def _unneeded(layout: Layout, host: Host) -> Iterator[Fact]:
    from cleanfw_adapters.system.apt.autoremove import unneeded_packages

    yield Namespace(os.path.dirname(layout.marks), "apt's package lists and marks")
    try:
        yield from unneeded_packages(layout, host)
    except IncompleteError as error:
        yield _gap(layout.marks, error)


def _gap(path: str, error: IncompleteError) -> Gap:
    unavailable = isinstance(error, UnavailableError)
    return Gap(path, str(error), provenance=Provenance.MANAGER_QUERY, unavailable=unavailable)
