"""`.cleanfw-docs.toml`: how long docs live. It is data, and never names a program to run."""

import posixpath
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wcmatch import glob

from cleanfw_docs import RULEBOOK_NAME
from cleanfw_docs.errors import DocsError
from cleanfw_docs.reading import paths
from cleanfw_docs.reading.project import Project
from cleanfw_docs.reading.tables import checked
from cleanfw_docs.reading.text import decode, parse_toml, read_bytes
from cleanfw_docs.scanning.roles import is_fixture

MAX_RULES = 1_000
KEEP_MARKER = ".cleanfw-keep"
_BOOK_KEYS = {"version": (int,), "exclude": (list,), "rule": (list,)}
_RULE_KEYS: dict[str, tuple[type, ...]] = {
    "glob": (str,),
    "lifetime": (str,),
    "served_when": (str,),
    "served_when_path": (str,),
    "retain_recent": (int,),
    "max_age_days": (int,),
    "extract": (str, bool),
}
# A lifetime needs at least one of its keys, and takes no other lifetime's.
_CONDITIONS = {
    "keep": (),
    "temporary": ("retain_recent", "max_age_days"),
    "until-served": ("served_when_path", "served_when"),
}


@dataclass(frozen=True)
class Pattern:
    base: str  # the rulebook's directory
    glob: str

    @property
    def names_directories(self) -> bool:
        return self.glob.endswith("/")

    @cached_property
    def _fixed_start(self) -> str:
        return re.split(r"[*?\[\\]", self.glob.rstrip("/"))[0]

    def matches(self, path: str, *, any_case: bool = False) -> bool:
        inner = unicodedata.normalize("NFC", paths.below(path, self.base))
        if not any_case and not inner.startswith(self._fixed_start):  # spares most paths the slow match
            return False
        flags = glob.GLOBSTAR | glob.DOTGLOB | (glob.IGNORECASE if any_case else glob.CASE)
        return (
            paths.within(path, self.base)
            and bool(inner)
            and glob.globmatch(inner, self.glob.rstrip("/"), flags=flags)
        )

    def covers(self, path: str) -> bool:
        """The generous reading, for patterns that protect: any letter case, and all below."""
        return any(self.matches(up, any_case=True) for up in (path, *paths.ancestors(path)))


@dataclass(frozen=True)
class Rule:
    reference: str
    pattern: Pattern
    lifetime: str
    served_when: str | None = None
    served_when_path: str | None = None
    retain_recent: int | None = None
    max_age_days: int | None = None
    extract: str | bool | None = None


@dataclass(frozen=True)
class Rulebook:
    rules: tuple[Rule, ...]
    excluded: tuple[Pattern, ...]

    def excludes(self, path: str) -> bool:
        return any(pattern.covers(path) for pattern in self.excluded)

    def keeper(self, path: str) -> Rule | None:
        keeping = (rule for rule in self.rules if rule.lifetime == "keep")
        return next((rule for rule in keeping if rule.pattern.covers(path)), None)


def load(project: Project) -> Rulebook:
    """All rulebooks of the project as one. Each speaks for its own directory."""
    rules, excluded = [], []
    # One on the way to the scope counts even if Git ignores it.
    near = (posixpath.join(up, RULEBOOK_NAME) for up in paths.ancestors(project.scope + "/x"))
    present = {path.lstrip("/") for path in near if (project.top / path.lstrip("/")).exists()}
    for path in sorted(project.files | present):
        base, name = posixpath.split(path)
        if name == KEEP_MARKER:
            rules.append(Rule(path, Pattern(base, "**"), "keep"))
        if name != RULEBOOK_NAME:
            continue
        if path not in present and is_fixture(path):
            continue
        content = decode(read_bytes(project.top / path)).content
        book = checked(parse_toml(content, path), _BOOK_KEYS, path)
        excluded += [Pattern(base, _glob(g, f"{path}, exclude")) for g in book.get("exclude", [])]
        for number, table in enumerate(book.get("rule", []), 1):
            rules.append(_rule(table, base, f"{path}, rule {number}"))
    if len(rules) + len(excluded) > MAX_RULES:
        raise DocsError(f"the rulebooks have more than {MAX_RULES:,} patterns; use wider globs")
    return Rulebook(tuple(rules), tuple(excluded))


def _rule(table: Any, base: str, where: str) -> Rule:
    fields = checked(table, _RULE_KEYS, where)
    if "glob" not in fields:
        raise DocsError(f'{where}: add a glob, such as glob = "plans/*.md"')
    pattern = Pattern(base, _glob(fields.pop("glob"), where))
    lifetime = fields.pop("lifetime", "").strip().lower().replace("_", "-")
    if lifetime not in _CONDITIONS:
        raise DocsError(f"{where}: lifetime must be one of {', '.join(_CONDITIONS)}")
    conditions = _CONDITIONS[lifetime]
    if conditions and not fields.keys() & conditions:
        raise DocsError(f"{where}: a lifetime of {lifetime} needs {' or '.join(conditions)}")
    if stray := sorted(fields.keys() - {*conditions, "extract"}):
        raise DocsError(f"{where}: {stray[0]} does not go with a lifetime of {lifetime}; remove it")
    if "served_when_path" in fields:
        proof = fields["served_when_path"] = _glob(fields["served_when_path"], where)
        if "{" in proof.replace("{name}", "").replace("{stem}", ""):
            raise DocsError(f"{where}: served_when_path knows only {{name}} and {{stem}}")
    return Rule(where, pattern, lifetime, **fields)


def _glob(written: object, where: str) -> str:
    if not isinstance(written, str):
        raise DocsError(f"{where}: a glob is text in quotes, not {written!r}")
    text = unicodedata.normalize("NFC", written).strip().replace("\\", "/")
    normal = paths.join("", text.lstrip("/"))
    if not normal or text.startswith("~/"):
        raise DocsError(f"{where}: {written} must name something below the rulebook's directory")
    return normal + "/" * text.endswith("/")
