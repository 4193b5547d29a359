"""What an earlier `test` has established about a path by the time a call runs."""

from collections.abc import Collection

from cleanfw_fish.calls import Call
from cleanfw_fish.guards import Outcome, ruled_out
from cleanfw_fish.syntax import Command, Word


def known_absent(path: Word, call: Call) -> bool:
    return _ruled_out_if(path, ("-e", "-f", "-s", "-d"), Outcome.TRUE, call)


def known_link(path: Word, call: Call) -> bool:
    return _ruled_out_if(path, ("-L", "-h"), Outcome.FALSE, call)


def _ruled_out_if(path: Word, flags: Collection[str], outcome: Outcome, call: Call) -> bool:
    def assumption(command: Command) -> Outcome:
        name, *rest = (word.text for word in command.words)
        if name not in ("test", "["):
            return Outcome.OPEN
        match rest[:-1] if name == "[" else rest:
            case [flag, tested] if flag in flags and tested == path.text:
                return outcome
            case ["!", flag, tested] if flag in flags and tested == path.text:
                return outcome.negated()
        return Outcome.OPEN

    return ruled_out(call.setting.guards, assumption)
