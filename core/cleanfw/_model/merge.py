"""The contradiction-wins merge: a pure function from a set of facts to one item's verdict."""

import re
from collections.abc import Iterable
from operator import attrgetter

from attrs import frozen

from cleanfw._model.catalogues import is_source_name
from cleanfw._model.facts import (
    Candidate,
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
from cleanfw._model.paths import as_prefix, basename, overlap, parent, within
from cleanfw._model.ruling import CAUTION, Places, Ruling, evidence_of
from cleanfw._model.statements import CORE, Failure, Observation, Repository, Root, Statement
from cleanfw._model.vcs import apply_vcs_rules, tracks
from cleanfw._model.vocabulary import Category, Confidence, Ownership, Proof, Provenance, Verdict

_FIRM = (Confidence.AUTHORITATIVE, Confidence.DOCUMENTED)
_FROM_PRODUCER = (Provenance.MANAGER_METADATA, Provenance.MANAGER_QUERY, Provenance.DOCUMENTED_FORMAT)
_OF_AN_OWNER = (Claim, Disposable, Unproven, Namespace)
_SOFTWARE = (Category.BUILD, Category.DEPENDENCIES, Category.ENVIRONMENT)
_HIDDEN_IN_ANY_HOME = re.compile(r"(/root|(/var)?/home/[^/]+)/\.[^/]+/")
_spelling = attrgetter("adapter", "provenance", "confidence", "detail")
_CATEGORY_ORDER = {category: position for position, category in enumerate(Category)}
_NOTHING_KNOWN = Evidence(
    CORE, Provenance.PATH_HEURISTIC, Confidence.UNKNOWN, "no producer says what it is for"
)
_LOOKS_LIKE_SOURCE = Evidence(
    CORE, Provenance.NAME_HEURISTIC, Confidence.HEURISTIC, "is named like a source file"
)
_IS_DOCUMENT = Evidence(CORE, Provenance.PATH_HEURISTIC, Confidence.HEURISTIC, "lies in a document folder")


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


def merge(path: str, statements: Iterable[Statement], places: Places, *, is_file: bool = False) -> Judgement:
    """Judge the item at `path`. Statements that do not bear on it are ignored."""
    ruling = Ruling(_without_former_owners(path, list(statements)))
    owner, claim, trusted, conflict = _claimant(ruling, path)
    parts = (path, *claim.companions) if claim else (path,)
    # What an interrupted removal left has been proven once, wherever it lies and whatever its name.
    is_remnant = claim is not None and owner == CORE
    owns_contents = claim is not None and claim.owns_contents and trusted

    ownership, kept = _apply_vetoes(ruling, path, parts)
    standings = [
        apply_vcs_rules(ruling, part, places.home, owns_contents=owns_contents, needs_ignore=not is_remnant)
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
            ownership = _apply_namespaces(ruling, part, owner, trusted, ownership, owns_contents)
    _protect_places(ruling, parts, places)

    project = standings[0].project
    named_like_source = is_file and not is_remnant and is_source_name(basename(path))
    disposable = None
    if claim:
        category = claim.category
        disposable = _apply_proof(ruling, owner, claim, trusted)
        if not is_remnant:
            _doubt_installed_software(ruling, claim, places.home)
        if named_like_source and project is None:
            ruling.limits.add((Verdict.MANUAL_ONLY, _LOOKS_LIKE_SOURCE))
        if disposable is None and category is Category.UNCERTAIN_PURPOSE and _is_document(path, places):
            category = Category.DOCUMENT
        lead = evidence_of(owner, disposable or claim)
    else:
        owner, category, lead = _guess(ruling, path, places, named_like_source)
    if any(standing.is_source for standing in standings):
        category = Category.SOURCE

    ranked = sorted(
        ruling.limits, key=lambda limit: (-CAUTION[limit[0]], _urgency(limit[1]), _spelling(limit[1]))
    )
    verdict = ranked[0][0] if ranked else Verdict.RECOMMENDED if disposable else Verdict.MANUAL_ONLY
    reasons = [evidence for _, evidence in ranked]
    # With no owner, what the item looks like says more than why it is not recommended.
    leads = claim is None and verdict is Verdict.MANUAL_ONLY and not kept and lead is not _NOTHING_KNOWN
    ordered = [lead, *reasons] if leads else [*reasons, lead]
    evidence = tuple(dict.fromkeys([*ordered, *sorted(ruling.support, key=_spelling)]))
    return Judgement(owner, category, verdict, ownership, evidence, claim, disposable, project, kept)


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


def _claimant(ruling: Ruling, path: str) -> tuple[str, Claim | None, bool, bool]:
    """The owner, its claim, whether it is trusted, and whether another claim conflicts."""
    claims = [entry for entry in ruling.stated(Claim) if entry[1].path == path]
    if not claims:
        return CORE, None, True, False
    if len(claims) > 1:
        claims.sort(key=lambda entry: (entry[0] != CORE, not entry[2], entry[0], repr(entry[1])))
    owner, claim, trusted = claims[0]
    ruling.support.add(evidence_of(owner, claim))
    parts = {path, *claim.companions}
    rivals = sorted(
        adapter
        for adapter, other, _ in ruling.stated(Claim)
        if (other.path == path and other != claim)
        or (adapter != owner and not parts.isdisjoint((other.path, *other.companions)))
    )
    if not rivals or owner == CORE:
        return owner, claim, trusted, False
    detail = f"is claimed by both {owner} and {rivals[0]}"
    ruling.limit(Verdict.MANUAL_ONLY, detail, Provenance.MANAGER_METADATA, Confidence.UNKNOWN)
    return owner, claim, trusted, True


def _apply_vetoes(ruling: Ruling, path: str, parts: tuple[str, ...]) -> tuple[Ownership, bool]:
    """Apply keeps, contradictions, gaps and observations. Say how gaps leave ownership, and if it is kept."""
    ownership, kept = Ownership.UNKNOWN, False
    for adapter, fact, _ in ruling.statements:
        contradicts = fact.confidence is Confidence.CONTRADICTED
        if contradicts or isinstance(fact, (Keep, Gap, Contradiction)):
            if not any(overlap(fact.path, part) for part in parts):
                continue
            blocks = contradicts or isinstance(fact, (Contradiction, Failure))
            ruling.cite(Verdict.BLOCKED if blocks else Verdict.MANUAL_ONLY, adapter, fact)
            kept |= isinstance(fact, Keep) and fact.provenance is Provenance.OPERATOR_CONFIGURATION
            if isinstance(fact, Gap) and ownership is not Ownership.UNAVAILABLE:
                ownership = Ownership.UNAVAILABLE if fact.unavailable else Ownership.INCOMPLETE
        elif fact.path == path:
            if isinstance(fact, Observation):
                ruling.cite(fact.limit, adapter, fact)
            elif isinstance(fact, Unproven):
                ruling.cite(Verdict.MANUAL_ONLY, adapter, fact)
            elif isinstance(fact, Note):
                ruling.support.add(evidence_of(adapter, fact))
    return ownership, kept


def _apply_namespaces(
    ruling: Ruling, part: str, owner: str, trusted: bool, ownership: Ownership, owns_contents: bool
) -> Ownership:
    around = []
    for adapter, space, speaker_trusted in ruling.stated(Namespace):
        if within(part, space.path):
            if not any(within(part, excluded) for excluded in space.excludes):
                around.append((adapter, space, speaker_trusted))
        elif within(space.path, part) and adapter != owner and not (owns_contents and speaker_trusted):
            detail = f"holds {space.path}, which {adapter} controls"
            ruling.limit(Verdict.BLOCKED, detail, space.provenance, space.confidence, adapter)
    if not around:
        return ownership

    # An untrusted adapter cannot carve a namespace of its own out of another's.
    depth = max((len(space.path) for _, space, speaker_trusted in around if speaker_trusted), default=0)
    for adapter, space, _ in around:
        if len(space.path) < depth:
            continue
        if adapter != owner or ownership is not Ownership.AUTHORITATIVE:
            detail = f"lies in {space.path}, which {adapter} controls: {space.detail}"
            ruling.limit(Verdict.BLOCKED, detail, space.provenance, space.confidence, adapter)
    if ownership is Ownership.AUTHORITATIVE:
        masters = {adapter for adapter, space, _ in around if len(space.path) >= depth}
        if masters != {owner}:
            return Ownership.CONFLICTING if owner in masters and trusted else Ownership.UNKNOWN
    return ownership


def _protect_places(ruling: Ruling, parts: tuple[str, ...], places: Places) -> None:
    for part in parts:
        if any(within(home, part) for home in (places.home, *places.home_links)):
            ruling.limit(Verdict.BLOCKED, "is or holds the home folder", Provenance.PATH_HEURISTIC)
        elif any(within(root, part) for root in places.document_roots):
            ruling.limit(Verdict.BLOCKED, "is or holds a document folder", Provenance.PATH_HEURISTIC)


def _apply_proof(ruling: Ruling, owner: str, claim: Claim, trusted: bool) -> Disposable | None:
    """The owner's disposal evidence, if it is of a kind that can recommend."""
    offered = [
        fact for adapter, fact, _ in ruling.stated(Disposable) if (adapter, fact.path) == (owner, claim.path)
    ]
    if not offered:
        return None
    if len(offered) > 1:
        offered.sort(key=repr)
    for fact in offered:
        ruling.support.add(evidence_of(owner, fact))
        if fact.proof is Proof.OPERATOR_CONFIGURATION:
            ruling.limit(Verdict.MANUAL_ONLY, "configuration alone never recommends", fact.provenance)
        elif fact.provenance not in _FROM_PRODUCER or not {fact.confidence, claim.confidence} <= {*_FIRM}:
            ruling.limit(Verdict.MANUAL_ONLY, "its evidence is only circumstantial", fact.provenance)
        if fact.lockfile and not tracks(ruling, fact.lockfile):
            detail = f"Git does not track its lockfile, {basename(fact.lockfile)}"
            ruling.limit(Verdict.MANUAL_ONLY, detail, Provenance.VCS_METADATA)
    if len({(fact.spare, fact.command) for fact in offered}) > 1:
        ruling.limit(
            Verdict.MANUAL_ONLY, "its evidence disagrees on what can go", Provenance.MANAGER_METADATA
        )
    if not trusted:
        detail = f"{owner} is not trusted yet: cleanfw adapters trust {owner}"
        ruling.limit(Verdict.MANUAL_ONLY, detail, Provenance.OPERATOR_CONFIGURATION)
    for adapter, root, _ in ruling.stated(Root):
        if adapter != owner or not within(claim.path, root.path):
            continue
        if tracks(ruling, root.path) or any(top.path == root.path for _, top, _ in ruling.stated(Repository)):
            detail = f"its root, {root.path}, is a work tree or holds tracked files"
            ruling.limit(Verdict.MANUAL_ONLY, detail, Provenance.VCS_METADATA)
    return offered[0]


def is_installed_software(path: str, home: str) -> bool:
    """Whether `path` lies below a hidden directory of a home, where editors and version managers install."""
    if within(path, home):
        return parent(path) != home and path.startswith(as_prefix(home) + ".")
    return _HIDDEN_IN_ANY_HOME.match(path) is not None


def _doubt_installed_software(ruling: Ruling, claim: Claim, home: str) -> None:
    if claim.category in _SOFTWARE and is_installed_software(claim.path, home):
        detail = "lies below a hidden folder of the home, so it may be installed software"
        ruling.limit(Verdict.MANUAL_ONLY, detail, Provenance.PATH_HEURISTIC, Confidence.HEURISTIC)


def _is_document(path: str, places: Places) -> bool:
    root = max((root for root in places.document_roots if within(path, root)), key=len, default=None)
    return root is not None and root not in places.download_roots


def _guess(
    ruling: Ruling, path: str, places: Places, named_like_source: bool
) -> tuple[str, Category, Evidence]:
    """Who spoke of an item that nobody owns, what it seems to be, and why."""
    guesses = [
        (evidence_of(adapter, fact), fact.category)
        for adapter, fact, _ in ruling.stated(Candidate)
        if fact.path == path
    ]
    ruling.support.update(evidence for evidence, _ in guesses)
    lead, category = min(
        guesses,
        key=lambda guess: (_CATEGORY_ORDER[guess[1]], guess[0].adapter == CORE, _spelling(guess[0])),
        default=(_NOTHING_KNOWN, Category.UNCERTAIN_PURPOSE),
    )
    if _is_document(path, places):
        return lead.adapter, Category.DOCUMENT, _IS_DOCUMENT
    if named_like_source and category is not Category.DOCUMENT:
        return lead.adapter, Category.SOURCE, _LOOKS_LIKE_SOURCE
    return lead.adapter, category, lead
