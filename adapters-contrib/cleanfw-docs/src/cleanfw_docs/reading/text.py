"""Text files as people save them, decoded so that they encode back to the same bytes."""

import codecs
import os
import re
import stat
import tomllib
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cleanfw_docs.errors import DocsError

MAX_TEXT_BYTES = 4 << 20
MAX_FILE_BYTES = 64 << 20  # for the other files of a directory that a rule names
LINE_END = re.compile(r"\r\n|\r|\n")
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


@dataclass(frozen=True)
class Span:
    """Offsets into `Text.content`, with the end excluded."""

    start: int
    end: int


@dataclass(frozen=True)
class Text:
    content: str  # with its line ends as they were saved
    encoding: str = "utf-8"
    mark: bytes = b""

    @cached_property
    def _starts(self) -> list[int]:
        starts = [0, *(end.end() for end in LINE_END.finditer(self.content))]
        return starts if starts[-1] == len(self.content) else [*starts, len(self.content)]

    @property
    def line_count(self) -> int:
        return len(self._starts) - 1

    @cached_property
    def lines(self) -> list[str]:
        return LINE_END.split(self.content)[: self.line_count]

    @property
    def newline(self) -> str:
        first = LINE_END.search(self.content)
        return first.group() if first else "\n"

    def span(self, first_line: int, last_line: int) -> Span:
        """Lines count from 1, and both are included."""
        return Span(self._starts[first_line - 1], self._starts[min(last_line, self.line_count)])

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def at(self, span: Span) -> str:
        return self.content[span.start : span.end]

    def splice(self, *edits: tuple[Span, str]) -> "Text":
        """Replace spans that do not overlap. New text gets this file's line ends."""
        pieces, position = [], 0
        for span, new in sorted(edits, key=lambda edit: edit[0].start):
            pieces += [self.content[position : span.start], LINE_END.sub(self.newline, new)]
            position = span.end
        return Text("".join(pieces) + self.content[position:], self.encoding, self.mark)

    def with_paragraph(self, paragraph: str) -> "Text":
        """With more text at the end, after a blank line."""
        kept = len(self.content.rstrip("\r\n"))
        return self.splice((Span(kept, len(self.content)), "\n\n" * bool(kept) + paragraph))

    def encode(self) -> bytes:
        try:
            return self.mark + self.content.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise DocsError(
                f"the file is in {self.encoding}, which has no {character!r}; save it as UTF-8"
            ) from error


def decode(data: bytes) -> Text:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            errors = "surrogateescape" if encoding == "utf-8" else "strict"
            try:
                return Text(data[len(mark) :].decode(encoding, errors), encoding, mark)
            except UnicodeDecodeError:
                break
    # One stray byte does not make a UTF-8 file a legacy one.
    if data.isascii() or not data.decode(errors="ignore").isascii():
        return Text(data.decode(errors="surrogateescape"))
    return Text(data.decode("cp1252", "surrogateescape"), "cp1252")


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    # Without O_NONBLOCK, opening a FIFO would wait for ever.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise DocsError(f"{path} is not a regular file")
        if status.st_size > limit:
            raise DocsError(f"{path} is larger than {limit >> 20} MiB")
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(limit + 1)
    finally:
        os.close(descriptor)


def read_or_empty(path: Path) -> str:
    """For files that only give hints, such as a site's configuration."""
    try:
        return decode(read_bytes(path)).content
    except (OSError, DocsError):
        return ""


def parse_toml(content: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(LINE_END.sub("\n", content))
    except (ValueError, RecursionError) as error:
        raise DocsError(f"{name} is not valid TOML: {error}") from error
