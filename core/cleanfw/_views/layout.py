"""Fitting names and sentences into a terminal's width. What comes out of here is safe to print."""

import os
import shlex
import sys
import textwrap
from datetime import UTC, datetime
from pathlib import Path

import click

from cleanfw._model.paths import within
from cleanfw._model.text import printable
from cleanfw._model.units import format_age
from cleanfw._model.vocabulary import Recovery, Verdict

COLOURS = {Verdict.RECOMMENDED: "green", Verdict.MANUAL_ONLY: "yellow", Verdict.BLOCKED: "red"}
_IS_UNICODE = "utf" in (getattr(sys.stdout, "encoding", None) or "").lower()
_ELLIPSIS, _FULL, _EMPTY = ("…", "█", "░") if _IS_UNICODE else ("~", "#", ".")
_NAME_END = 7  # columns, enough for ".tar.gz"


def cell_len(text: str) -> int:
    """The columns that `text` takes. Most text needs no table of widths, which is slow to load."""
    if text.replace(_ELLIPSIS, "").isascii():
        return len(text)
    from rich.cells import cell_len as measured

    return measured(text)


def tilde(path: Path | str, home: Path) -> str:
    text = str(path)
    return printable("~" + text[len(str(home)) :] if within(text, str(home)) and home != Path("/") else text)


def sentence(text: str, home: Path) -> str:
    """A reason, with the paths in it shortened."""
    return printable(f" {text}".replace(f" {home}/", " ~/")[1:])


def quoted(path: Path | str, home: Path) -> str:
    """A path that can be pasted into a shell."""
    text, prefix = str(path), ""
    if text.startswith(f"{home}/"):
        text, prefix = text[len(str(home)) + 1 :], "~/"
    elif text == str(home):
        return "~"
    if printable(text) == text:
        return prefix + shlex.quote(text)
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b"'\\" else f"\\x{byte:02x}"
        for byte in os.fsencode(text)
    )
    return f"{prefix}$'{''.join(plain)}'"


def fit(text: str, cells: int, *, keep_end: bool = False) -> str:
    """`text` in at most `cells` columns. A path keeps its end, and both ends of a long last name."""
    if cell_len(text) <= cells:
        return text
    folder, _, name = text.rpartition("/")
    if keep_end and cell_len(name) >= cells > 2 * _NAME_END:
        start = fit(f"{_ELLIPSIS}/{name}" if folder else name, cells - _NAME_END)
        return start + fit(name, _NAME_END + 1, keep_end=True)[1:]
    text = text[-cells:] if keep_end else text[: max(cells, 0)]
    while text and cell_len(text) > cells - 1:
        text = text[1:] if keep_end else text[:-1]
    return _ELLIPSIS + text if keep_end else text.rstrip() + _ELLIPSIS


def padded(text: str, cells: int, *, keep_end: bool = False) -> str:
    text = fit(text, cells, keep_end=keep_end)
    return text + " " * (cells - cell_len(text))


def wrapped(text: str, columns: int, first: str = "", rest: str | None = None) -> list[str]:
    """`text` after `first`, broken only at spaces, so that paths and commands can still be copied."""
    indent = " " * len(first) if rest is None else rest
    lines = textwrap.wrap(
        text,
        columns,
        initial_indent=first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines or [first.rstrip()]


def bar(size: int, largest: int, cells: int, verdict: Verdict) -> str:
    full = max(round(cells * size / largest), 1) if size and largest else 0
    return click.style(_FULL * full, fg=COLOURS[verdict]) + dim(_EMPTY * (cells - full))


def dim(text: str) -> str:
    return click.style(text, dim=True)


def bold(text: str) -> str:
    return click.style(text, bold=True)


def age(moment: datetime | None) -> str:
    return format_age(datetime.now(UTC) - moment) if moment else "unknown"


def way_back(restore: str, recovery: Recovery) -> str:
    if restore or recovery is Recovery.NONE:
        return printable(restore) or "gone for good"
    return f"{'rebuilt' if recovery is Recovery.REBUILD else 'downloaded'} when needed"
