"""The contradiction-wins merge: a pure function from a set of facts to one item's verdict."""

from collections.abc import Iterable

from attrs import frozen

from cleanfw._model.catalogues import is_source_name
from cleanfw._model.facts import (
    Claim,
    Contradiction,
    Disposable,
    Gap,
    Keep,
    Namespace,
    Note,
    Unproven,
    WorkTree,
)
from cleanfw._model.findings import Evidence
from cleanfw._model.limits import CAUTION, Limits, Places, evidence_of, spelling
from cleanfw._model.namespaces import apply_namespaces
from cleanfw._model.paths import basename, overlap, within
from cleanfw._model.places import (
    LOOKS_LIKE_SOURCE,
    NOTHING_KNOWN,
    doubt_installed_software,
    guess,
    is_document,
    protect_places,
)
from cleanfw._model.statements import CORE, Failure, Observation, Remnant, Repository, Root, Statement
from cleanfw._model.vcs import apply_vcs_rules, tracks
from cleanfw._model.vocabulary import Category, Confidence, Content, Ownership, Proof, Provenance, Verdict

_FIRM = (Confidence.AUTHORITATIVE, Confidence.DOCUMENTED)
_FROM_PRODUCER = (Provenance.MANAGER_METADATA, Provenance.MANAGER_QUERY, Provenance.DOCUMENTED_FORMAT)
_DOUBT = {content: position for position, content in enumerate(Content)}
_OF_AN_OWNER = (Claim, Disposable, Unproven, Namespace)


@frozen
class Judgement:
    adapter: str
    category: Category
    verdict: Verdict
    ownership: Ownership
    evidence: tuple[Evidence, ...]
    """The first entry is the one that decides."""
    claim: Claim | None
    disposable: Disposable | None
    project: WorkTree | None
    kept: bool
    content: Content
    obstacles: tuple[Evidence, ...]
    """The part of the evidence that keeps it from being recommended."""
    needs_network: bool
    """Asking a registry could lift every obstacle."""


def merge(path: str, statements: Iterable[Statement], places: Places, *, is_file: bool = False) -> Judgement:
    """Judge the item at `path`. Statements that do not bear on it are ignored."""
    limits = Limits(_without_former_owners(path, list(statements)))
    owner, claim, trusted, conflict = _claimant(limits, path)
    parts = (path, *claim.companions) if claim else (path,)
    is_remnant = isinstance(claim, Remnant)
    is_worktree = claim is not None and claim.category is Category.WORKTREE and trusted
    owns_contents = claim is not None and claim.owns_contents and trusted

    ownership, kept = _apply_vetoes(limits, path, parts)
    standings = [
        apply_vcs_rules(
            limits,
            part,
            places.home,
            owns_contents=owns_contents,
            needs_ignore=not is_remnant,
            is_worktree=is_worktree,
        )
        for part in parts
    ]
    if conflict:
        ownership = Ownership.CONFLICTING
    elif ownership is Ownership.UNKNOWN and any(standing.is_unknown for standing in standings):
        ownership = Ownership.UNAVAILABLE
    elif ownership is Ownership.UNKNOWN and claim and claim.confidence in _FIRM:
        ownership = Ownership.AUTHORITATIVE
    if not is_remnant:
        for part in parts:
            ownership = apply_namespaces(limits, part, owner, trusted, ownership, owns_contents)
    protect_places(limits, parts, places)

    project = standings[0].project
    named_like_source = is_file and not is_remnant and is_source_name(basename(path))
    disposable = None
    if claim:
        category = claim.category
        disposable = _apply_proof(limits, owner, claim, trusted)
        if not is_remnant:
            doubt_installed_software(limits, claim, places)
        if disposable and category is Category.MODEL and places.keep_models:
            detail = "is a downloaded model, and keep-models is set"
            limits.impose(Verdict.MANUAL_ONLY, detail, Provenance.OPERATOR_CONFIGURATION)
        if named_like_source and project is None:
            limits.imposed.add((Verdict.MANUAL_ONLY, LOOKS_LIKE_SOURCE))
        if disposable is None and category is Category.UNCERTAIN_PURPOSE and is_document(path, places):
            category = Category.DOCUMENT
        lead = evidence_of(owner, disposable or claim)
    else:
        owner, category, lead = guess(limits, path, places, named_like_source)
    if any(standing.is_source for standing in standings):
        category = Category.SOURCE

    ranked = sorted(
        limits.imposed, key=lambda limit: (-CAUTION[limit[0]], _urgency(limit[1]), spelling(limit[1]))
    )
    verdict = ranked[0][0] if ranked else Verdict.RECOMMENDED if disposable else Verdict.MANUAL_ONLY
    reasons = [evidence for _, evidence in ranked]
    # With no owner, what the item looks like says more than why it is not recommended.
    leads = claim is None and verdict is Verdict.MANUAL_ONLY and not kept and lead is not NOTHING_KNOWN
    ordered = [lead, *reasons] if leads else [*reasons, lead]
    evidence = tuple(dict.fromkeys([*ordered, *sorted(limits.support, key=spelling)]))
    unproven = [(adapter, fact) for adapter, fact, _ in limits.stated(Unproven) if fact.path == path]
    online = {evidence_of(adapter, fact) for adapter, fact in unproven if fact.needs_network}
    return Judgement(
        owner,
        category,
        verdict,
        ownership,
        evidence,
        claim,
        disposable,
        project,
        kept,
        _content(claim, disposable, [fact for _, fact in unproven]),
        tuple(reasons),
        needs_network=bool(online) and online.issuperset(reasons),
    )


def _content(claim: Claim | None, disposable: Disposable | None, unproven: list[Unproven]) -> Content:
    if claim is None or claim.category is Category.TRASH:
        return Content.UNKNOWN
    answers = [fact.content for fact in unproven] + ([disposable.content] if disposable else [])
    return max(answers, key=_DOUBT.__getitem__, default=Content.UNVERIFIED)


def _without_former_owners(path: str, statements: list[Statement]) -> list[Statement]:
    """A trashed `target` still looks like Cargo's, but it is the trash's now."""
    claims = [(adapter, fact, trusted) for adapter, fact, trusted in statements if isinstance(fact, Claim)]
    trashes = {
        adapter
        for adapter, claim, trusted in claims
        if trusted and claim.path == path and claim.category is Category.TRASH
    }
    if not trashes:
        return statements
    former = {
        adapter
        for adapter, fact, _ in statements
        if fact.path == path and isinstance(fact, (Claim, Namespace)) and adapter not in trashes
    }
    return [
        one
        for one in statements
        if not (one.adapter in former and one.fact.path == path and isinstance(one.fact, _OF_AN_OWNER))
    ]


def _urgency(evidence: Evidence) -> int:
    """Of several limits, show the user's own wish first, then what the producer's adapter says."""
    if evidence.provenance is Provenance.OPERATOR_CONFIGURATION:
        return 0
    return 2 if evidence.adapter == CORE else 1


def _claimant(limits: Limits, path: str) -> tuple[str, Claim | None, bool, bool]:
    """The owner, its claim, whether it is trusted, and whether another claim conflicts."""
    claims = [entry for entry in limits.stated(Claim) if entry[1].path == path]
    if not claims:
        return CORE, None, True, False
    if len(claims) > 1:
        claims.sort(
            key=lambda entry: (not isinstance(entry[1], Remnant), not entry[2], entry[0], repr(entry[1]))
        )
    owner, claim, trusted = claims[0]
    limits.support.add(evidence_of(owner, claim))
    parts = {path, *claim.companions}
    rivals = sorted(
        adapter
        for adapter, other, _ in limits.stated(Claim)
        if (other.path == path and other != claim)
        or (adapter != owner and not parts.isdisjoint((other.path, *other.companions)))
    )
    if not rivals or isinstance(claim, Remnant):
        return owner, claim, trusted, False
    detail = f"is claimed by both {owner} and {rivals[0]}"
    limits.impose(Verdict.MANUAL_ONLY, detail, Provenance.MANAGER_METADATA, Confidence.UNKNOWN)
    return owner, claim, trusted, True


def _apply_vetoes(limits: Limits, path: str, parts: tuple[str, ...]) -> tuple[Ownership, bool]:
    """Apply keeps, contradictions, gaps and observations. Say how gaps leave ownership, and if it is kept."""
    ownership, kept = Ownership.UNKNOWN, False
    for adapter, fact, _ in limits.statements:
        contradicts = fact.confidence is Confidence.CONTRADICTED
        if contradicts or isinstance(fact, (Keep, Gap, Contradiction)):
            if not any(overlap(fact.path, part) for part in parts):
                continue
            blocks = contradicts or isinstance(fact, (Contradiction, Failure))
            limits.cite(Verdict.BLOCKED if blocks else Verdict.MANUAL_ONLY, adapter, fact)
            kept |= isinstance(fact, Keep) and fact.provenance is Provenance.OPERATOR_CONFIGURATION
            if isinstance(fact, Gap) and ownership is not Ownership.UNAVAILABLE:
                ownership = Ownership.UNAVAILABLE if fact.unavailable else Ownership.INCOMPLETE
        elif fact.path == path:
            if isinstance(fact, Observation):
                limits.cite(fact.limit, adapter, fact)
            elif isinstance(fact, Unproven):
                limits.cite(Verdict.MANUAL_ONLY, adapter, fact)
            elif isinstance(fact, Note):
                limits.support.add(evidence_of(adapter, fact))
    return ownership, kept


def _apply_proof(limits: Limits, owner: str, claim: Claim, trusted: bool) -> Disposable | None:
    """The owner's disposal evidence, if it is of a kind that can recommend."""
    offered = [
        fact for adapter, fact, _ in limits.stated(Disposable) if (adapter, fact.path) == (owner, claim.path)
    ]
    if not offered:
        return None
    if len(offered) > 1:
        offered.sort(key=repr)
    for fact in offered:
        limits.support.add(evidence_of(owner, fact))
        if fact.proof is Proof.OPERATOR_CONFIGURATION:
            limits.impose(Verdict.MANUAL_ONLY, "configuration alone never recommends", fact.provenance)
        elif fact.provenance not in _FROM_PRODUCER or not {fact.confidence, claim.confidence} <= {*_FIRM}:
            limits.impose(Verdict.MANUAL_ONLY, "its evidence is only circumstantial", fact.provenance)
        if fact.lockfile and not tracks(limits, fact.lockfile):
            detail = f"Git does not track {basename(fact.lockfile)}"
            limits.impose(Verdict.MANUAL_ONLY, detail, Provenance.VCS_METADATA)
    if len({(fact.spare, fact.command) for fact in offered}) > 1:
        limits.impose(
            Verdict.MANUAL_ONLY, "its evidence disagrees on what can go", Provenance.MANAGER_METADATA
        )
    if not trusted:
        detail = f"{owner} is not trusted yet: cleanfw adapters trust {owner}"
        limits.impose(Verdict.MANUAL_ONLY, detail, Provenance.OPERATOR_CONFIGURATION)
    for adapter, root, _ in limits.stated(Root):
        if adapter != owner or not within(claim.path, root.path):
            continue
        if tracks(limits, root.path) or any(top.path == root.path for _, top, _ in limits.stated(Repository)):
            detail = f"its root, {root.path}, is a work tree or holds tracked files"
            limits.impose(Verdict.MANUAL_ONLY, detail, Provenance.VCS_METADATA)
    return offered[0]
