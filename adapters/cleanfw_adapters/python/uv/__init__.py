"""uv's cache. If all of it can go, uv removes it; else the entries that can are removed under uv's lock."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from cleanfw import (
    Adapter,
    Claim,
    Command,
    Disposable,
    Fact,
    Gap,
    Hazard,
    Host,
    IncompleteError,
    Namespace,
    Proof,
    Provenance,
    UnavailableError,
    Unproven,
)
from cleanfw.kit import TAG, env, every, home, setting, xdg
from cleanfw_adapters.python.uv.buckets import BUCKET, CACHE, TEMPORARY
from cleanfw_adapters.python.uv.packages import packages_alone

_SETTINGS = every(
    env("UV_CONFIG_FILE"), xdg("config", "uv/uv.toml"), home("/etc/xdg/uv/uv.toml"), home("/etc/uv/uv.toml")
)
_ROOTS = every(xdg("cache", "uv"), env("UV_CACHE_DIR"), setting(_SETTINGS, "toml", "cache-dir"))
_TOP_NAMES = rf"{BUCKET}|{TEMPORARY}|CACHEDIR\.TAG|\.gitignore|\.lock"
_OPTIONS = ("--no-config", "--offline", "--color", "never", "--cache-dir")
_QUERY_TIMEOUT = 5.0
# A clean that is cut short leaves half-deleted packages that uv would install, so its time grows with them.
_CLEAN_TIMEOUT, _PER_PACKAGE = 6.0, 2.0


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="uv's cache",
        searches_home=True,
        proofs=(Proof.MANAGER_EFFECT_SET, Proof.CACHE_FORMAT),
        commands={"uv cache dir": (), "uv cache clean": (Hazard.DESTRUCTIVE,)},
        requires=("uv",),
        variables=_ROOTS.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return _ROOTS(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    entries = host.entries(root)
    others = [entry.path for entry in entries if not re.fullmatch(_TOP_NAMES, entry.name)]
    if not any(re.fullmatch(BUCKET, entry.name) for entry in entries):
        yield from [Namespace(root, "uv's empty cache")] if entries and not others else []
        return
    yield Namespace(root, "uv's cache", excludes=others)
    facts = [fact for fact in CACHE.inspect(root, host) if fact.path not in others]
    evidence = next((fact for fact in facts if isinstance(fact, Disposable)), None)
    whole = next((fact for fact in facts if isinstance(fact, Claim) and fact.path == str(root)), None)
    yield from (fact for fact in facts if fact is not evidence and fact is not whole)
    if whole is None:
        return
    if evidence is None:
        yield whole
        return
    if doubt := _doubt(whole.path, host):
        yield from (whole, doubt)
        return
    fallback = list(packages_alone(whole, evidence, host, is_shared=bool(others)))
    yield evolve(whole, divisible=bool(fallback))
    yield from fallback
    if others and fallback:
        yield Unproven(root, f"is shared with {os.path.basename(others[0])}, which is not uv's")
    else:
        yield _by_uv(evidence, host)


def _doubt(root: str, host: Host) -> Fact | None:
    if not host.is_file(f"{root}/{TAG}"):
        return Unproven(root, f"lacks the {TAG} that uv writes")
    try:
        answer = host.run(Command(("uv", "cache", "dir", *_OPTIONS, root), timeout=_QUERY_TIMEOUT))
    except IncompleteError as error:
        return Gap(root, f"{error}; install or repair uv", unavailable=isinstance(error, UnavailableError))
    if answer.status or os.fsdecode(answer.stdout).removesuffix("\n") != root:
        return Gap(root, f"uv does not accept it as its cache: {answer.complaint}; update or repair uv")
    return None


def _by_uv(evidence: Disposable, host: Host) -> Disposable:
    """The same evidence with uv's own command, if that takes nothing which must stay."""
    root = evidence.path
    is_whole = all(os.path.basename(path) in (TAG, ".git", ".gitignore", ".lock") for path in evidence.leave)
    # Older uv removes the folder itself, which would break a link to it.
    is_linked_to = any(path.is_symlink() and os.path.realpath(path) == root for path in _ROOTS(host))
    if evidence.spare or is_linked_to or not is_whole:
        return evidence
    packages = sum(len(host.entries(one)) for one in host.entries(root) if one.name.startswith("archive-"))
    clean = Command(
        ("uv", "cache", "clean", *_OPTIONS, root),
        hazards=[Hazard.DESTRUCTIVE],
        env={"UV_LOCK_TIMEOUT": "1"},
        timeout=_CLEAN_TIMEOUT + _PER_PACKAGE * packages,
    )
    return evolve(
        evidence, proof=Proof.MANAGER_EFFECT_SET, provenance=Provenance.MANAGER_QUERY, leave=(), command=clean
    )
