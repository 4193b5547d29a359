"""The conditions that a call depends on, and whether an assumption rules the call out."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto

from attrs import frozen

from cleanfw_fish.syntax import Block, Branch, Command, Job

# Conditions remembered for one call. Forgetting some makes fewer calls look avoidable.
MAX_GUARDS = 200

_EXITS = ("return", "exit", "break", "continue")


@frozen(cache_hash=True)
class Guard:
    condition: tuple[Job, ...]
    outcome: bool  # what the condition must give

    def opposite(self) -> "Guard":
        return Guard(self.condition, not self.outcome)


class Outcome(Enum):
    """What a test gives under an assumption."""

    TRUE = auto()
    FALSE = auto()
    DECIDED = auto()  # the assumption settles it, but which way is not known
    OPEN = auto()

    def negated(self) -> "Outcome":
        return {Outcome.TRUE: Outcome.FALSE, Outcome.FALSE: Outcome.TRUE}.get(self, self)


Assumption = Callable[[Command], Outcome]


def guards_of_branches(block: Block) -> Iterator[tuple[Branch, frozenset[Guard], frozenset[Guard]]]:
    """Each branch, with the guards on its condition and those on its body."""
    before: frozenset[Guard] = frozenset()
    for branch in block.branches:
        if not branch.condition:
            yield branch, before, before
            continue
        taken = Guard(branch.condition, True)
        yield branch, before, before | {taken}
        if len(before) < MAX_GUARDS:
            before |= {taken.opposite()}


def deciding_guard(before: frozenset[Guard], inside: frozenset[Guard]) -> Guard | None:
    """A branch's own condition or, for an `else` after a single `if`, the opposite of that."""
    deciding = inside - before or before
    return next(iter(deciding)) if len(deciding) == 1 else None


def guards_after(job: Job, own: frozenset[Guard]) -> frozenset[Guard]:
    """What an early exit in `job`, itself guarded by `own`, means for the jobs that follow."""
    if _exits(job):
        return frozenset(guard.opposite() for guard in own)
    block = job.stages[0].statement
    if own or not isinstance(block, Block) or block.keyword not in ("if", "switch"):
        return frozenset()
    later: set[Guard] = set()
    for branch, before, inside in guards_of_branches(block):
        if (deciding := deciding_guard(before, inside)) and _ends_in_exit(branch):
            later.add(deciding.opposite())
    return frozenset(later)


def _exits(job: Job) -> bool:
    statement = job.stages[-1].statement
    if isinstance(statement, Command):
        return statement.words[0].text in _EXITS
    return statement.keyword == "begin" and _ends_in_exit(statement.branches[0])


def _ends_in_exit(branch: Branch) -> bool:
    return any(_exits(job) and not job.joiner for job in branch.body[-1:])


def exclude_each_other(first: frozenset[Guard], second: frozenset[Guard]) -> bool:
    return any(guard.opposite() in second for guard in first - second)


def ruled_out(guards: Iterable[Guard], assumption: Assumption) -> bool:
    return any(
        _outcome(guard.condition, assumption)
        in (Outcome.DECIDED, Outcome.FALSE if guard.outcome else Outcome.TRUE)
        for guard in guards
    )


def depends_on(guards: Iterable[Guard], assumption: Assumption) -> bool:
    return any(_outcome(guard.condition, assumption) is not Outcome.OPEN for guard in guards)


def _outcome(condition: tuple[Job, ...], assumption: Assumption) -> Outcome:
    result = Outcome.OPEN
    for index, job in enumerate(condition):
        statement = job.stages[-1].statement
        if isinstance(statement, Command):
            value = assumption(statement)
        elif statement.keyword == "begin":
            value = _outcome(statement.branches[0].body, assumption)
        else:
            value = Outcome.OPEN
        value = value.negated() if job.negated else value
        if index == 0 or job.joiner is None:
            result = value
        elif job.joiner == "and":
            result = _both(result, value)
        else:
            result = _both(result.negated(), value.negated()).negated()
    return result


def _both(left: Outcome, right: Outcome) -> Outcome:
    strongest_first = (Outcome.FALSE, Outcome.DECIDED, Outcome.OPEN, Outcome.TRUE)
    return min(left, right, key=strongest_first.index)
