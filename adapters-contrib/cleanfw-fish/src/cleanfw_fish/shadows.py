"""Discover which commands a configuration shadows, and judge calls to them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from attrs import field, frozen

from cleanfw_fish.calls import Call, Route
from cleanfw_fish.catalogue import Catalogue, ShadowRule
from cleanfw_fish.definitions import Contents, Definition, function_options
from cleanfw_fish.evidence import Basis, Evidence
from cleanfw_fish.guards import Outcome, ruled_out
from cleanfw_fish.stepping_aside import Conduct, by_reading, by_settings
from cleanfw_fish.syntax import Command
from cleanfw_fish.tags import BYPASSES, SELF_LIMITING, USES, Tag, can_be_named
from cleanfw_fish.tracing import values_of

MAX_KINDS_OF_CALL = 500  # different sets of flags that are followed through a configuration's shadows


@frozen
class Shadow:
    rule: ShadowRule
    forced_flags: tuple[str, ...]  # those that it passes to the real command
    only_forwards: bool  # like `alias rm='rm -v'`, it does nothing but run the real command

    is_from_settings: bool


@frozen
class Shadows:
    by_name: Mapping[str, Shadow]
    originals: Mapping[str, str]  # the name of a saved copy, and the command that it is a copy of
    functions: Mapping[str, Sequence[Definition]]
    _read: dict[object, Conduct] = field(factory=dict)

    def reached_by(self, call: Call) -> Shadow | None:
        return self.by_name.get(call.name) if call.route is Route.BARE else None

    def conduct(self, call: Call, flags: Sequence[str]) -> Conduct | None:
        if not (shadow := self.reached_by(call)):
            return None
        if shadow.is_from_settings:
            return by_settings(shadow.rule, call, flags)
        if shadow.rule.self_limiting is None:
            return Conduct(Basis.POSSIBLE, may_spare_files=False)
        kind = (call.name, values_of(call), call.setting.captured)
        if kind not in self._read:
            if len(self._read) >= MAX_KINDS_OF_CALL:
                return Conduct(Basis.POSSIBLE, shadow.rule.recoverable)
            self._read[kind] = by_reading(shadow.rule, call, flags, self.functions, self.originals)
        return self._read[kind]

    def evidence(self, call: Call, conduct: Conduct | None) -> Iterator[Evidence]:
        code = call.spelled()
        if call.route is Route.BYPASS and call.name in self.by_name:
            yield Evidence(Tag(BYPASSES, call.name), call.line, code)
        elif call.route is Route.BARE and call.name in self.originals:
            yield Evidence(Tag(BYPASSES, self.originals[call.name]), call.line, code)
        elif conduct:
            if not conduct.steps_aside:
                yield Evidence(Tag(USES, call.name), call.line, code)
            if conduct.self_limiting:
                yield Evidence(Tag(SELF_LIMITING, call.name), call.line, code, conduct.self_limiting)


def discover(files: Sequence[Contents], catalogue: Catalogue) -> Shadows:
    """A definition is a shadow when something shows that a command has the same name.

    $PATH is not consulted, so that every machine gives the same answer.
    """
    defined: dict[str, list[Definition]] = defaultdict(list)
    for contents in files:
        for definition in contents.definitions:
            if not _is_fallback(definition):
                defined[definition.name].append(definition)
    copies = [copy for contents in files for copy in contents.copies]
    commands = {call.name for contents in files for call in contents.calls if call.route is Route.BYPASS}
    commands |= {original for original, _ in copies if not original.startswith(("fish_", "_"))}
    commands |= {name for name in defined if any(map(_runs_namesake, defined[name]))}
    names = defined.keys() & (commands | catalogue.commands)
    names |= {name for name, rule in catalogue.shadows.items() if rule.defined_elsewhere}
    by_name = {name: _shadow(name, defined[name], catalogue) for name in names if can_be_named(name)}
    originals = {copy: name for name, copy in copies if name in by_name and copy not in by_name}
    originals |= {copy: name for name, shadow in by_name.items() for copy in shadow.rule.bypass}
    return Shadows(by_name, originals, dict(defined))


def _is_fallback(definition: Definition) -> bool:
    """Defined only where no such command exists, so there is nothing for it to shadow."""

    def command_exists(command: Command) -> Outcome:
        name, *arguments = (word.text for word in command.words)
        looks_up = name in ("type", "command", "which") and arguments[-1:] == [definition.name]
        return Outcome.TRUE if looks_up else Outcome.OPEN

    return ruled_out(definition.statement.setting.guards, command_exists)


def _forwards(definition: Definition) -> list[Call]:
    """The calls by which a definition runs the program that it is named after."""
    return [
        call
        for call in definition.calls
        if call.program == definition.name
        and (call.route in (Route.BYPASS, Route.PROGRAM) or "/" in call.name)
    ]


def _runs_namesake(definition: Definition) -> bool:
    wrapped = function_options(definition.statement).values_of(("-w", "--wraps"))
    return bool(_forwards(definition)) or any(word.text == definition.name for word in wrapped)


def _shadow(name: str, definitions: Sequence[Definition], catalogue: Catalogue) -> Shadow:
    flags: list[str] = []
    for definition in definitions:
        for call in _forwards(definition):
            if any("argv" in word.variables for word in call.arguments):
                arguments = catalogue.arguments(call)
                flags += arguments.flags
                flags += (f"{option}={value.text}" for option, value in arguments.values)
    only_forwards = bool(definitions) and all(len(d.calls) == len(_forwards(d)) == 1 for d in definitions)
    rule = catalogue.shadows.get(name, ShadowRule())
    return Shadow(rule, tuple(flags), only_forwards, name in catalogue.configured_shadows)
