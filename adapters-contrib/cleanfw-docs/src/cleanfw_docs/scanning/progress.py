"""How far a doc says that its work has come: its status and its task list."""

import re
from dataclasses import dataclass

from cleanfw_docs.reading.markdown import Page

OPENING_LINES = 25  # a status further down belongs to one step, not to the doc
MIN_TASKS = 3
TASK = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+\[([ xX~/>-])\](?![(\[])")
SUPERSEDED = {"superseded", "superceded", "replaced", "obsolete"}
_FINISHED = {"done", "complete", "completed", "finished", "shipped", "implemented"}
_FINISHED |= {"resolved", "merged", "landed", "delivered"}
_FILLERS = {"fully", "all", "implementation", "tasks", "phases", "work", "closeout"}
_UNFINISHED = re.compile(
    r"\b(?:not|but|except|when|once|partial\w*|partly|pending|remain\w*|awaiting|progress|ongoing|todo)\b"
    r"|\b\d\d?%|\|",  # a bar parts the choices in a form that nobody has filled in
    re.IGNORECASE,
)
_STATUS_LINE = re.compile(r"\W*(?:plan |current |overall )?status[* ]*[:|](.+)", re.IGNORECASE)
_UNDER_WAY = re.compile(r"\bin[-_ ]progress\b|\bwip\b|\bnot (?:yet )?started\b", re.IGNORECASE)
_PLAN_TITLE = re.compile(
    r"\b(?:implementation|execution|refactor\w*|migration) plan\b|\S \S+ plan$|^(?:plan|tasks?):",
    re.IGNORECASE,
)
_PLAN_SECTION = re.compile(
    r"[\W\d]*(?:acceptance criteria|(?:\w+ )?implementation (?:plan|steps|tasks|summary|log)"
    r"|files (?:changed|modified|created|touched|to (?:change|modify|create|update))"
    r"|(?:changed|modified|affected) files)\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Status:
    value: str
    line: int
    is_in_text: bool  # as opposed to the front matter

    @property
    def word(self) -> str:
        return next((word for word in re.findall("[a-z]+", self.value.lower()) if word not in _FILLERS), "")

    @property
    def is_finished(self) -> bool:
        return self.word in _FINISHED and not _UNFINISHED.search(self.value)


@dataclass(frozen=True)
class Tasks:
    checked: tuple[int, ...]  # their lines
    open: tuple[int, ...]


def status(page: Page) -> Status | None:
    if field := page.front.fields.get("status"):
        return Status(field.value, field.line, False)
    sections = {heading.line: heading.title.strip(": ").lower() for heading in page.headings[1:]}
    sections |= {first.line: first.title.lower() for first in page.headings[:1] if first.level > 1}
    start = page.front.line_count
    section = None
    for number, line in enumerate(page.text.lines[start : start + OPENING_LINES], start + 1):
        if number in page.fenced_lines or not line.strip():
            continue
        section = sections.get(number, section)
        if section is not None and not re.fullmatch(r"\W*(status\b.*|metadata|overview|summary)", section):
            return None
        if found := _STATUS_LINE.fullmatch(line.replace("__", "**")):
            return Status(_plain(found[1]), number, True)
        if section == "status" and number not in sections and not TASK.match(line):
            return Status(_plain(line), number, True)
    return None


def _plain(written: str) -> str:
    # Other fields may follow on the line: "Done | **Date:** ...".
    first = re.split(r"[|\u00b7] *[*\w ]+:", written)[0]
    return re.sub(r"[*`]", "", first).strip(" |>-")[:120]


def says_under_way(page: Page) -> bool:
    """Whether its opening text speaks of unfinished work, whatever its front matter says."""
    start = page.front.line_count
    return any(map(_UNDER_WAY.search, page.text.lines[start : start + OPENING_LINES]))


def tasks(page: Page) -> Tasks:
    marks = {
        number: found[1]
        for number, line in enumerate(page.text.lines, 1)
        if "[" in line and number not in page.fenced_lines and (found := TASK.match(line))
    }
    checked = tuple(number for number, mark in marks.items() if mark in "xX")
    return Tasks(checked, tuple(number for number, mark in marks.items() if mark not in "xX"))


def is_work_record(page: Page) -> bool:
    """Whether the content shows a plan or a task list, whatever the file is called."""
    title = page.front.get("title") or "".join(heading.title for heading in page.headings[:1])
    if _PLAN_TITLE.search(title) or any(_PLAN_SECTION.fullmatch(h.title) for h in page.headings):
        return True
    if (said := status(page)) and said.is_finished:
        return True
    listed = tasks(page)
    count = len(listed.checked) + len(listed.open)
    return bool(listed.checked) and count >= MIN_TASKS and count * 3 >= sum(map(bool, page.text.lines))
