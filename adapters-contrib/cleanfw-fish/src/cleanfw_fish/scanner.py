"""A cursor over fish source that reads blanks, comments, operators and words."""

import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import groupby

from cleanfw_fish.syntax import Job, ParseError, Part, Substitution, Variable, Word

_BLANKS = re.compile(r"[ \t\r\f\v]*")
_CONTINUATION = re.compile(r"\\\r?\n")
_COMMENT = re.compile(r"#[^\n]*")
_ORDINARY = re.compile(r"""[^ \t\r\f\v\n|;<>&'"\\$(){}\[\]]+""")
# In the middle of a word `&` is an ordinary character, as in a URL.
_WORD_END = re.compile(r"[ \t\r\f\v\n|;<>)]|&(?=[ \t\r\n|;<>&)]|\Z)|\Z")
_VARIABLE = re.compile(r"\$(\w+)")
_BRACED_VARIABLE = re.compile(r"\{\$(\w+)\}")
_SINGLE_QUOTED = re.compile(r"'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_SINGLE_QUOTED_ESCAPE = re.compile(r"\\(['\\])")
_DOUBLE_QUOTED_TEXT = re.compile(r'[^"\\$]+')
_DOUBLE_QUOTED_ESCAPE = re.compile(r'\\(["$\\])')
_ESCAPES = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))
_CLOSERS = {"{": "}", "[": "]"}

_Piece = tuple[Part, str]  # a part of a word, and its text


class Scanner:
    def __init__(self, text: str, read_jobs: Callable[[], tuple[Job, ...]]) -> None:
        """`read_jobs` parses the inside of a command substitution, from the cursor on."""
        self.text = text
        self.position = 1 if text.startswith("\ufeff") else 0
        self.comment_lines: set[int] = set()
        self.fresh_lines = {1}
        self._read_jobs = read_jobs
        self._newlines = [match.start() for match in re.finditer("\n", text)]

    @property
    def line(self) -> int:
        return bisect_left(self._newlines, self.position) + 1

    def peek(self) -> str:
        return self.text[self.position : self.position + 1]

    def sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.position)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := self.sees(pattern):
            self.position = match.end()
        return match

    def skip_blanks(self) -> None:
        """Move to the next token. Comment lines after a backslash do not end the command."""
        continued = False
        while True:
            self.take(_BLANKS)
            if self.take(_CONTINUATION):
                continued = True
            elif self._skip_comment() and continued and self.peek() == "\n":
                self.position += 1
            else:
                return

    def skip_separators(self, separators: tuple[str, ...] = ("\n", ";")) -> None:
        self.skip_blanks()
        while (separator := self.peek()) in separators:
            self.position += 1
            if separator == "\n":
                self.fresh_lines.add(self.line)
            self.skip_blanks()

    def _skip_comment(self) -> bool:
        if not (comment := self.take(_COMMENT)):
            return False
        line_start = self.text.rfind("\n", 0, comment.start()) + 1
        if not self.text[line_start : comment.start()].strip("\ufeff \t"):
            self.comment_lines.add(self.line)
        return True

    def word(self) -> Word:
        start, line = self.position, self.line
        pieces: list[_Piece] = []
        awaited: list[str] = []  # between braces or in a slice, blanks do not end the word
        while awaited or not (self.sees(_WORD_END) or self.peek() == "}"):
            char = self.peek()
            if not char or char == ")":
                raise ParseError(line, f"a closing {awaited[-1]} is missing")
            if found := self._quoted_or_expanded(char):
                pieces += found
                continue
            if char == "{" or (char == "[" and self.position > start and "]" not in awaited[-1:]):
                awaited.append(_CLOSERS[char])
            elif awaited and char == awaited[-1]:
                awaited.pop()
            self.position += 1
            pieces.append((char, char))
        if self.position == start:
            raise ParseError(line, f"expected a word, found {self.describe_next()}")
        return _joined(pieces, line, self.text[start : self.position])

    def describe_next(self) -> str:
        char = self.peek()
        return {"": "the end of the file", "\n": "the end of the line"}.get(char, f"`{char}`")

    def _quoted_or_expanded(self, char: str) -> list[_Piece]:
        if match := self.take(_ORDINARY):
            return [(match[0], match[0])]
        if char == "'":
            if not (match := self.take(_SINGLE_QUOTED)):
                raise ParseError(self.line, "a closing ' is missing")
            text = _SINGLE_QUOTED_ESCAPE.sub(r"\1", match[1])
            return [(text, text)]
        if char == '"':
            return self._double_quoted()
        if char == "\\":
            text = self._escape()
            return [(text, text)]
        if char == "(" or self.text.startswith("$(", self.position):
            return [self._substitution()]
        if match := self.take(_VARIABLE) or self.take(_BRACED_VARIABLE):
            return [(Variable(match[1]), f"${match[1]}")]
        return []

    def _escape(self) -> str:
        if self.take(_CONTINUATION):
            return ""
        self.position += 1
        if not (char := self.peek()):
            raise ParseError(self.line, "the file ends in a backslash")
        self.position += 1
        return _ESCAPES.get(char, char)

    def _double_quoted(self) -> list[_Piece]:
        line = self.line
        self.position += 1
        pieces: list[_Piece] = [("", "")]
        while (char := self.peek()) != '"':
            if not char:
                raise ParseError(line, 'a closing " is missing')
            if match := self.take(_DOUBLE_QUOTED_TEXT):
                pieces.append((match[0], match[0]))
            elif match := self.take(_DOUBLE_QUOTED_ESCAPE):
                pieces.append((match[1], match[1]))
            elif match := self.take(_VARIABLE):
                pieces.append((Variable(match[1]), match[0]))
            elif self.text.startswith("$(", self.position):
                pieces.append(self._substitution())
            elif not self.take(_CONTINUATION):
                self.position += 1
                pieces.append((char, char))
        self.position += 1
        return pieces

    def _substitution(self) -> _Piece:
        line = self.line
        start = self.text.index("(", self.position)
        self.position = start + 1
        jobs = self._read_jobs()
        if self.peek() != ")":
            raise ParseError(line, "a closing ) is missing")
        self.position += 1
        source = self.text[start + 1 : self.position - 1]
        return Substitution(jobs, source), f"({source})"


def _joined(pieces: list[_Piece], line: int, source: str) -> Word:
    parts: list[Part] = []
    for is_text, run in groupby(pieces, key=lambda piece: isinstance(piece[0], str)):
        if not is_text:
            parts += (part for part, _ in run)
        elif joined := "".join(text for _, text in run):
            parts.append(joined)
    return Word("".join(text for _, text in pieces), tuple(parts), line, source)
