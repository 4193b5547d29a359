"""Work out the tests that a shadow makes on its arguments. None stands for "not known"."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from cleanfw_fish.arguments import split
from cleanfw_fish.syntax import Command, Word, literal

OPERAND = "\0"  # an argument of which we know only that it is not an option

Values = tuple[str, ...]
Variables = Mapping[str, Values | None]

_REFERENCE = re.compile(r"\$(\w+)(?:\[(-?\d+)(\.\.(-?\d+)?)?\])?")
_ONLY_OPTIONS = re.compile(r"\^?\(?-[^|]*(\|\^?-[^|]*)*")
# Alternatives and counted repeats aside, nothing that could make a match slow.
_SIMPLE_REGEX = re.compile(r"(?!.*\)[*+{])(?:[^*+{]*[*+]){0,3}[^*+{]*")


def reference(word: Word) -> tuple[str, slice] | None:
    """The variable and the items of it that a word such as `$argv[2..]` stands for."""
    if word.is_literal or not (match := _REFERENCE.fullmatch(word.text)):
        return None
    if match[2] is None:
        return match[1], slice(None)
    first, last = int(match[2]), int(match[4] or -1) if match[3] else int(match[2])
    return match[1], slice(first - (first > 0), (last + (last < 0)) or None)


def expanded(words: Sequence[Word], variables: Variables) -> Values | None:
    values: list[str] = []
    for word in words:
        if word.is_literal:
            values.append(word.text)
        elif (found := reference(word)) and (held := variables.get(found[0])) is not None:
            items = held[found[1]]
            values += [" ".join(items)] if word.source.startswith('"') else items
        else:
            return None
    return tuple(values)


def result_of(command: Command, variables: Variables, *, captured: bool) -> bool | None:
    name = command.words[0].text
    if (values := expanded(command.words[1:], variables)) is None:
        return None
    match ["test", *values[:-1]] if name == "[" else [name, *values]:
        case ["true" | "false"]:
            return name == "true"
        case ["isatty", "stdout" | "1"] | ["test", "-t", "1"]:
            return False if captured else None
        case ["test", "-n" | "-z" as flag, value]:
            return bool(value) == (flag == "-n")
        case ["test", left, "=" | "!=" | "-eq" | "-ne" as operator, right]:
            same = _equal(left, right)
            return None if same is None else same == (operator in ("=", "-eq"))
        case ["set", "-q" | "--query" | "-ql" | "-lq", subject]:
            variable, _, index = subject.partition("[")
            held = variables.get(variable)
            if held is None or index not in ("", "1]"):
                return None
            return bool(held) if index or variable.startswith("_flag_") else True
        case ["contains", "--", key, *items] | ["contains", key, *items] if key != "--":
            return any_of([_equal(key, item) for item in items])
        case ["string", "match", *rest]:
            return _string_match(rest)
        case ["case", subject, *patterns]:
            return any_of([_matches(pattern, subject) for pattern in patterns])
    return None


def any_of(results: Sequence[bool | None]) -> bool | None:
    return True if True in results else None if None in results else False


def _equal(left: str, right: str) -> bool | None:
    if OPERAND not in left + right:
        return left == right
    return False if left[:1] + right[:1] in (f"-{OPERAND}", f"{OPERAND}-") else None


def _string_match(values: Sequence[str]) -> bool | None:
    arguments = split([literal(value, 0) for value in values])
    options = {flag for flag in arguments.flags if len(flag) == 2 or flag.startswith("--")}
    if options - {"--", "-q", "--quiet", "-r", "--regex"} or len(arguments.operands) < 2:
        return None
    pattern, *subjects = (word.text for word in arguments.operands)
    is_regex = arguments.has(("-r", "--regex"))
    return any_of([_matches(pattern, subject, is_regex=is_regex) for subject in subjects])


def _matches(pattern: str, subject: str, *, is_regex: bool = False) -> bool | None:
    if OPERAND in subject:
        if subject.startswith(OPERAND) and _ONLY_OPTIONS.fullmatch(pattern):
            return False
        return True if pattern == "*" else None
    if not is_regex:
        return fnmatchcase(subject, pattern.replace("[", "[[]"))
    if "[[" in pattern or len(subject) > 100 or not _SIMPLE_REGEX.fullmatch(pattern):
        return None
    try:
        return re.search(pattern, subject) is not None
    except re.error:
        return None
