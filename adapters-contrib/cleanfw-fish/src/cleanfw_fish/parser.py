"""Parse the syntax of fish 3 and fish 4. Nothing is ever run."""

import re

from attrs import evolve

from cleanfw_fish.scanner import Scanner
from cleanfw_fish.syntax import (
    Block,
    Branch,
    Command,
    Job,
    Joiner,
    ParseError,
    Redirect,
    Script,
    Stage,
    Variable,
    Word,
    literal,
)

MAX_DEPTH = 64

_BOUNDARY = r"(?=[\s;|&<>)}]|\\\r?\n|\Z)"
_KEYWORD = re.compile(rf"""(['"]?)([a-z]+|!)\1{_BOUNDARY}""")
_ASKS_FOR_HELP = re.compile(rf"[ \t]+(-h|--help){_BOUNDARY}")
_OPTION_OR_NOTHING = re.compile(r"[ \t\r]*(?:[-\n;|&<>)#]|\Z)")
_ASSIGNMENT = re.compile(r"\w+=")
_PIPE = re.compile(r"&\||\|&|\d*>>?\||\|(?!\|)")
_REDIRECT = re.compile(r"&>>|&>\??|\d*(?:>>|>|<)[&?]?")
_CONJUNCTION = re.compile(r"&&|\|\|")
_BACKGROUND = re.compile(r"&")
# fish 4 opens a block with a brace; fish 3 could start a command with `{$prefix}/bin/tool`.
_OPENING_BRACE = re.compile(r"\{(?![^\s{};]*[,$][^\s{};]*\})")
_CLOSING_BRACE = re.compile(r"\}")
_CLOSING_KEYWORDS = ("end", "else", "case")
_JOINERS: dict[str, Joiner] = {"and": "and", "&&": "and", "or": "or", "||": "or"}


def parse(text: str) -> Script:
    """Raises ParseError."""
    return _Parser(text).script()


def parse_snippet(word: Word) -> tuple[Job, ...]:
    """The code in an argument of `alias`, `bind` or `sh -c`; nothing if it does not parse."""
    try:
        return parse(word.text).jobs
    except ParseError:
        return ()


class _Parser:
    def __init__(self, text: str) -> None:
        self.scanner = Scanner(text, self._jobs)
        self.functions: list[tuple[int, Block]] = []
        self.depth = 0

    def script(self) -> Script:
        scanner = self.scanner
        jobs = self._jobs()
        if scanner.peek():
            raise ParseError(scanner.line, f"`{self._keyword() or scanner.peek()}` closes nothing")
        functions = tuple(block for _, block in sorted(self.functions, key=lambda pair: pair[0]))
        return Script(jobs, functions, frozenset(scanner.comment_lines), frozenset(scanner.fresh_lines))

    def _keyword(self) -> str:
        """The word at the cursor, if it could be a keyword."""
        self.scanner.skip_blanks()
        match = self.scanner.sees(_KEYWORD)
        if not match:
            return ""
        asks_for_help = match[2] != "case" and _ASKS_FOR_HELP.match(self.scanner.text, match.end())
        return "" if asks_for_help else match[2]

    def _accept(self, *keywords: str) -> str:
        keyword = self._keyword()
        if keyword not in keywords:
            return ""
        self.scanner.take(_KEYWORD)
        return keyword

    def _jobs(self) -> tuple[Job, ...]:
        """Jobs up to whatever closes the enclosing construct."""
        jobs: list[Job] = []
        while True:
            self.scanner.skip_separators()
            if self.scanner.peek() in ("", ")", "}") or self._keyword() in _CLOSING_KEYWORDS:
                return tuple(jobs)
            jobs += self._conjunction()

    def _conjunction(self) -> list[Job]:
        jobs = [self._job(_JOINERS.get(self._accept("and", "or")))]
        while operator := self.scanner.take(_CONJUNCTION):
            self.scanner.skip_separators(("\n",))
            jobs.append(self._job(_JOINERS[operator[0]]))
        self.scanner.take(_BACKGROUND)
        return jobs

    def _job(self, joiner: Joiner | None) -> Job:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise ParseError(self.scanner.line, f"nested more than {MAX_DEPTH} deep")
        stages: list[Stage] = []
        negated = False
        while True:
            assignments, negates = self._prefixes()
            negated ^= negates
            statement = self._block() or self._command(assignments)
            pipe = self.scanner.take(_PIPE)
            stages.append(Stage(statement, pipe[0] if pipe else ""))
            if not pipe:
                self.depth -= 1
                return Job(tuple(stages), joiner, negated)
            self.scanner.skip_separators(("\n",))

    def _prefixes(self) -> tuple[tuple[Word, ...], bool]:
        assignments: list[Word] = []
        negates = False
        while True:
            if keyword := self._accept("not", "!", "time"):
                negates ^= keyword != "time"
            elif self.scanner.sees(_ASSIGNMENT):
                assignments.append(self.scanner.word())
            else:
                return tuple(assignments), negates

    def _command(self, assignments: tuple[Word, ...]) -> Command:
        scanner = self.scanner
        if (keyword := self._keyword()) in (*_CLOSING_KEYWORDS, "and", "or"):
            raise ParseError(scanner.line, f"expected a command, found `{keyword}`")
        start = scanner.position
        decorator = self._accept("command", "builtin", "exec")
        if decorator and scanner.sees(_OPTION_OR_NOTHING):
            scanner.position, decorator = start, ""
        scanner.skip_blanks()
        if self._at_statement_end() or scanner.sees(_REDIRECT):
            found = scanner.describe_next()
            hint = "; fish assigns with `set`" if assignments else ""
            raise ParseError(scanner.line, f"expected a command, found {found}{hint}")
        return Command(*self._arguments(), decorator, assignments)

    def _at_statement_end(self) -> bool:
        scanner = self.scanner
        if scanner.sees(_PIPE):
            return True
        return scanner.peek() in ("", *"\n;)}|&") and not scanner.sees(_REDIRECT)

    def _arguments(self) -> tuple[tuple[Word, ...], tuple[Redirect, ...]]:
        scanner = self.scanner
        words: list[Word] = []
        redirects: list[Redirect] = []
        scanner.skip_blanks()
        while not self._at_statement_end():
            if operator := scanner.take(_REDIRECT):
                scanner.skip_blanks()
                redirects.append(Redirect(operator[0], scanner.word()))
            else:
                words.append(scanner.word())
            scanner.skip_blanks()
        return tuple(words), tuple(redirects)

    def _block(self) -> Block | None:
        scanner = self.scanner
        start, line = scanner.position, scanner.line
        if scanner.take(_OPENING_BRACE):
            branches: tuple[Branch, ...] = (Branch((), self._jobs()),)
            if not scanner.take(_CLOSING_BRACE):
                raise ParseError(line, "a closing } is missing")
            return self._with_redirects(Block("begin", (), branches, line, scanner.line))
        if not (keyword := self._accept("function", "if", "switch", "while", "for", "begin")):
            return None
        words = self._heading(keyword) if keyword in ("function", "switch", "for") else ()
        if keyword == "if":
            branches = self._if_branches()
        elif keyword == "switch":
            branches = self._cases(words[0])
        else:
            branches = (Branch(self._condition() if keyword == "while" else (), self._jobs()),)
        if stray := self._accept("else", "case"):
            raise ParseError(scanner.line, f"`{stray}` does not belong in this `{keyword}`")
        if not self._accept("end"):
            raise ParseError(line, f"this `{keyword}` has no `end`")
        block = self._with_redirects(Block(keyword, words, branches, line, scanner.line))
        if keyword == "function":
            self.functions.append((start, block))
        return block

    def _with_redirects(self, block: Block) -> Block:
        words, redirects = self._arguments()
        if words:
            raise ParseError(words[0].line, "the end of a block takes no arguments")
        return evolve(block, redirects=redirects)

    def _heading(self, keyword: str) -> tuple[Word, ...]:
        words, redirects = self._arguments()
        well_formed = {
            "function": bool(words),
            "switch": len(words) == 1,
            "for": [word.text for word in words[1:2]] == ["in"],
            "case": True,
        }[keyword]
        if redirects or not well_formed or self.scanner.peek() in ("|", "&"):
            raise ParseError(self.scanner.line, f"this is not a valid `{keyword}` line")
        return words

    def _condition(self) -> tuple[Job, ...]:
        jobs = self._conjunction()
        self.scanner.skip_separators()
        while self._keyword() in ("and", "or"):
            jobs += self._conjunction()
            self.scanner.skip_separators()
        return tuple(jobs)

    def _if_branches(self) -> tuple[Branch, ...]:
        branches = [Branch(self._condition(), self._jobs())]
        while branches[-1].condition and self._accept("else"):
            branches.append(Branch(self._condition() if self._accept("if") else (), self._jobs()))
        return tuple(branches)

    def _cases(self, subject: Word) -> tuple[Branch, ...]:
        # Each test names the subject's variables; its substitutions run once, at `switch`.
        named = evolve(subject, parts=tuple(map(Variable, sorted(subject.variables))))
        branches = []
        self.scanner.skip_separators()
        while self._accept("case"):
            test = Command((literal("case", self.scanner.line), named, *self._heading("case")))
            branches.append(Branch((Job((Stage(test),)),), self._jobs()))
        if self.scanner.peek() and self._keyword() not in _CLOSING_KEYWORDS:
            raise ParseError(self.scanner.line, "a `switch` holds nothing but `case` sections")
        return tuple(branches)
