"""Checkouts of Git dependencies. Cargo makes them again from its clones, which may be the only copy."""

import os
from collections.abc import Iterator

from attrs import evolve

from cleanfw import Category, Claim, Content, Disposable, Fact, Host, IncompleteError, Lock, Proof, Unproven
from cleanfw.kit import compare_checkout, repository, unpacked_at
from cleanfw_adapters.rust.cargo_home.registry import MARKER, subfolders


def checkout_facts(top: str, locks: tuple[Lock, ...], host: Host) -> Iterator[Fact]:
    for name, folder in subfolders(f"{top}/checkouts", host).items():
        for commit, path in subfolders(folder, host).items():
            if not (host.is_file(f"{path}/{MARKER}") and host.is_dir(f"{path}/.git")):
                continue
            yield Claim(
                path,
                "Cargo's checkout of a Git dependency",
                category=Category.CACHE,
                identity=f"{name} {commit}",
                restore="cargo fetch",
                locks=locks,
                owns_contents=True,
            )
            try:
                obstacle = _edit(path, host) or _unshared_history(path, f"{top}/db/{name}", host)
            except IncompleteError as error:
                obstacle = Unproven(path, str(error))
            yield obstacle or Disposable(path, "equal to a commit in Cargo's clone", proof=Proof.CACHE_FORMAT)


def _edit(checkout: str, host: Host) -> Unproven | None:
    found = compare_checkout(checkout, host, installed=unpacked_at(checkout, f"{checkout}/{MARKER}", host))
    return evolve(found, added=found.added - {MARKER}).obstacle(checkout)


def _unshared_history(checkout: str, clone: str, host: Host) -> Unproven | None:
    if not host.is_file(f"{clone}/HEAD"):
        return Unproven(
            checkout, "Cargo's clone is gone, so it may be the only copy", content=Content.VERIFIED
        )
    with repository(checkout) as ours, repository(clone) as theirs:
        tips = [ours.head.target, *(one.resolve().target for one in ours.references.objects)]
        if not str(tips[0]).startswith(os.path.basename(checkout)) or any(tip not in theirs for tip in tips):
            return Unproven(checkout, "holds a commit or a stash that was made here", content=Content.CHANGED)
        if ours.listall_submodules():
            return Unproven(checkout, "may hold the only copy of a submodule", content=Content.VERIFIED)
    return None
