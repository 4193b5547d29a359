"""Turning a survey's facts into findings."""

import os
import stat
from datetime import UTC, datetime
from functools import lru_cache
from itertools import count
from pathlib import Path

from attrs import evolve

from cleanfw._disk import tree
from cleanfw._disk.watermarks import was_added_to
from cleanfw._model.catalogues import DOCUMENT_ROOTS, DOWNLOAD_ROOTS
from cleanfw._model.facts import Claim, Fact, Keep, Namespace, PackageSet
from cleanfw._model.findings import Finding
from cleanfw._model.merge import Judgement, merge
from cleanfw._model.paths import basename, lineage, parent, within
from cleanfw._model.ruling import Places
from cleanfw._model.statements import CORE, FactIndex, Failure, Observation, Root, Statement
from cleanfw._model.vocabulary import Category, Provenance, Recovery, Verdict
from cleanfw._plugins.context import Context
from cleanfw._scanning.items import Item
from cleanfw._scanning.observations import PROCESS, Observer, blind_spot
from cleanfw._scanning.surroundings import Surroundings
from cleanfw._scanning.survey import Survey

_LAST_SECOND = 253402000000  # in the year 9999
_BETWEEN_CHECK_INS = 500
_project_path = lru_cache(maxsize=256)(Path)


def document_roots(context: Context) -> tuple[list[str], list[str]]:
    """The document roots, and a warning for each configured one that cannot be used."""
    user = context.user
    roots = [path for name in DOCUMENT_ROOTS if os.path.isdir(path := os.path.join(user.home, name))]
    warnings = []
    for typed in context.config.document_roots:
        path = os.path.realpath(os.path.join(user.home, user.expand(typed.strip())))
        roots.append(path)
        if not os.path.isdir(path) or not os.access(path, os.R_OK | os.X_OK):
            warnings.append(f"the document root {typed} is missing or cannot be read; check document-roots")
    return sorted({*roots, *map(os.path.realpath, roots)}), warnings


def places_of(context: Context) -> Places:
    home, roots = context.user.home, document_roots(context)[0]
    downloads = {os.path.realpath(os.path.join(home, name)) for name in DOWNLOAD_ROOTS}
    steps = lineage(os.path.normpath(context.user.environ["HOME"]))
    links = [
        os.path.join(os.path.realpath(parent(step)), basename(step)) for step in steps if os.path.islink(step)
    ]
    return Places(home, tuple(roots), tuple(sorted(downloads)), tuple(links))


def lost_vetoes(survey: Survey) -> list[Statement]:
    """The failures that leave every item in doubt."""
    lost = [
        f"the {info.name} adapter cannot be loaded ({info.problem}); "
        f"nothing is removed until you fix it or run: cleanfw adapters disable {info.name}"
        for info in survey.registry.infos
        if info.state == "broken"
    ]
    statements = [
        Statement(CORE, Failure("/", detail, provenance=Provenance.MANAGER_QUERY)) for detail in lost
    ]
    if survey.processes.exceeded:
        detail = "the list of open files could not be completed, so nothing is removed"
        statements.append(Statement(CORE, Failure("/", detail, provenance=PROCESS)))
    elif survey.context.config.strict_processes and (blind := blind_spot(survey)):
        detail = f"{blind}, and strict-processes is set, so nothing is removed"
        statements.append(Statement(CORE, Failure("/", detail, provenance=PROCESS)))
    return statements


class Assessor:
    """Judges any path that the survey covered."""

    def __init__(self, survey: Survey, surroundings: Surroundings) -> None:
        self._tree, self._check_in, self._judged = survey.tree, survey.check_in, count(1)
        self._places = places_of(survey.context)
        self._observer = Observer(survey, surroundings)
        statements = [*survey.statements, *lost_vetoes(survey)]
        for adapter, fact, _ in survey.statements:
            if adapter == CORE and isinstance(fact, Claim) and was_added_to(survey.tree, fact):
                keep = Keep(fact.path, "was written to after its removal began", provenance=PROCESS)
                statements.append(Statement(CORE, keep))
        self._index = FactIndex(statements)

    def item(self, path: str, *also: Fact) -> Item:
        if not next(self._judged) % _BETWEEN_CHECK_INS:
            self._check_in()
        stated = self._index.about(path)
        claims = [fact for _, fact, _ in stated if isinstance(fact, Claim) and fact.path == path]
        parts = (path, *sorted({companion for claim in claims for companion in claim.companions}))
        for companion in parts[1:]:
            stated += self._index.about(companion)
        rows = self._tree.rows_of(parts)
        observed = [*self._observer.observe(path, parts, rows, stated), *also]
        status = None if self._tree.has_directory(path) else self._tree.status(path)
        is_file = status is not None and stat.S_ISREG(status.st_mode)
        judged = merge(
            path, [*stated, *(Statement(CORE, fact) for fact in observed)], self._places, is_file=is_file
        )

        roots = [fact.path for _, fact, _ in stated if isinstance(fact, (Root, Namespace))]
        spared = self._tree.rows_of(judged.disposable.stays) if judged.disposable else []
        return Item(
            _finding(path, judged, tree.size(rows, spared), tree.newest(rows) / 1e9),
            parts,
            judged.claim,
            judged.disposable,
            is_root=path in roots,
            holds_root=any(within(root, path) for root in roots),
        )

    def package_item(self, adapter: str, packages: PackageSet, trusted: bool) -> Item:
        path = packages.path
        claim = Claim(
            path,
            packages.detail,
            category=Category.PACKAGE,
            identity=" ".join(sorted(packages.names)),
            restore=packages.restore,
            recovery=Recovery.DOWNLOAD,
            provenance=packages.provenance,
            confidence=packages.confidence,
        )
        stated = [*self._index.about(path), Statement(adapter, claim, trusted)]
        if not trusted:
            stated.append(
                Statement(CORE, Observation(path, f"{adapter} is not trusted yet", limit=Verdict.BLOCKED))
            )
        finding = _finding(
            path, merge(path, stated, self._places), tree.Size(packages.bytes, packages.bytes), 0
        )
        finding = evolve(finding, packages=tuple(sorted(packages.names)), hazards=packages.command.hazards)
        return Item(finding, (path,), claim, packages=packages)


def _finding(path: str, judged: Judgement, size: tree.Size, newest: float) -> Finding:
    claim, project = judged.claim, judged.project
    if claim and claim.last_used is not None:
        newest = claim.last_used
    elif claim and project:
        newest = max(newest, project.last_used)
    command = judged.disposable.command if judged.disposable else None
    return Finding(
        path=Path(path),
        adapter=judged.adapter,
        category=judged.category,
        verdict=judged.verdict,
        ownership=judged.ownership,
        bytes=size.allocated,
        reclaimable_bytes=size.reclaimable,
        evidence=judged.evidence,
        restore=(claim.restore or (claim.receipt.shell if claim.receipt else "")) if claim else "",
        recovery=claim.recovery if claim else Recovery.NONE,
        last_used=datetime.fromtimestamp(min(newest, _LAST_SECOND), UTC) if newest > 0 else None,
        project=_project_path(project.path) if project else None,
        identity=claim.identity if claim else "",
        companions=tuple(map(Path, claim.companions)) if claim else (),
        hazards=command.hazards if command else frozenset(),
        kept=judged.kept,
    )
