"""What a Markdown file is for, which decides the signals that make sense for it."""

import re
from enum import StrEnum

from cleanfw_docs.reading.markdown import Page
from cleanfw_docs.scanning.sites import PLAIN, Site


class Role(StrEnum):
    LIVE = "live"
    RECORD = "record"  # of a piece of work: a plan, a task list, a report
    HISTORICAL = "historical"
    TEMPLATE = "template"
    FIXTURE = "fixture"  # test data, and other people's files
    GENERATED = "generated"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{source})", re.IGNORECASE)


_FOREIGN = _pattern(r"(node_modules|_?vendor(ed)?|third[-_]?party|site-packages|_site)/")
_FIXTURE = _pattern(
    r"_*([\w-]*fixtures?|test[-_]?(data|cases|suite|files)|snapshots|golden|mdtest)_*/"
    r"|_*(tests?|e2e)_*/(?!(readme|contributing|agents|claude)\.md$)"
)
_TEMPLATE = _pattern(r"([\w.-]*[-_.])?(templates?|layouts|archetypes|skeleton|boilerplate)/|[^/]*\{\{")
_PARTIAL = _pattern(
    r"(_?(includes?|partials?|snippets)|_layouts|_common|\.overrides)/"
    r"|_(?!index\.)[^/]*$|([^/]*[-_.])?template\.\w+$"
)
_ARCHIVE = _pattern(r"[._]?(archived?|archives|attic|superseded|graveyard)/")
_FILED = _pattern(r"[._]?(completed?|done|finished|shipped)/")
_CHRONICLE = _pattern(
    r"[._]?(change-?logs?[\w.-]*|changeset|release[-_]?notes|releases|news|blog|posts"
    r"|adrs?|decisions?|decision-records|rfcs?|rfds|[a-z]{1,2}eps|post-?mortems"
    r"|meetings?|meeting-notes|minutes|versioned_docs|version-[\d.x]+)/|adr[-_]?\d+[^/]*$"
)
# Weaker signs, which a plan may show too: `plans/v2/`, `plans/fix-changelog.md`.
_HISTORICAL = _pattern(
    r"[._]?(changes|proposals|v\d+(\.[\dx]+)*|\d+\.[\d.x]+)/"
    r"|([^/]*[-_.])?(change-?log|release[-_]?notes)[^/]*$|(changes|history|news|releases)\.\w+$"
    r"|([^/]*[-_])?decisions\.\w+$|\d{4}-[a-z][^/]*$"
)
_DATED = _pattern(r"([^/]*[-_])?\d{4}-\d\d-\d\d[^/]*$|\d{4}-\d\d-\d\d[^/]*/")
_PLANS = _pattern(r"([\w-]*[-_.])?plans/")
_RECORD = _pattern(
    r"[._]?(plan|planning|tasks|todos?|backlog|brainstorms?|hand-?offs?|work-?logs?|sprints?|prds|prps"
    r"|thoughts|retros?|retrospectives)/|specs/\d+-[^/]*/|\.kiro/specs/|openspec/changes/"
    r"|([^/]*[-_. ])?(plan|tasks|todos?|progress|hand-?off|work-?log|prd|retrospective)\.\w+$"
    r"|(plan|task|todo|hand-?off|prd)[-_. ]\d[^/]*$"
    r"|[^/]*[-_ ](summary|report|completed?|applied|closeout)\.\w+$"
)
_INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:(?:AGENTS?|CLAUDE|GEMINI|QWEN)(?:\.\w+)?\.md$|[^/]*[-.]instructions\.md$"
    r"|\.(?:claude|cursor|windsurf|roo)/rules/|\.clinerules/|\.kiro/steering/)|^(?i:agents|claude|gemini)\.md$"
)
_PROMPTS = _pattern(r"\.?([\w-]*[-_])?(prompts?|skills|commands|agents|personas|instructions|rules)/")
# Tools look for these by name, so every copy is needed.
_REQUIRED = _pattern(
    r"(readme|_?index|licen[cs]e[^/]*|notice|contributing|security|code.of.conduct|summary"
    r"|agents|claude|gemini|skill|copilot-instructions)\.\w+$"
)
_ABOUT_UPGRADING = re.compile(r"migrat|upgrad|breaking|deprecat|compat|versioning|\bvs\b", re.IGNORECASE)
_GENERATED_NAME = _pattern(r"_*generated_*/|[^/]*[-_.]generated\.\w+$")
_GENERATED = re.compile(
    r"@generated|\b(?:this (?:file|document|page|readme) (?:is|was|has been)|code) "
    r"(?:auto-?|automatically )?generated\b"
    r"|<!--[^>]{0,200}\b(?:auto-?generated|generated (?:by|from))\b[^>]{0,200}do not (?:edit|modify)",
    re.IGNORECASE,
)


def is_about_upgrading(path: str, page: Page, line: int) -> bool:
    """Such a doc or section names old things on purpose."""
    titles = [heading.title for heading in page.headings if heading.line <= line]
    return any(map(_ABOUT_UPGRADING.search, (path, *titles[:1], *titles[-1:])))


def is_archived(path: str) -> bool:
    return bool(_ARCHIVE.search(path))


def is_archived_record(path: str) -> bool:
    return is_archived(path) and may_be_record(path) and bool(_PLANS.search(path) or _RECORD.search(path))


def is_filed(path: str) -> bool:
    """Whether its place already tells the reader that its work is over."""
    return bool(_FILED.search(path))


def is_dated(path: str) -> bool:
    return bool(_DATED.search(path))


def is_required(path: str) -> bool:
    return bool(_REQUIRED.search(path))


def is_instructions(path: str) -> bool:
    """Whether a coding agent reads it at the start of its work."""
    return bool(_INSTRUCTIONS.search(path))


def is_prompt(path: str) -> bool:
    """Whether it is, by its name or place, text for a program to load."""
    return is_instructions(path) or bool(_PROMPTS.search(path))


def may_be_record(path: str) -> bool:
    """A README in `plans/` is no plan, and nor is a prompt that tells how to write one."""
    return not is_required(path) and not is_prompt(path)


def is_fixture(path: str) -> bool:
    return bool(_FOREIGN.search(path) or _FIXTURE.search(path))


def role_by_path(path: str, site: Site) -> Role:
    # Inside a site, `templates/` and `test/` are chapters about those subjects.
    outer = site.content + "/" if site.content else path
    if _FOREIGN.search(path) or _FIXTURE.search(outer):
        return Role.FIXTURE
    if _TEMPLATE.search(outer) or _PARTIAL.search(path):
        return Role.TEMPLATE
    if _GENERATED_NAME.search(path):
        return Role.GENERATED
    if is_archived(path) or _CHRONICLE.search(path):
        return Role.HISTORICAL
    # Inside a site, `tasks/` and `query-plan.md` are chapters too.
    if may_be_record(path) and (_PLANS.search(path) or (site is PLAIN and _RECORD.search(path))):
        return Role.RECORD
    if _HISTORICAL.search(path):
        return Role.HISTORICAL
    if is_dated(path):
        return Role.RECORD if site is PLAIN else Role.HISTORICAL
    return Role.LIVE


def says_generated(opening: str) -> bool:
    return bool(_GENERATED.search(opening))
