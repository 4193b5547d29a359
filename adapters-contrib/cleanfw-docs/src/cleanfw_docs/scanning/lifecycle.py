"""`lifecycle`: which docs the rulebook matches, and whether their time is up."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from wcmatch import glob

from cleanfw_docs.errors import DocsError, cause
from cleanfw_docs.reading import paths
from cleanfw_docs.reading.history import History
from cleanfw_docs.reading.project import Project
from cleanfw_docs.reading.text import MAX_FILE_BYTES, read_bytes
from cleanfw_docs.scanning.rulebook import KEEP_MARKER, Pattern, Rule, Rulebook
from cleanfw_docs.scanning.signals import Name, Signal, Weight

DAY = 86_400
Served = Literal["scanner-proven", "classifier-judged", "not-served"]
_WEIGHTS: dict[Served, Weight] = {
    "not-served": Weight.SUPPORTING,
    "classifier-judged": Weight.ADVICE,
    "scanner-proven": Weight.PROBLEM,
}


@dataclass(frozen=True, kw_only=True)
class Lifecycle(Signal):
    rule: Rule
    served: Served
    proof: str | None = None  # the path that `served_when_path` found
    age_days: int | None = None
    rank: int | None = None  # 1 is the newest of the rule's matches

    def as_json(self) -> dict[str, object]:
        rule, deletable = self.rule, self.served == "scanner-proven"
        retention = {"rank": self.rank, "kept": not deletable, "deletable": deletable}
        return super().as_json() | {
            "rule_ref": rule.reference,
            "lifetime": rule.lifetime,
            "extract": rule.extract,
            "served": {"kind": self.served, "path": self.proof},
            "served_when": rule.served_when,
            "served_when_path": rule.served_when_path,
            "age_days": self.age_days,
            "retain_recent": rule.retain_recent,
            "max_age_days": rule.max_age_days,
            "retention": retention,
        }


def matches(project: Project, rulebook: Rulebook) -> dict[Rule, list[str]]:
    """The docs and directories that each expiring rule speaks of."""
    docs = sorted(filter(paths.is_markdown, project.files))
    found = {}
    for rule in rulebook.rules:
        if rule.lifetime == "keep":
            continue
        pool = project.directories - project.foreign if rule.pattern.names_directories else docs
        hits = {path for path in pool if rule.pattern.matches(path)}
        found[rule] = sorted(
            path
            for path in hits
            if hits.isdisjoint(paths.ancestors(path))
            and not rulebook.excludes(path)
            and not (project.top / path).is_symlink()
        )
    return found


def kept(rule: Rule) -> Lifecycle:
    return _signal(rule, "not-served", "kept")


def lifecycle(
    project: Project,
    rulebook: Rulebook,
    matched: dict[Rule, list[str]],
    history: History,
    now: float,
) -> dict[str, Lifecycle]:
    verdicts: dict[str, list[Lifecycle]] = {}
    for rule, members in matched.items():
        for path, signal in _by_rule(project, rule, members, history, now):
            verdicts.setdefault(path, []).append(signal)
    # Where rules disagree, the one that keeps the doc longest wins.
    caution = list(_WEIGHTS)
    signals = {
        path: min(found, key=lambda signal: (caution.index(signal.served), not signal.rule.extract))
        for path, found in verdicts.items()
    }
    staying = {path for path, signal in signals.items() if signal.served != "scanner-proven"}
    for path, signal in signals.items():
        if signal.served != "not-served" and (why := _veto(project, rulebook, path, staying)):
            held = _signal(signal.rule, "not-served", why)
            signals[path] = replace(held, age_days=signal.age_days, rank=signal.rank)
    return signals


def _veto(project: Project, rulebook: Rulebook, path: str, staying: set[str]) -> str | None:
    try:
        inside = project.contents(path)
    except (OSError, DocsError) as error:
        return f"kept, since {cause(error)}"
    for file in (path, *inside):
        if keeper := rulebook.keeper(file):
            return f"{file} is kept by {keeper.reference}"
        if rulebook.excludes(file):
            return f"kept, since {file} is excluded"
        folders = paths.ancestors(file)
        if any((project.top / folder / KEEP_MARKER).exists() for folder in folders):
            return f"{file} is kept by a {KEEP_MARKER} file"
        if others := staying.intersection([file, *paths.ancestors(file)]) - {path}:
            return f"kept, since another rule still holds {min(others)}"
    return None


def _by_rule(
    project: Project, rule: Rule, members: list[str], history: History, now: float
) -> Iterator[tuple[str, Lifecycle]]:
    times = {path: _last_changed(project, path, history) for path in members}
    # Names break ties, since they often hold a date or a number.
    newest_first = sorted(members, key=lambda path: (times[path] or 0, path), reverse=True)
    for rank, path in enumerate(newest_first, 1):
        changed = times[path]
        age = None if changed is None else max(0, int((now - changed) // DAY))
        if rule.lifetime == "temporary":
            yield path, replace(_temporary(rule, age, rank), age_days=age, rank=rank)
        else:
            yield path, replace(_until_served(project, rule, path, members), age_days=age)


def _temporary(rule: Rule, age: int | None, rank: int) -> Lifecycle:
    if age is None:
        return _signal(rule, "not-served", "kept, since its age is not known")
    if rule.retain_recent is not None and rank <= rule.retain_recent:
        return _signal(rule, "not-served", f"kept as one of the {rule.retain_recent} newest")
    if rule.max_age_days is not None and age <= rule.max_age_days:
        return _signal(rule, "not-served", f"kept for {rule.max_age_days} days")
    limits = [f"{age} days old"]
    if rule.max_age_days is not None:
        limits.append(f"past the limit of {rule.max_age_days}")
    if rule.retain_recent:
        limits.append(f"not among the {rule.retain_recent} newest")
    return _signal(rule, "scanner-proven", f"expired: {', '.join(limits)}")


def _until_served(project: Project, rule: Rule, path: str, members: list[str]) -> Lifecycle:
    if rule.served_when_path is None:
        return _signal(rule, "classifier-judged", f"may go once this holds: {rule.served_when}")
    name = posixpath.basename(path)
    stem = name if rule.pattern.names_directories else paths.stem(path)

    def filled(name: str, stem: str) -> str:
        assert rule.served_when_path is not None
        return rule.served_when_path.replace("{name}", name).replace("{stem}", stem)

    if glob.is_magic(filled("x", "x")):
        pattern = Pattern(rule.pattern.base, filled(glob.escape(name), glob.escape(stem)))
        hits = sorted(filter(pattern.matches, project.files | project.directories))
    else:
        hits = [posixpath.join(rule.pattern.base, filled(name, stem).rstrip("/"))]
    for hit in filter(project.has, hits):
        # What this rule may itself delete proves nothing.
        if not any(paths.within(hit, member) for member in members):
            return replace(_signal(rule, "scanner-proven", f"served: {hit} exists"), proof=hit)
    return _signal(rule, "not-served", f"kept until {filled(name, stem)} exists")


def _last_changed(project: Project, path: str, history: History) -> float | None:
    """Commit time for what is committed, since a checkout resets the times of files."""
    times: list[float] = []
    try:
        for file in project.contents(path):
            if project.git_state(file, read_bytes(project.top / file, MAX_FILE_BYTES)) == "clean":
                if (committed := history.last_changed(path)) is None:
                    return None
                times.append(committed)
            else:
                times.append((project.top / file).stat().st_mtime)
    except (OSError, DocsError):
        return None
    return max(times, default=None)


def _signal(rule: Rule, served: Served, detail: str) -> Lifecycle:
    hint = "If that holds, delete it." if served == "classifier-judged" else ""
    detail = f"{detail} ({rule.reference})"
    return Lifecycle(Name.LIFECYCLE, detail, 1, _WEIGHTS[served], hint, rule=rule, served=served)
