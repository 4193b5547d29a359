"""What a doc says of itself: `frontmatter_marker` and `archive_to_live_ratio`."""

import posixpath
import re
from collections.abc import Iterator
from datetime import date

from cleanfw_docs.reading import paths
from cleanfw_docs.reading.project import Project
from cleanfw_docs.scanning import progress
from cleanfw_docs.scanning.library import Doc
from cleanfw_docs.scanning.roles import Role, is_filed, role_by_path
from cleanfw_docs.scanning.signals import Completed, Name, Signal, Superseded, Weight
from cleanfw_docs.scanning.sites import PLAIN

MIN_LINES = 100
FINISHED_SHARE = 0.6
_OF_WORK = re.compile(r"\W*(done|completed|finished|shipped)[\W\d]*", re.IGNORECASE)
_ACTIVE = re.compile(r"(?:^|/)(?:active|current|in[-_]?progress|wip)/", re.IGNORECASE)
_STALE = {"stale", "outdated", "abandoned", "archived", "retired"}
_MAYBE_STALE = {"deprecated", "draft", "wip", "provisional"}  # may describe a feature
_EXPIRY_KEYS = ("expires", "expiry", "expirydate", "expiresat", "expireson", "validuntil")
_ID_KEYS = ("id", "issueid", "taskid", "ticketid")
_DONE = r"(?:done|completed?|finished|shipped|resolved)"
_FINISHED_TITLE = re.compile(
    rf"^\W*(?:{_DONE}|archived?)(?: (?:tasks?|items?|work|milestones?|phases?|issues))?[\W\d]*$"
    rf"|[(\[]{_DONE}\b[^()\[\]]*[)\]]|[-:\u2013\u2014] {_DONE}\W*$|^{_DONE} ?[:\u2013\u2014]"
    r"|[\u2705\u2714]",
    re.IGNORECASE,
)


def frontmatter_marker(doc: Doc, project: Project, today: date) -> Iterator[Signal]:
    name, fields = Name.FRONTMATTER_MARKER, doc.page.front.fields
    hint = "Update it, archive it, or mark it `hygiene: frozen`."
    successor = fields.get("supersededby")
    if successor and successor.value.lower() in ("", "null", "~", "none", "false", "n/a"):
        successor = None
    # Archiving is only plain sailing when the reader has somewhere else to go.
    lost = successor is not None and not _exists(successor.value, doc, project)
    if successor:
        detail = f"superseded by {successor.value}" + (", which was not found" if lost else "")
        yield (Signal if lost else Superseded)(name, detail, successor.line, Weight.PROBLEM, hint)
    if status := progress.status(doc.page):
        facts = (name, f"its status is {status.value}", status.line)
        if status.is_finished:
            yield from _completed(doc, status)
        elif status.is_in_text:
            if status.word in progress.SUPERSEDED | _STALE and doc.site is PLAIN:
                yield Signal(*facts, Weight.ADVICE, hint)
        elif status.word in progress.SUPERSEDED:
            yield (Signal if lost else Superseded)(*facts, Weight.PROBLEM, hint)
        elif status.word in _STALE:
            yield Signal(*facts, Weight.PROBLEM, hint)
        elif status.word in _MAYBE_STALE and doc.site is PLAIN:
            yield Signal(*facts, Weight.ADVICE, hint)
    for expiry in filter(None, map(fields.get, _EXPIRY_KEYS)):
        if (day := _date(expiry.value)) and day < today:
            yield Signal(name, f"expired on {day}", expiry.line, Weight.PROBLEM, hint)


def _completed(doc: Doc, status: progress.Status) -> Iterator[Completed]:
    if is_filed(doc.path) or (doc.site is not PLAIN and doc.role is not Role.RECORD):
        return
    is_plan = role_by_path(doc.path, doc.site) is Role.RECORD
    if status.is_in_text:
        doubt = "its status was read from its text"
    elif progress.says_under_way(doc.page) or _ACTIVE.search(doc.path):
        doubt = "its text or its directory says that the work goes on"
    elif unchecked := progress.tasks(doc.page).open:
        doubt = f"the task on line {unchecked[0]} is still open"
    elif _OF_WORK.fullmatch(status.value) or (is_plan and status.value.lower() == status.word):
        doubt = ""
    else:
        doubt = f'"{status.value}" may describe a doc that is still in use'
    yield Completed(
        Name.FRONTMATTER_MARKER,
        f"its status is {status.value}",
        status.line,
        Weight.ADVICE if doubt or is_tracker_item(doc) else Weight.PROBLEM,
        "Archive it, or mark it `hygiene: frozen`.",
        doubt=doubt,
    )


def is_tracker_item(doc: Doc) -> bool:
    """Task trackers that keep each item as a Markdown file give it an id and a status."""
    keys = doc.page.front.fields.keys()
    return "status" in keys and not keys.isdisjoint(_ID_KEYS)


def _exists(successor: str, doc: Doc, project: Project) -> bool:
    if re.match("https?://", successor):
        return True
    written = successor.partition("#")[0].replace("\\", "/").lstrip("/")
    readings = (
        paths.join(base, written + suffix)
        for base in (posixpath.dirname(doc.path), "")
        for suffix in ("", ".md")
    )
    return any(path and path != doc.path and project.has(path) for path in readings)


def _date(value: str) -> date | None:
    """Only year-first dates, since 01/02/2024 has two readings."""
    found = re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", value)
    try:
        return date(*map(int, found.groups())) if found else None
    except ValueError:
        return None


def archive_to_live_ratio(doc: Doc) -> Iterator[Signal]:
    if is_filed(doc.path):
        return
    tasks = progress.tasks(doc.page)
    if doc.role is Role.RECORD and len(tasks.checked) > 1 and not tasks.open:
        detail = f"all {len(tasks.checked)} of its tasks are checked"
        hint = "If the work is over, archive it or mark it `hygiene: frozen`."
        yield Signal(Name.ARCHIVE_TO_LIVE_RATIO, detail, tasks.checked[0], Weight.ADVICE, hint)
        return
    if doc.text.line_count < MIN_LINES:
        return
    headings = {heading.line: heading for heading in doc.page.headings}
    finished_level, in_checked_task = None, False
    finished, total = [], 0
    for number, line in enumerate(doc.text.lines, 1):
        if number <= doc.page.front.line_count or not line.strip():
            continue
        heading = headings.get(number)
        if heading and (finished_level is None or heading.level <= finished_level):
            finished_level = heading.level if _FINISHED_TITLE.search(heading.title) else None
        if number not in doc.page.fenced_lines and (task := progress.TASK.match(line)):
            in_checked_task = task[1] in "xX"
        elif not line[0].isspace():
            in_checked_task = False
        total += 1
        if finished_level is not None or in_checked_task:
            finished.append(number)
    if finished and len(finished) >= FINISHED_SHARE * total:
        yield Signal(
            Name.ARCHIVE_TO_LIVE_RATIO,
            f"{len(finished) * 100 // total}% of its lines are completed sections or checked tasks",
            finished[0],
            Weight.ADVICE,
            "Move the finished part to an archive."
            if tasks.open
            else "No task is open: archive it, or mark it `hygiene: frozen`.",
        )
