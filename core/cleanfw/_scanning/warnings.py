"""What a scan could not establish, in a few lines."""

from collections import defaultdict
from collections.abc import Collection

from cleanfw._model.catalogues import BARE_GIT, GIT
from cleanfw._model.facts import Claim, Gap, Namespace
from cleanfw._model.paths import nearest, parent, within
from cleanfw._model.statements import CORE, Repository
from cleanfw._model.text import counted
from cleanfw._scanning.assess import document_roots, lost_vetoes
from cleanfw._scanning.survey import Survey

_NAMED = 3  # of one kind; the rest are counted


def warnings_of(survey: Survey, scope: Collection[str]) -> list[str]:
    def in_scope(path: str) -> bool:
        return nearest(path, scope) is not None or any(within(top, path) for top in scope)

    claimed = {fact.path for _, fact, _ in survey.statements if isinstance(fact, Claim)}
    spaces = {fact.path for _, fact, _ in survey.statements if isinstance(fact, Namespace)}
    # A manager's private folder, such as apt's `partial`, is blocked whatever it holds.
    private = {
        path
        for path, _ in survey.seen.unreadable
        if nearest(parent(path), spaces) and not nearest(path, claimed)
    }
    kinds: dict[str, set[str]] = defaultdict(set)
    for adapter, fact, _ in survey.statements:
        if isinstance(fact, Gap) and in_scope(fact.path):
            if adapter == CORE and fact.path in private:
                continue
            named = fact.path in fact.detail
            kinds[adapter].add(fact.detail if named else f"{fact.path}: {fact.detail}")
        elif isinstance(fact, Repository) and in_scope(fact.path) and not nearest(fact.path, claimed):
            if fact.vcs not in (GIT, BARE_GIT):
                kinds["vcs"].add(
                    f"{fact.path}: unsupported VCS ({fact.vcs}), so nothing there is recommended"
                )
            elif fact.vcs == GIT and "git" not in survey.registry.loaded:
                kinds["git"].add("the git adapter is not active, so everything in a Git work tree is blocked")
    lines = [*(fact.detail for _, fact, _ in lost_vetoes(survey)), *sorted(survey.warnings)]
    lines += document_roots(survey.context)[1]
    for kind in sorted(kinds):
        lines += sorted(kinds[kind])[:_NAMED]
        if len(kinds[kind]) > _NAMED:
            lines[-1] += f" (and {len(kinds[kind]) - _NAMED:,} more like it)"
    if vanished := sorted(filter(in_scope, survey.seen.vanished)):
        where = parent(vanished[0])
        lines.append(
            f"{counted(len(vanished), 'entry', 'entries')} vanished during the scan, one of them in {where}"
        )
    return lines
