"""What an item's place and name suggest. None of it can recommend."""

import re

from cleanfw._model.facts import Candidate, Claim
from cleanfw._model.findings import Evidence
from cleanfw._model.limits import Limits, Places, evidence_of, spelling
from cleanfw._model.paths import as_prefix, parent, within
from cleanfw._model.statements import CORE
from cleanfw._model.vocabulary import Category, Confidence, Provenance, Verdict

_SOFTWARE = (Category.BUILD, Category.DEPENDENCIES, Category.ENVIRONMENT)
_HIDDEN_IN_ANY_HOME = re.compile(r"(/root|(/var)?/home/[^/]+)/\.[^/]+/")
_CATEGORY_ORDER = {category: position for position, category in enumerate(Category)}
NOTHING_KNOWN = Evidence(
    CORE, Provenance.PATH_HEURISTIC, Confidence.UNKNOWN, "no producer says what it is for"
)
LOOKS_LIKE_SOURCE = Evidence(
    CORE, Provenance.NAME_HEURISTIC, Confidence.HEURISTIC, "is named like a source file"
)
_IS_DOCUMENT = Evidence(CORE, Provenance.PATH_HEURISTIC, Confidence.HEURISTIC, "lies in a document folder")


def protect_places(limits: Limits, parts: tuple[str, ...], places: Places) -> None:
    for part in parts:
        if any(within(home, part) for home in (places.home, *places.home_links)):
            limits.impose(Verdict.BLOCKED, "is or holds the home folder", Provenance.PATH_HEURISTIC)
        elif any(within(root, part) for root in places.document_roots):
            limits.impose(Verdict.BLOCKED, "is or holds a document folder", Provenance.PATH_HEURISTIC)


def is_installed_software(path: str, places: Places) -> bool:
    """Whether `path` lies below a hidden directory of a home, where editors and version managers install."""
    is_linked_in = path.startswith(tuple(map(as_prefix, places.hidden_roots)))
    if not (is_linked_in or "/." in path) or any(within(path, root) for root in places.project_roots):
        return False
    if is_linked_in:
        return True
    for home in (places.home, *places.other_homes):
        if within(path, home):
            return parent(path) != home and path.startswith(as_prefix(home) + ".")
    return _HIDDEN_IN_ANY_HOME.match(path) is not None


def doubt_installed_software(limits: Limits, claim: Claim, places: Places) -> None:
    serves_ordinary_project = (
        claim.category is Category.ENVIRONMENT
        and claim.project is not None
        and not within(claim.path, claim.project)
        and not is_installed_software(claim.project + "/", places)
    )
    if (
        claim.category in _SOFTWARE
        and is_installed_software(claim.path, places)
        and not serves_ordinary_project
    ):
        detail = "lies below a hidden folder, so it may be installed software"
        limits.impose(Verdict.MANUAL_ONLY, detail, Provenance.PATH_HEURISTIC, Confidence.HEURISTIC)


def is_document(path: str, places: Places) -> bool:
    root = max((root for root in places.document_roots if within(path, root)), key=len, default=None)
    return root is not None and root not in places.download_roots


def guess(
    limits: Limits, path: str, places: Places, named_like_source: bool
) -> tuple[str, Category, Evidence]:
    """Who spoke of an item that nobody owns, what it seems to be, and why."""
    guesses = [
        (evidence_of(adapter, fact), fact.category)
        for adapter, fact, _ in limits.stated(Candidate)
        if fact.path == path
    ]
    limits.support.update(evidence for evidence, _ in guesses)
    lead, category = min(
        guesses,
        # What was read in the file outranks what its name suggests.
        key=lambda one: (
            one[0].provenance is not Provenance.DOCUMENTED_FORMAT,
            _CATEGORY_ORDER[one[1]],
            one[0].adapter == CORE,
            spelling(one[0]),
        ),
        default=(NOTHING_KNOWN, Category.UNCERTAIN_PURPOSE),
    )
    if is_document(path, places):
        return lead.adapter, Category.DOCUMENT, _IS_DOCUMENT
    if named_like_source and category is not Category.DOCUMENT:
        return lead.adapter, Category.SOURCE, LOOKS_LIKE_SOURCE
    return lead.adapter, category, lead
