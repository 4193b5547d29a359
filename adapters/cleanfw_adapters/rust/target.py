"""Cargo's target directories. A profile such as `target/debug` goes whole or not at all."""

from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from cleanfw import (
    Adapter,
    Candidate,
    Category,
    Claim,
    Content,
    Disposable,
    Fact,
    Gap,
    Host,
    IncompleteError,
    Lock,
    Proof,
    Receipt,
    Unproven,
)
from cleanfw.kit import TAG, divide, part_of, read_tag
from cleanfw_adapters.rust.products import Products
from cleanfw_adapters.rust.rebuilding import build_receipt, doc_receipt, project_around
from cleanfw_adapters.rust.target_layout import LOCKS, Profile, is_profile, is_rustdoc

_DOC_RECORD = ".rustdoc_fingerprint.json"
_RECORDS = {
    ".rustc_info.json": b'{"rustc_fingerprint"',
    _DOC_RECORD: b'{"rustc_vv"',
    ".future-incompat-report.json": b'{"version"',
}
_MAX_NESTING = 2  # target/rust-analyzer/<platform>
_EVIDENCE = "Cargo's build output"


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Cargo's target directories",
        markers=(TAG, LOCKS[0], _DOC_RECORD),
        proofs=(Proof.PRODUCER_METADATA,),
    )


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name == TAG:
        return _tagged(root.parent, host)
    return _untagged(root.with_name("doc") if root.name == _DOC_RECORD else root.parent, host)


def _tagged(folder: Path, host: Host) -> Iterator[Fact]:
    # Cargo tags its home's registry and git folders too, and each platform's folder in a target directory.
    if folder == host.home or not _has_tag(folder, host) or _has_tag(folder.parent, host):
        return
    if folder.name in ("registry", "git") and not host.stat(folder / ".rustc_info.json"):
        return
    whole = _claim(folder, "Cargo's tag", host)
    facts = list(_children(folder, whole, host))
    children = {fact.path: fact for fact in facts if isinstance(fact, Claim | Candidate)}
    doubts = [fact for fact in facts if not isinstance(fact, Claim | Candidate)]
    if receipts := [one.receipt for one in children.values() if isinstance(one, Claim) and one.receipt]:
        steps = tuple(dict.fromkeys(step for receipt in receipts for step in receipt.steps))
        folder_of_steps = receipts[0].folder
        whole = evolve(whole, project=folder_of_steps, restore="", receipt=Receipt(folder_of_steps, steps))
    yield from divide(whole, _EVIDENCE, children)
    yield from doubts
    yield from [evolve(doubt, path=whole.path) for doubt in doubts if isinstance(doubt, Unproven)][:1]


def _untagged(output: Path, host: Host) -> Iterator[Fact]:
    """Cargo does not tag a directory that was there before it, so only what is inside can be its own."""
    if _has_tag(output.parent, host) or not (output.name == "doc" or host.is_dir(output / ".fingerprint")):
        return
    whole = _claim(output.parent, "has Cargo's lock and fingerprints", host)
    for fact in _output(output, whole, host):
        yield fact
        if isinstance(fact, Claim):
            yield Disposable(output, _EVIDENCE, proof=Proof.PRODUCER_METADATA)


def _has_tag(folder: Path, host: Host) -> bool:
    return b"created by cargo" in read_tag(folder / TAG, host)


def _claim(folder: Path, detail: str, host: Host) -> Claim:
    project = project_around(folder, host)
    return Claim(
        folder, detail, category=Category.BUILD, identity="target", project=project, restore="cargo build"
    )


def _children(folder: Path, whole: Claim, host: Host) -> Iterator[Fact]:
    try:
        entries = host.entries(folder)
    except IncompleteError as error:
        yield Gap(folder, str(error))
        return
    may_nest = str(folder)[len(whole.path) :].count("/") < _MAX_NESTING
    for path in (Path(entry.path) for entry in entries):
        if path.name == TAG or (path.name == "tmp" and _is_empty(path, host)):
            continue
        if path.name in _RECORDS and host.head(path, 32).startswith(_RECORDS[path.name]):
            yield evolve(part_of(whole, str(path)), restore="")  # any build writes it again
        elif facts := list(_output(path, whole, host)):
            yield from facts
        elif may_nest and host.is_dir(path) and _has_tag(path, host):
            yield from _children(path, whole, host)
        else:
            yield Candidate(path, "lies in Cargo's target directory, but is not its build output")


def _is_empty(path: Path, host: Host) -> bool:
    try:
        return host.is_dir(path) and not host.entries(path)
    except IncompleteError:
        return False


def _output(path: Path, whole: Claim, host: Host) -> Iterator[Fact]:
    """The claim on a profile or on rustdoc's pages, and what stands in its way; nothing for anything else."""
    claim = part_of(whole, str(path))
    try:
        if host.is_dir(path) and is_profile(str(path), host):
            yield from list(_profile(claim, host))
        elif host.is_dir(path) and path.name == "doc" and is_rustdoc(str(path), host):
            yield _rebuilt_by(doc_receipt(path, claim.project), evolve(claim, locks=(Lock(path / ".lock"),)))
    except IncompleteError as error:
        yield from (claim, Gap(path, str(error)))


def _profile(claim: Claim, host: Host) -> Iterator[Fact]:
    profile = Profile(claim.path, host)
    products = Products(profile, claim.project, host)
    locks = tuple(Lock(path) for lock in LOCKS if host.is_file(path := f"{claim.path}/{lock}"))
    receipt = build_receipt(Path(claim.path), products.rebuildable, claim.project, host)
    yield _rebuilt_by(receipt, evolve(claim, locks=locks))
    if profile.strays:
        yield Unproven(
            claim.path, f"holds {profile.strays[0]}, which Cargo did not build", content=Content.CHANGED
        )
    elif products.last_copies:
        yield Unproven(claim.path, products.last_copies[0])


def _rebuilt_by(receipt: Receipt | None, claim: Claim) -> Claim:
    return evolve(claim, project=receipt.folder, restore="", receipt=receipt) if receipt else claim
