"""What a scan could not establish, in a few lines."""

from collections import defaultdict

from cleanfw._model.catalogues import BARE_GIT, GIT
from cleanfw._model.facts import Claim, Gap, Namespace
from cleanfw._model.paths import lineage, nearest, parent
from cleanfw._model.statements import CORE, Repository
from cleanfw._model.text import counted
from cleanfw._plugins.calls import NOWHERE
from cleanfw._scanning.snapshot import Snapshot

_NAMED = 3  # of one kind; the rest are counted


def warnings_of(snapshot: Snapshot) -> list[str]:
    facts, above = snapshot.facts, {step for path in snapshot.scope for step in lineage(path)}

    def in_scope(path: str) -> bool:
        return path in above or nearest(path, snapshot.scope) is not None

    claimed = {claim.path for claim in facts.of(Claim)}
    spaces = {space.path for space in facts.of(Namespace)}
    lines: list[str] = []
    kinds: dict[str, set[str]] = defaultdict(set)
    for adapter, gap, _ in facts.stated(Gap):
        # A manager's private folder, such as apt's `partial`, is blocked whatever it holds.
        is_private = gap.path in snapshot.tree.unreadable and nearest(parent(gap.path), spaces)
        # A gap about a manager's items has an address where no file lies.
        is_managers = snapshot.request.paths is None and snapshot.tree.status(gap.path) is None
        if adapter == CORE and gap.path == "/":
            lines.append(gap.detail)
        elif gap.path == NOWHERE or is_managers:
            kinds[adapter].add(gap.detail)
        elif in_scope(gap.path) and not (adapter == CORE and is_private and not nearest(gap.path, claimed)):
            kinds[adapter].add(gap.detail if gap.path in gap.detail else f"{gap.path}: {gap.detail}")
    for repository in facts.of(Repository):
        if not in_scope(repository.path) or nearest(repository.path, claimed):
            continue
        if repository.vcs not in (GIT, BARE_GIT):
            kinds["vcs"].add(
                f"{repository.path}: unsupported VCS ({repository.vcs}), so nothing there is recommended"
            )
        elif repository.vcs == GIT and "git" not in snapshot.registry.loaded:
            kinds["git"].add("the git adapter is not active, so everything in a Git work tree is blocked")
    lines += [*sorted(snapshot.warnings), *snapshot.wishes.warnings]
    for kind in sorted(kinds):
        lines += sorted(kinds[kind])[:_NAMED]
        if len(kinds[kind]) > _NAMED:
            lines[-1] += f" (and {len(kinds[kind]) - _NAMED:,} more like it)"
    if vanished := sorted(filter(in_scope, snapshot.walked.vanished)):
        where = parent(vanished[0])
        lines.append(
            f"{counted(len(vanished), 'entry', 'entries')} vanished during the scan, one of them in {where}"
        )
    return lines
