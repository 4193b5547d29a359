"""`version_skew`: a doc that tells its reader to use an old release of this very project."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cleanfw_docs.reading.project import Project
from cleanfw_docs.reading.text import read_or_empty
from cleanfw_docs.scanning.library import Doc
from cleanfw_docs.scanning.roles import is_about_upgrading
from cleanfw_docs.scanning.signals import Name, Signal, Weight

MAX_LINE_LENGTH = 2_000
MAX_BLOCK_LINES = 50
_NUMBER = r"v?(\d{1,6})(?:\.(\d{1,6}))?(?:\.(?:\d+|x))*"
_ABOUT_THE_PAST = re.compile(
    r"\b(since|added|introduced|new in|as of|before|prior|until|after|earlier|later|newer|older"
    r"|above|below|at least|up to|minimum|starting|beginning|from|between|deprecated|removed"
    r"|changed|legacy|previous\w*|old|was|were|had|did|used to|no longer|first available|upgrad\w+"
    r"|downgrad\w+|migrat\w+|released|e\.g|for example|such as|specific|higher|lower|greater)\b",
    re.IGNORECASE,
)
_RELEASE_NEWS = "(adds|includes|introduces|implements|brings|fixes|drops|removes|changes)"
_AN_EXAMPLE = re.compile(
    r"\b(specific|particular|older|previous|another|different|multiple|parallel|example|e\.g)", re.IGNORECASE
)


@dataclass(frozen=True)
class Release:
    name: str
    version: str


def current_release(project: Project, tags: list[str]) -> Release | None:
    """From the manifest at the top; from the highest tag if that has no version, or a pre-release."""
    for manifest, keys in (
        ("pyproject.toml", ("project",)),
        ("pyproject.toml", ("tool", "poetry")),
        ("Cargo.toml", ("package",)),
        ("package.json", ()),
    ):
        content = read_or_empty(project.top / manifest)
        try:
            table: Any = (json.loads if manifest.endswith("json") else tomllib.loads)(content)
            for key in keys:
                table = table[key]
            name, version = table["name"], table.get("version")
        except (ValueError, KeyError, TypeError, RecursionError):
            continue
        written = version if isinstance(version, str) and not version.startswith("0.0.0") else ""
        version = written
        if not re.fullmatch(_NUMBER, written):
            numbered = (tag for tag in tags if re.fullmatch(r"v?\d{1,6}(\.\d{1,6}){1,2}", tag))
            version = max(numbered, key=_series, default=written)
        if isinstance(name, str) and name and re.match(_NUMBER, version):
            return Release(name, version)
    return None


def _series(version: str) -> tuple[int, int]:
    found = re.match(_NUMBER, version)
    assert found is not None
    return int(found[1]), int(found[2] or 0)


def version_skew(doc: Doc, release: Release) -> Iterator[Signal]:
    name = "[-_]".join(map(re.escape, re.split("[-_]", release.name)))
    mention = re.compile(
        rf"(?<![\w.-]){name}(?:\[[\w,-]+\])?"
        r"""(?P<binding> ?== ?|@|:| = "|": "|[ ](?:version )?)"""
        rf"(?P<version>{_NUMBER})(?![\w+]|\.\w| ?(?:[-\u2013]|to|or|and) ?v?\d)",
        re.IGNORECASE,
    )
    major, minor = _series(release.version)
    for number, line in enumerate(doc.text.lines, 1):
        for found in mention.finditer(line[:MAX_LINE_LENGTH]):
            old_major, old_minor = _series(found["version"].lower())
            has_minor = "." in found["version"]
            is_behind = old_major < major or (major == old_major == 0 and old_minor < minor)
            is_pin = found["binding"].strip() not in ("", "version")
            if not is_behind or not (has_minor or (found["binding"] == "@" and old_major)):
                continue
            if _is_about_the_past(doc, number, found[0], is_pin):
                continue
            yield Signal(
                Name.VERSION_SKEW,
                f"names {release.name} {found['version']}, but the project is at {release.version}",
                number,
                Weight.PROBLEM if is_pin else Weight.ADVICE,
                "Update the version, and check that the text around it still holds.",
            )
            break


def _is_about_the_past(doc: Doc, number: int, mention: str, is_pin: bool) -> bool:
    if is_about_upgrading(doc.path, doc.page, number):
        return True
    line = doc.text.lines[number - 1]
    if number in doc.page.fenced_lines:
        # A bare version in a code block is a program's output, shown as an example.
        if not is_pin or line.lstrip().startswith("+ "):
            return True
        upwards = range(number, max(0, number - MAX_BLOCK_LINES), -1)
        lead_in = [doc.text.lines[n - 1] for n in upwards if n not in doc.page.fenced_lines][:3]
        return bool(_ABOUT_THE_PAST.search(line.partition("#")[2]) or _AN_EXAMPLE.search(" ".join(lead_in)))
    if not is_pin and re.search(rf"\bin \W?{re.escape(mention)}|^\s*\|", line, re.IGNORECASE):
        return True
    if not is_pin and re.search(rf"{re.escape(mention)}\W* {_RELEASE_NEWS}\b", line):
        return True
    # Wrapped prose may have begun its sentence on the line above.
    above = re.split(r"[.!?:](?:\s|$)", doc.text.lines[number - 2])[-1] if number > 1 else ""
    return bool(_ABOUT_THE_PAST.search(f"{above} {line}"))
