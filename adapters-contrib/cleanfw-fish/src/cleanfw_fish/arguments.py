"""Tell a command's options from its operands, the way getopt would."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from attrs import frozen

from cleanfw_fish.syntax import Word


@frozen
class Arguments:
    flags: tuple[str, ...]  # in order; `-rf` gives `-rf`, `-r` and `-f`
    values: tuple[tuple[str, Word], ...]
    operands: tuple[Word, ...]
    held_flags: tuple[str, ...] = ()  # those that variables among the operands can supply

    def has(self, patterns: Iterable[str]) -> bool:
        return any(fnmatchcase(flag, pattern) for pattern in patterns for flag in self.flags)

    def values_of(self, options: Collection[str]) -> list[Word]:
        return [value for option, value in self.values if option in options]


def split(words: Sequence[Word], valued: Collection[str] = (), *, stop_at_operand: bool = False) -> Arguments:
    """`valued` names the options that take a value."""
    flags: list[str] = []
    values: list[tuple[str, Word]] = []
    operands: list[Word] = []
    remaining = iter(words)
    for word in remaining:
        if word.text == "--":
            flags.append("--")
            operands += remaining
        elif word.text.startswith("-") and word.text != "-":
            options, prefix = _options_in(word, valued)
            flags += options
            if prefix:
                values.append((options[-1], word.without_prefix(prefix)))
            elif options[-1] in valued and (value := next(remaining, None)):
                values.append((options[-1], value))
        else:
            operands.append(word)
            if stop_at_operand:
                operands += remaining
    return Arguments(tuple(flags), tuple(values), tuple(operands))


def _options_in(word: Word, valued: Collection[str]) -> tuple[list[str], str]:
    """The options in a word, and what precedes a value that is attached to the last one."""
    text = word.text
    if text.startswith("--") or text in valued:
        name, equals, _ = text.partition("=")
        return [name], name + equals if equals else ""
    options = [text] if len(text) > 2 else []
    for end, letter in enumerate(text[1:], start=2):
        if not letter.isalnum():
            break
        options.append(f"-{letter}")
        if options[-1] in valued:
            return options, text[:end] if text[end:] else ""
    return options or [text], ""
