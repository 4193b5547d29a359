"""Arranging the findings as a list: filtered, sorted, grouped and folded. No widget is made per row."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve, field, frozen

from cleanfw import Category, Content, Verdict, printable
from cleanfw._review.inventory import Entry
from cleanfw._views.layout import tilde
from cleanfw._views.summary import LEFT, TITLES, standing_of

SORTS = ("size", "age", "name")
GROUPINGS = ("content", "project", "producer", "none")
FILTERS = ("all", *map(str, Verdict), "selected")
CONTENTS = ("any", *map(str, LEFT))
PREVIEW, ROOM = 4, 16
"""A group first shows its share of `ROOM` rows, and at least `PREVIEW`, so that none buries the others."""
SMALL, MANY = 1 << 20, 5
"""`MANY` items of one kind that are each smaller than `SMALL` fold into one row."""
_NEVER_FOLDED = (Category.DEPENDENCIES, Category.ENVIRONMENT, Category.MODEL, Category.WORKTREE)
_ORDER = list(TITLES.values())


@frozen(kw_only=True)
class View:
    sort: str = SORTS[0]
    grouping: str = GROUPINGS[0]
    filter: str = FILTERS[0]
    content: str = CONTENTS[0]
    search: str = ""
    opened: Mapping[str, bool] = field(factory=dict)
    """The groups and folds that the user has opened or closed, by key."""

    @property
    def is_whole(self) -> bool:
        return self.filter == FILTERS[0] and self.content == CONTENTS[0] and not self.search


@frozen(eq=False)
class Group:
    title: str
    members: Sequence[Entry]
    bytes: int
    hidden: int
    """How many of its members no row stands for."""

    @property
    def key(self) -> str:
        return self.title

    @property
    def is_open(self) -> bool:
        return self.hidden < len(self.members)


@frozen(eq=False)
class Fold:
    """Stands for the small items of one kind."""

    key: str
    title: str
    members: Sequence[Entry]
    is_open: bool
    group: Group | None = None

    @property
    def bytes(self) -> int:
        return space_in(self.members)


class Member(NamedTuple):
    entry: Entry
    group: Group | None = None
    fold: Fold | None = None


class More(NamedTuple):
    """Stands for the rest of a group."""

    group: Group


class Remainder(NamedTuple):
    """The scanned space that is in no finding."""

    bytes: int


Row = Group | Fold | Member | More | Remainder


def following(choices: Sequence[str], current: str) -> str:
    return choices[(choices.index(current) + 1) % len(choices)]


def matching(entries: Sequence[Entry], view: View, selected: Collection[Entry]) -> Sequence[Entry]:
    if view.filter == "selected":
        entries = [entry for entry in entries if entry in selected]
    elif view.filter != "all":
        entries = [entry for entry in entries if entry.finding.verdict == view.filter]
    if view.content != CONTENTS[0]:
        entries = [entry for entry in entries if entry.finding.content == view.content]
    for word in view.search.casefold().split():
        entries = [entry for entry in entries if word in entry.words]
    return entries


def arrange(entries: Sequence[Entry], view: View, home: Path, totals: Mapping[str, int]) -> list[Row]:
    """The rows for `entries`, which come largest first. `totals` has the sizes of some groups, by title."""
    if view.sort != "size":
        entries = sorted(entries, key=last_use if view.sort == "age" else lambda entry: entry.words)
    if view.grouping == "none":
        return _rows(_folded(entries, view, ""), None)
    by_key: dict[Path | str, list[Entry]] = {}
    for entry in entries:
        by_key.setdefault(_key(entry, view.grouping), []).append(entry)
    titled = [(tilde(key, home) if isinstance(key, Path) else printable(key), by_key[key]) for key in by_key]
    if view.grouping == "content":
        titled.sort(key=lambda group: _ORDER.index(group[0]))
    elif view.sort == "size":
        titled.sort(key=lambda group: -space_in(group[1]))
    elif view.sort == "name":
        titled.sort(key=lambda group: (group[0] if group[1][1:] else group[1][0].title).casefold())
    rows: list[Row] = []
    for title, members in titled:
        if len(members) == 1 and view.grouping != "content":
            rows.append(Member(members[0]))
            continue
        lines = _folded(members, view, title)
        shown = lines[: _shown(title, len(lines), view, max(PREVIEW, ROOM // len(titled)))]
        hidden = len(members) - sum(len(line.members) if isinstance(line, Fold) else 1 for line in shown)
        group = Group(title, members, totals[title] if title in totals else space_in(members), hidden)
        rows += [group, *_rows(shown, group), *[More(group)] * bool(shown and hidden)]
    return rows


def _shown(title: str, count: int, view: View, preview: int) -> int:
    if (is_open := view.opened.get(title)) is not None:
        return count if is_open else 0
    return count if not view.is_whole or count <= preview + 1 else preview


def _folded(entries: Sequence[Entry], view: View, within: str) -> list[Entry | Fold]:
    """A fold stands where its first member would or, by size, where its own size puts it."""
    if view.search or view.filter == "selected":
        return list(entries)
    kinds: dict[object, list[Entry]] = {}
    for entry in entries:
        one = entry.finding
        is_minor = one.bytes < SMALL and one.content is not Content.CHANGED
        folds = is_minor and one.category not in _NEVER_FOLDED
        kinds.setdefault((one.adapter, one.category, standing_of(one)) if folds else entry, []).append(entry)
    lines: list[Entry | Fold] = []
    for kind, members in kinds.items():
        if len(members) < MANY:
            lines += members
            continue
        first, key = members[0].finding, f"{within}\0{kind}"
        title = (
            f"{len(members):,} small items: {printable(first.adapter)}, {first.category.replace('-', ' ')}"
        )
        lines.append(Fold(key, title, members, view.opened.get(key, False)))
    place = {entry: at for at, entry in enumerate(entries)}
    if view.sort == "size":
        return sorted(lines, key=lambda line: -(line.bytes if isinstance(line, Fold) else line.size))
    return sorted(lines, key=lambda line: place[line.members[0] if isinstance(line, Fold) else line])


def _rows(lines: Sequence[Entry | Fold], group: Group | None) -> list[Row]:
    rows: list[Row] = []
    for line in lines:
        if isinstance(line, Fold):
            fold = evolve(line, group=group)
            rows += [fold, *(Member(entry, group, fold) for entry in fold.members if fold.is_open)]
        else:
            rows.append(Member(line, group))
    return rows


def last_use(entry: Entry) -> float:
    return entry.finding.last_used.timestamp() if entry.finding.last_used else float("inf")


def space_in(entries: Sequence[Entry]) -> int:
    """Their size, with nested ones counted once."""
    among = set(entries)
    return sum(entry.size for entry in entries if not entry.lies_in(among))


def _key(entry: Entry, grouping: str) -> Path | str:
    finding = entry.finding
    if grouping == "content":
        return TITLES[standing_of(finding)]
    if grouping == "project" and finding.project:
        return finding.project
    if finding.adapter == "core":
        return (
            "uncertain purpose" if finding.category is Category.UNCERTAIN_PURPOSE else str(finding.category)
        )
    return finding.adapter


def holder_of(row: Row | None) -> Group | Fold | None:
    """The innermost group or fold that a row is, or lies in."""
    if isinstance(row, Member):
        return row.fold or row.group
    return row.group if isinstance(row, More) else row if isinstance(row, (Group, Fold)) else None


def position(rows: Sequence[Row], wanted: Row | None) -> int | None:
    """Where a row of an earlier arrangement is now. It is None for `More`, whose place a member takes."""
    for at, row in enumerate(rows):
        if isinstance(wanted, Member) and isinstance(row, Member) and row.entry.path == wanted.entry.path:
            return at
        if isinstance(wanted, (Group, Fold)) and isinstance(row, (Group, Fold)) and row.key == wanted.key:
            return at
    return None


def first_item(rows: Sequence[Row], start: int = 0) -> int | None:
    """The first row from `start` on that is no heading."""
    return next((at for at in range(start, len(rows)) if isinstance(rows[at], (Member, Fold, More))), None)


def next_group(rows: Sequence[Row], cursor: int, step: int) -> int:
    """The first item of the next group or, with a `step` of -1, of the one before. It wraps around."""
    starts = [at + row.is_open for at, row in enumerate(rows) if isinstance(row, Group)] or [cursor]
    if step > 0:
        return next((at for at in starts if at > cursor), starts[0])
    return next((at for at in reversed(starts) if at < cursor), starts[-1])
