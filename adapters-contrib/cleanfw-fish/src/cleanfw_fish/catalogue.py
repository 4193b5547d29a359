"""What is known about commands and their shadows: `catalogue.toml` plus the user's settings."""

import tomllib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from importlib.resources import files
from itertools import takewhile
from typing import Literal

from attrs import frozen

from cleanfw import Hazard
from cleanfw_fish.arguments import Arguments, split
from cleanfw_fish.calls import Call
from cleanfw_fish.records import structure
from cleanfw_fish.wrappers import WRAPPER_NAMES


@frozen
class ShadowRule:
    # None: the condition is not known, so a declared `self-limiting` cannot be verified.
    self_limiting: Literal["never", "always", "any-flag", "not-a-terminal"] | None = None
    except_flags: tuple[str, ...] = ()
    quiet_flags: tuple[str, ...] = ()
    bypass: tuple[str, ...] = ()
    forced_prompt: bool = False
    recoverable: bool = False
    defined_elsewhere: bool = False


@frozen(eq=False)
class Rule:
    run: tuple[str, ...]
    flags: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    operand: str = ""
    tags: tuple[Hazard, ...] = ()
    may: tuple[Hazard, ...] = ()
    targets: Literal["operands", "destination", "search-roots", "output"] | None = None
    final: bool = False


@frozen
class _Shipped:
    plain: str
    understood: tuple[str, ...]
    shadowed_by_fish: str
    functions: str
    plain_subcommands: dict[str, str]
    pickers: tuple[str, ...]
    valued: dict[str, str]
    shadows: dict[str, ShadowRule]
    rules: tuple[Rule, ...]


class Catalogue:
    def __init__(self, shadows: Mapping[str, ShadowRule], commands: Mapping[str, tuple[Hazard, ...]]) -> None:
        """The arguments are the user's entries, which win over the shipped ones."""
        text = files(__package__).joinpath("catalogue.toml").read_text("utf-8")
        shipped = structure(tomllib.loads(text), _Shipped)
        self.shadows = {**shipped.shadows, **shadows}
        self.configured_shadows = frozenset(shadows)
        self.shadowed_by_fish = frozenset(shipped.shadowed_by_fish.split())
        self._pickers = shipped.pickers
        self._valued = shipped.valued
        self.function_names = frozenset(shipped.functions.split())
        plain = [
            *self.function_names,
            *shipped.plain.split(),
            *WRAPPER_NAMES,
            *(f"{name} {'|'.join(words.split())}" for name, words in shipped.plain_subcommands.items()),
        ]
        most_specific_first = sorted(commands, key=lambda run: -len(run.split()))
        rules = [Rule((run,), tags=commands[run], final=True) for run in most_specific_first]
        self._rules: dict[str, list[tuple[list[str], Rule]]] = defaultdict(list)
        understood = Rule((*plain, *shipped.understood))
        self._complete = {*rules, understood}
        for rule in (*rules, *shipped.rules, understood):
            for programs, *subcommands in map(str.split, rule.run):
                for program in programs.split("|"):
                    self._rules[program].append((subcommands, rule))

        ruled = (run.split()[0].split("|") for rule in shipped.rules for run in rule.run)
        self.commands = frozenset(self.shadows).union(
            {*shipped.plain.split(), *WRAPPER_NAMES}.union(*ruled) - self.function_names
        )

    def arguments(self, call: Call) -> Arguments:
        return split(call.arguments, self._valued.get(call.program, "").split())

    def rules_for(self, call: Call) -> list[Rule]:
        """The rules about this program and subcommand; none if it is unknown."""
        operands = [word.text for word in self.arguments(call).operands]
        rules: list[Rule] = []
        for subcommands, rule in self._candidates(call):
            if _starts_with(operands, subcommands) and rule not in rules:
                rules.append(rule)
                if rule.final:
                    break
        return rules

    def understands(self, call: Call) -> bool:
        """Whether the rules tell of every hazard that this call has."""
        operands = self.arguments(call).operands
        spelled = [word.text for word in takewhile(lambda word: word.is_literal, operands)]
        # In `git stash $argv`, the variable may be a subcommand.
        hides_subcommand = len(spelled) < len(operands) and any(
            len(subcommands) > len(spelled) and _starts_with(spelled, subcommands[: len(spelled)])
            for subcommands, _ in self._candidates(call)
        )
        return not hides_subcommand and any(rule in self._complete for rule in self.rules_for(call))

    def _candidates(self, call: Call) -> list[tuple[list[str], Rule]]:
        # `./test` is somebody's script, not the program of that name.
        program = call.name if call.name.startswith(".") else call.program
        return self._rules.get(program) or self._rules.get(program.partition(".")[0] + ".*", [])

    def is_picker(self, call: Call) -> bool:
        arguments = self.arguments(call)
        words = [call.program, *(word.text for word in arguments.operands)]
        return not arguments.has(("-f", "--filter", "--version", "--fish")) and any(
            _starts_with(words, picker.split()) for picker in self._pickers
        )


def _starts_with(words: Sequence[str], patterns: Sequence[str]) -> bool:
    return len(words) >= len(patterns) and all(
        any(fnmatchcase(word, choice) for choice in pattern.split("|"))
        for word, pattern in zip(words, patterns, strict=False)
    )
