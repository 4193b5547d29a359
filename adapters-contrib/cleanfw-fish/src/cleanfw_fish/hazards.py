"""The hazards of one call, by the catalogue's rules and by its redirections."""

import re
from collections.abc import Iterator, Sequence

from attrs import evolve

from cleanfw import Hazard
from cleanfw_fish.arguments import Arguments
from cleanfw_fish.calls import Call
from cleanfw_fish.catalogue import Rule
from cleanfw_fish.evidence import Basis, Evidence
from cleanfw_fish.file_tests import known_absent, known_link
from cleanfw_fish.guards import exclude_each_other
from cleanfw_fish.ownership import OUTPUT_OPTIONS, Owner, Ownership
from cleanfw_fish.syntax import Word, literal
from cleanfw_fish.tags import Tag
from cleanfw_fish.wrappers import search_roots

_BASIS_BY_OWNER = {Owner.FOREIGN: Basis.DIRECT, Owner.UNSURE: Basis.POSSIBLE, Owner.OWN: None}
_HOLDS_FLAGS = re.compile(r"\$(argv|\w*(flag|opt|args|force|mode|yes|confirm)\w*)(\[.*\])?")
_REMOVERS = ("rm", "unlink", "shred", "srm", "find")
_LOOPBACK = re.compile(r"(\w+://)?(localhost|127(\.\d+){3}|\[::1\])([:/].*)?")


def from_rules(
    call: Call, arguments: Arguments, rules: Sequence[Rule], ownership: Ownership, later: Sequence[Call]
) -> Iterator[Evidence]:
    if only_asks_for_help(arguments):
        return
    for rule in rules:
        if not (fit := _fit(rule, arguments)):
            continue
        for hazard in (*rule.tags, *rule.may):
            bases = [fit, Basis.DIRECT if hazard in rule.tags else Basis.POSSIBLE]
            if hazard is Hazard.DESTRUCTIVE and rule.targets:
                owner = _owner_of_targets(rule, call, arguments, ownership, later)
                if not (basis := _BASIS_BY_OWNER[owner]):
                    continue
                bases.append(basis)
            if hazard is Hazard.NETWORK and _stays_on_this_machine(arguments):
                bases.append(Basis.POSSIBLE)
            if hazard is Hazard.BLOCKING_PROMPT and _may_be_answered(rule, call, arguments):
                bases.append(Basis.POSSIBLE)
            weakest = Basis.POSSIBLE if Basis.POSSIBLE in bases else Basis.DIRECT
            yield Evidence(Tag(hazard), call.line, call.spelled(), weakest)


def from_redirects(call: Call, ownership: Ownership, later: Sequence[Call]) -> Iterator[Evidence]:
    for redirect in call.redirects:
        target = redirect.target
        if not redirect.truncates or known_absent(target, call):
            continue
        if basis := _BASIS_BY_OWNER[_owner_of_output(target, call, ownership, later)]:
            code = f"{call.word.source} ... {redirect.operator}{target.source}"
            yield Evidence(Tag(Hazard.DESTRUCTIVE), target.line, code, basis)


def only_asks_for_help(arguments: Arguments) -> bool:
    return arguments.has(("--help", "--version")) and not arguments.operands[1:]


def hanging_on_variables(arguments: Arguments, rules: Sequence[Rule]) -> frozenset[str]:
    """The hazards that the call has if a variable holds a certain flag, as in `git reset $argv`."""
    return frozenset(tag for rule in rules if _fit(rule, arguments) is Basis.POSSIBLE for tag in rule.tags)


def _owner_of_output(path: Word, call: Call, ownership: Ownership, later: Sequence[Call]) -> Owner:
    owner = ownership.owner_before_overwriting(path, call)
    if owner is not Owner.OWN and _is_disposed_of(path, call, later):
        return Owner.OWN if ownership.looks_like_scratch(path, call) else Owner.UNSURE
    return owner


def _may_be_answered(rule: Rule, call: Call, arguments: Arguments) -> bool:
    """By a pipe, or by a flag such as -y in a variable."""
    options = (w.text for w in arguments.operands if not w.text.startswith("$argv"))
    return bool(rule.unless) and (
        call.setting.fed
        or evolve(arguments, flags=arguments.held_flags).has(rule.unless)
        or any(map(_HOLDS_FLAGS.fullmatch, options))
    )


def _fit(rule: Rule, arguments: Arguments) -> Basis | None:
    texts = [word.text for word in arguments.operands]
    if arguments.has(rule.unless):
        return None
    if rule.operand and not any(re.search(rule.operand, text) for text in texts):
        return None
    if not rule.flags or evolve(arguments, flags=arguments.flags + arguments.held_flags).has(rule.flags):
        return Basis.DIRECT
    return Basis.POSSIBLE if any(map(_HOLDS_FLAGS.fullmatch, texts)) else None


def _owner_of_targets(
    rule: Rule, call: Call, arguments: Arguments, ownership: Ownership, later: Sequence[Call]
) -> Owner:
    operands = arguments.operands
    targets: Sequence[Word]
    match rule.targets:
        case "destination":
            targets = arguments.values_of(("-t", "--target-directory")) or operands[-1:]
        case "search-roots":
            targets = search_roots(call.arguments) or [literal(".", call.line)]
        case "output":
            targets = [word.without_prefix("of=") for word in operands if word.text[:3] == "of="]
            targets += [word for word in arguments.values_of(OUTPUT_OPTIONS) if word.text != "-"]
            written = (path for path in targets if not known_absent(path, call))
            return min((_owner_of_output(p, call, ownership, later) for p in written), default=Owner.OWN)
        case _:
            targets = [word for word in operands if not (call.hidden_operands and word.text == "{}")]
    owner_of = ownership.owner if call.program in _REMOVERS else ownership.owner_before_overwriting
    owners = [owner_of(path, call) for path in targets if not known_absent(path, call)]
    if targets and all(_is_just_a_link(path, call) for path in targets):
        return max(min(owners, default=Owner.OWN), Owner.UNSURE)
    if call.hidden_operands and (rule.targets == "operands" or not targets):
        owners.append(ownership.owner_of_input(call))
    return min(owners, default=Owner.OWN)


def _is_just_a_link(path: Word, call: Call) -> bool:
    """Removing a link loses no data, but a trailing slash leads through it."""
    return call.program in ("rm", "unlink") and not path.text.endswith("/") and known_link(path, call)


def _is_disposed_of(path: Word, writer: Call, later: Sequence[Call]) -> bool:
    """A file that the same call goes on to remove or rename was only an intermediate."""
    for call in later:
        sources = {"rm": call.arguments, "mv": call.arguments[:-1]}.get(call.program, ())
        if any(word.text == path.text for word in sources) and not exclude_each_other(
            writer.setting.guards, call.setting.guards
        ):
            return True
    return False


def _stays_on_this_machine(arguments: Arguments) -> bool:
    texts = [word.text for word in arguments.operands]
    addresses = [text for text in texts if "://" in text] or texts[:1]
    return arguments.has(("--unix-socket",)) or (bool(addresses) and all(map(_LOOPBACK.fullmatch, addresses)))
