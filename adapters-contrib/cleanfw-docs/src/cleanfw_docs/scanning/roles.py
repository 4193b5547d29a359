"""What a Markdown file is for, which decides the signals that make sense for it."""

import re
from enum import StrEnum

from cleanfw_docs.reading.markdown import Page
from cleanfw_docs.scanning.sites import Site


class Role(StrEnum):
    LIVE = "live"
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
_HISTORICAL = _pattern(
    r"[._]?(change-?logs?[\w.-]*|changes|changeset|release[-_]?notes|releases|news|blog|posts"
    r"|adrs?|decisions?|decision-records|rfcs?|rfds|[a-z]{1,2}eps|proposals|post-?mortems"
    r"|meetings?|meeting-notes|minutes|versioned_docs|version-[\d.x]+|v\d+(\.[\dx]+)*|\d+\.[\d.x]+)/"
    r"|([^/]*[-_.])?(change-?log|release[-_]?notes)[^/]*$|(changes|history|news|releases)\.\w+$"
    r"|([^/]*[-_])?decisions\.\w+$"
    r"|(\d{4}-\d\d-\d\d|adr[-_]?\d+|\d{4}-[a-z])[^/]*$"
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
    if is_archived(path) or _HISTORICAL.search(path):
        return Role.HISTORICAL
    return Role.LIVE


def says_generated(opening: str) -> bool:
    return bool(_GENERATED.search(opening))
