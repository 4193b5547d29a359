"""Findings for what has no file of its own: sets of installed packages, images and the like."""

from attrs import evolve

from cleanfw._disk.tree import Size
from cleanfw._model.facts import Claim, Disposable, Fact, Managed, PackageSet
from cleanfw._model.merge import merge
from cleanfw._model.paths import nearest
from cleanfw._model.statements import CORE, Observation, Statement
from cleanfw._model.vocabulary import Category, Recovery, Verdict
from cleanfw._scanning.items import Item, finding_of
from cleanfw._scanning.snapshot import Snapshot
from cleanfw._scanning.wishes import keep_fact


def managed_items(snapshot: Snapshot) -> dict[str, Item]:
    items = {}
    for adapter, packages, trusted in snapshot.facts.stated(PackageSet):
        if nearest(packages.path, snapshot.scope):
            item = _item(snapshot, adapter, _as_managed(packages), trusted)
            finding = evolve(item.finding, packages=tuple(sorted(packages.names)))
            items[item.path] = evolve(item, finding=finding, packages=packages)
    # An untrusted adapter's item must not take the place of a trusted one's, or of a file's.
    for adapter, fact, trusted in sorted(snapshot.facts.stated(Managed), key=lambda stated: stated[2]):
        is_asked_for = snapshot.request.paths is None or nearest(fact.path, snapshot.scope)
        if is_asked_for and snapshot.tree.status(fact.path) is None:
            items[fact.path] = _item(snapshot, adapter, fact, trusted)
    return items


def _as_managed(packages: PackageSet) -> Managed:
    return Managed(
        packages.path,
        packages.detail,
        category=Category.PACKAGE,
        identity=" ".join(sorted(packages.names)),
        name="",
        bytes=packages.bytes,
        command=packages.command,
        restore=packages.restore,
        recovery=Recovery.DOWNLOAD,
        provenance=packages.provenance,
        confidence=packages.confidence,
    )


def _item(snapshot: Snapshot, adapter: str, fact: Managed, trusted: bool) -> Item:
    """It is merged as a claim on a file would be."""
    path, how, firmness = fact.path, fact.provenance, fact.confidence
    claim = Claim(
        path,
        fact.detail,
        category=fact.category,
        identity=fact.identity,
        name=fact.name,
        restore=fact.restore,
        recovery=fact.recovery,
        provenance=how,
        confidence=firmness,
    )
    own: list[Fact] = [claim]
    if fact.proof:
        own.append(
            Disposable(
                path, fact.detail, proof=fact.proof, command=fact.command, provenance=how, confidence=firmness
            )
        )
    stated = [*snapshot.facts.about(path), *(Statement(adapter, one, trusted) for one in own)]
    if not trusted:
        stated.append(
            Statement(CORE, Observation(path, f"{adapter} is not trusted yet", limit=Verdict.BLOCKED))
        )
    if pattern := snapshot.wishes.keep.covering(path):
        stated.append(Statement(CORE, keep_fact(path, pattern)))
    judged = merge(path, stated, snapshot.places)
    finding = finding_of(path, judged, Size(fact.bytes, fact.bytes), fact.last_used or 0)
    finding = evolve(finding, managed=True, hazards=fact.command.hazards)
    return Item(finding, (path,), claim, judged.disposable, managed=fact)
