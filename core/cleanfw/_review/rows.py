"""Arranging the findings as a list: filtered, sorted, grouped and folded. No widget is made per row."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import field, frozen

from cleanfw import Category, Verdict, printable
from cleanfw._review.inventory import Entry
from cleanfw._views.layout import tilde

SORTS = ("size", "age", "name")
GROUPINGS = ("project", "producer", "none")
FILTERS = ("all", *map(str, Verdict), "selected")
PREVIEW = 4
"""So many items of a large group show at first, so that it does not bury the other groups."""


@frozen(kw_only=True)
class View:
    sort: str = SORTS[0]
    grouping: str = GROUPINGS[0]
    filter: str = FILTERS[0]
    search: str = ""
    opened: Mapping[str, bool] = field(factory=dict)
    """The groups that the user has opened or folded, by title."""


@frozen(eq=False)
class Group:
    title: str
    members: Sequence[Entry]
    bytes: int
    shown: int


class Member(NamedTuple):
    entry: Entry
    group: Group | None = None


class More(NamedTuple):
    """Stands for the rest of a group."""

    group: Group


class Remainder(NamedTuple):
    """The scanned space that is in no finding."""

    bytes: int


Row = Group | Member | More | Remainder


def following(choices: Sequence[str], current: str) -> str:
    return choices[(choices.index(current) + 1) % len(choices)]


def matching(entries: Sequence[Entry], view: View, selected: Collection[Entry]) -> Sequence[Entry]:
    if view.filter == "selected":
        entries = [entry for entry in entries if entry in selected]
    elif view.filter != "all":
        entries = [entry for entry in entries if entry.finding.verdict == view.filter]
    for word in view.search.casefold().split():
        entries = [entry for entry in entries if word in entry.words]
    return entries


def arrange(entries: Sequence[Entry], view: View, home: Path) -> list[Row]:
    """The rows for `entries`, which come largest first."""
    if view.sort != "size":
        entries = sorted(entries, key=last_use if view.sort == "age" else lambda entry: entry.words)
    if view.grouping == "none":
        return [Member(entry) for entry in entries]
    by_key: dict[Path | str, list[Entry]] = {}
    for entry in entries:
        by_key.setdefault(_key(entry, view.grouping), []).append(entry)
    groups = [_group(key, members, view, home) for key, members in by_key.items()]
    if view.sort == "size":
        groups.sort(key=lambda group: -group.bytes)
    elif view.sort == "name":
        groups.sort(key=lambda group: (group if group.members[1:] else group.members[0]).title.casefold())
    rows: list[Row] = []
    for group in groups:
        if len(group.members) == 1:
            rows.append(Member(group.members[0]))
            continue
        rows += [group, *(Member(entry, group) for entry in group.members[: group.shown])]
        if 0 < group.shown < len(group.members):
            rows.append(More(group))
    return rows


def last_use(entry: Entry) -> float:
    return entry.finding.last_used.timestamp() if entry.finding.last_used else float("inf")


def space_in(entries: Sequence[Entry]) -> int:
    """Their size, with nested ones counted once."""
    among = set(entries)
    return sum(entry.finding.bytes for entry in entries if not entry.lies_in(among))


def _key(entry: Entry, grouping: str) -> Path | str:
    finding = entry.finding
    if grouping == "project" and finding.project:
        return finding.project
    if finding.adapter == "core":
        return (
            "uncertain purpose" if finding.category is Category.UNCERTAIN_PURPOSE else str(finding.category)
        )
    return finding.adapter


def _group(key: Path | str, members: list[Entry], view: View, home: Path) -> Group:
    title = tilde(key, home) if isinstance(key, Path) else printable(key)
    is_open = view.opened.get(title)
    if is_open is None:
        is_whole = view.search or view.filter == "selected" or len(members) <= PREVIEW + 1
        shown = len(members) if is_whole else PREVIEW
    else:
        shown = len(members) if is_open else 0
    return Group(title, members, space_in(members), shown)


def group_of(row: Row | None) -> Group | None:
    return row.group if isinstance(row, (Member, More)) else row if isinstance(row, Group) else None


def position(rows: Sequence[Row], wanted: Row | None) -> int | None:
    """Where a row of an earlier arrangement is now."""
    if isinstance(wanted, Member):
        for at, row in enumerate(rows):
            if isinstance(row, Member) and row.entry.path == wanted.entry.path:
                return at
    elif group := group_of(wanted):
        for at, row in enumerate(rows):
            if isinstance(row, Group) and row.title == group.title:
                return min(at + (group.shown + 1 if isinstance(wanted, More) else 0), len(rows) - 1)
    return None
