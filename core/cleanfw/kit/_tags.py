"""Directories with a `CACHEDIR.TAG`. A tag vouches only for children that fit a known producer's layout."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from attrs import evolve

from cleanfw._model.facts import Candidate, Claim, Disposable, Fact
from cleanfw._model.vocabulary import Proof
from cleanfw._plugins.host import Host

TAG = "CACHEDIR.TAG"
_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"


def read_tag(tag: Path, host: Host) -> bytes:
    """The text of a valid tag. `pyvenv.cfg` makes its directory an environment, whatever the tag says."""
    text = host.head(tag, 1024)
    return text if text.startswith(_SIGNATURE) and not host.stat(tag.with_name("pyvenv.cfg")) else b""


def divide(whole: Claim, evidence: str, children: Mapping[str, Claim | Candidate]) -> Iterator[Fact]:
    """Offer each proven child, and the whole directory too if nothing in it is foreign."""
    proven = [child for child in children.values() if isinstance(child, Claim)]
    for child in children.values():
        yield child
        if isinstance(child, Claim):
            yield Disposable(child.path, evidence, proof=Proof.PRODUCER_METADATA)
    if proven and len(proven) == len(children):
        yield evolve(whole, divisible=True, locks=tuple(lock for child in proven for lock in child.locks))
        yield Disposable(whole.path, evidence, proof=Proof.PRODUCER_METADATA)


def part_of(whole: Claim, path: str) -> Claim:
    """A claim on one child of `whole`."""
    return evolve(whole, path=path, identity=f"{whole.identity}/{os.path.relpath(path, whole.path)}")
