"""The scan: cover the scope, choose the subjects, and have them judged."""

from collections.abc import Collection, Sequence

from cleanfw._disk.listing import LARGE
from cleanfw._model.facts import Disposable, PackageSet
from cleanfw._model.paths import as_prefix, nearest, outermost
from cleanfw._model.vocabulary import Verdict
from cleanfw._scanning.assess import Assessor, lost_vetoes, places_of
from cleanfw._scanning.items import Item
from cleanfw._scanning.judge import Judge
from cleanfw._scanning.observations import blind_spot
from cleanfw._scanning.report import Report, Workings
from cleanfw._scanning.subjects import Subjects, ignored_fact
from cleanfw._scanning.surroundings import Surroundings
from cleanfw._scanning.survey import Survey
from cleanfw._scanning.warnings import warnings_of


def cover_scope(survey: Survey, paths: Sequence[str] | None) -> set[str]:
    """Cover `paths`, or by default the home and all roots, and whatever else bears on items there."""
    home = survey.context.user.home
    survey.cover([home] if paths is None else paths, and_roots=paths is None)
    scope = set(survey.covered)
    facts = (fact for _, fact, _ in survey.statements)
    if any(
        isinstance(fact, Disposable) and fact.serves_trees and nearest(fact.path, scope) for fact in facts
    ):
        survey.cover([home])
    return scope


def scan(survey: Survey, paths: Sequence[str] | None) -> Report:
    scope = cover_scope(survey, paths)
    survey.close()  # a scan needs the most memory from here on, and the few jobs left need fewer workers
    subjects = Subjects(survey)
    claimed = sorted((path for path in subjects.claims if nearest(path, scope)), key=as_prefix)
    claimed = [path for path in claimed if subjects.holder(path) is None]
    survey.cover(companion for path in claimed for companion in subjects.claims[path].companions)
    candidates = subjects.loose_candidates(scope)
    leftovers = dict(subjects.leftovers(scope, places_of(survey.context)))
    survey.screen([*claimed, *candidates, *leftovers])
    survey.close()

    surroundings = Surroundings.of(survey)
    judge = Judge(survey, surroundings)
    others = [judge.assessor.item(path) for path in candidates if survey.tree.status(path)]
    items = [item for item in others if _is_worth_listing(item, scope, subjects.stated)]
    items += [
        judge.assessor.item(path, *[ignored_fact(path)] * ignored) for path, ignored in leftovers.items()
    ]
    items += judge.claimed(claimed, subjects)
    items += package_items(survey, judge.assessor, scope)
    workings = _workings(survey, items, surroundings, scope)
    lost = [fact.detail for _, fact, _ in lost_vetoes(survey)]
    return Report(
        workings, warnings_of(survey, scope), survey.seen.entries, blind_spot(survey), lost[0] if lost else ""
    )


def package_items(survey: Survey, assessor: Assessor, scope: Collection[str]) -> list[Item]:
    return [
        assessor.package_item(adapter, fact, trusted)
        for adapter, fact, trusted in survey.statements
        if isinstance(fact, PackageSet) and nearest(fact.path, scope)
    ]


def _is_worth_listing(item: Item, scope: set[str], stated: set[str]) -> bool:
    """A mere guess about a small file that is blocked anyway, such as a tracked `Cargo.lock`, is noise."""
    finding = item.finding
    is_guess = item.path not in stated
    is_noise = finding.verdict is Verdict.BLOCKED and is_guess
    return not is_noise or finding.bytes >= LARGE or item.path in scope


def look_up(survey: Survey, paths: Sequence[str]) -> tuple[Workings, list[Item]]:
    """For each path, the innermost finding at or around it."""
    survey.cover(paths)
    subjects = Subjects(survey)
    survey.cover(wider for path in paths for wider in subjects.around(path))
    subjects = Subjects(survey)
    found = {subjects.enclosing(path) for path in paths}
    if any(isinstance(fact, Disposable) and fact.path in found for _, fact, _ in survey.statements):
        survey.cover([survey.context.user.home])  # for links into it, as a full scan would see them
        subjects = Subjects(survey)
    survey.screen(sorted({*found, *paths}))
    surroundings = Surroundings.of(survey)
    judge = Judge(survey, surroundings)
    packages = {item.path: item for item in package_items(survey, judge.assessor, paths)}
    items = [packages.get(path) or judge.at_or_around(path, subjects) for path in paths]
    return _workings(survey, items, surroundings, survey.covered), items


def _workings(survey: Survey, items: list[Item], surroundings: Surroundings, scope: set[str]) -> Workings:
    by_path = {item.path: item for item in items}
    adapters = frozenset(survey.registry.loaded)
    return Workings(by_path, survey.tree, surroundings, tuple(outermost(scope)), adapters, survey.started)
