"""Follow one call through a shadow's source, down every branch that the call could take."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from attrs import evolve, frozen

from cleanfw_fish.arguments import split
from cleanfw_fish.calls import Call, calls_in
from cleanfw_fish.conditions import OPERAND, Values, expanded, result_of
from cleanfw_fish.definitions import Definition
from cleanfw_fish.syntax import Block, Branch, Command, Job, Word
from cleanfw_fish.variables import assignments

MAX_STEPS = 2000  # commands followed for one call
MAX_HELPERS = 4  # functions entered one from another

# They look at the arguments without acting on them.
INSPECTORS = frozenset(
    ("[", "argparse", "case", "contains", "count", "false", "functions", "isatty", "math", "path"),
).union(("set", "status", "string", "test", "true", "type", "which"))
_READERS = ("basename", "dirname", "echo", "file", "head", "printf", "readlink", "realpath", "stat", "wc")


@frozen
class Action:
    """A command that the shadow runs."""

    call: Call
    values: Values | None  # its arguments, if they are known


@frozen
class Trace:
    runs: frozenset[frozenset[Action]]  # one for each way through the shadow
    is_exact: bool  # no test of the arguments was beyond us


@frozen
class _State:
    variables: tuple[tuple[str, Values | None], ...]
    actions: frozenset[Action] = frozenset()
    succeeded: bool | None = None
    leaving: str = ""  # `return`, `break` or `continue`

    def assign(self, name: str, values: Values | None) -> "_State":
        return evolve(self, variables=tuple(sorted({**dict(self.variables), name: values}.items())))


class _Lost(Exception):
    """The code is past a bound, or loops in a way that cannot be followed."""


def values_of(call: Call) -> Values:
    """An argument is taken for an operand, unless it is seen to start with a dash."""
    return tuple(word.text if word.text.startswith("-") else OPERAND for word in call.arguments)


def trace(shadow: Definition, call: Call, functions: Mapping[str, Sequence[Definition]]) -> Trace:
    tracer = _Tracer(call, functions)
    try:
        states = tracer.enter(shadow, values_of(call), _State(()))
    except _Lost:
        return Trace(frozenset(), is_exact=False)
    return Trace(frozenset(state.actions for state in states), tracer.is_exact)


class _Tracer:
    def __init__(self, call: Call, functions: Mapping[str, Sequence[Definition]]) -> None:
        self.call = call
        self.functions = functions
        self.is_exact = True
        self.derived = {"argv"}  # the variables that may hold some of the arguments
        self.entered: list[str] = []
        self.steps = 0

    def enter(self, function: Definition, values: Values, caller: _State) -> set[_State]:
        state = _State((("argv", values),), caller.actions)
        for index, name in enumerate(function.parameters):
            state = state.assign(name, values[index : index + 1])
            self.derived.add(name)
        self.entered.append(function.name)
        ends = self._jobs(function.body, {state})
        self.entered.pop()
        return {evolve(caller, actions=end.actions, succeeded=end.succeeded) for end in ends}

    def _jobs(self, jobs: Sequence[Job], states: set[_State], *, testing: bool = False) -> set[_State]:
        for index, job in enumerate(jobs):
            is_test = testing or any(following.joiner for following in jobs[index + 1 : index + 2])
            after = set()
            for state in states:
                runs = None if job.joiner and state.succeeded is None else True
                if state.leaving or (runs and job.joiner and state.succeeded != (job.joiner == "and")):
                    after.add(state)
                    continue
                if runs is None:
                    after.add(evolve(state, succeeded=job.joiner == "or"))
                for end in self._job(job, state, is_test):
                    flips = job.negated and end.succeeded is not None
                    after.add(evolve(end, succeeded=not end.succeeded) if flips else end)
            states = after
        return states

    def _job(self, job: Job, state: _State, testing: bool) -> set[_State]:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise _Lost
        statement = job.stages[0].statement
        if len(job.stages) > 1 or (isinstance(statement, Block) and statement.redirects):
            return {evolve(self._acted(calls_in([job]), state, testing), succeeded=None)}
        if isinstance(statement, Block):
            return self._block(statement, state)
        *substituted, call = calls_in([job])
        return self._command(statement, call, self._acted(substituted, state, True), testing)

    def _command(self, command: Command, call: Call, state: _State, testing: bool) -> set[_State]:
        variables = dict(state.variables)
        values = expanded(call.arguments, variables)
        if call.name in ("return", "break", "continue"):
            return {evolve(state, leaving=call.name, succeeded=values == ("0",) if values else None)}
        if call.name == "argparse":
            return {self._parsed(call, state)}
        if call.name == "set" and not split(call.arguments, stop_at_operand=True).has(("-q", "--query")):
            return {evolve(self._assigned(call, state), succeeded=None)}
        helpers = () if call.decorator or call.name in self.entered else self.functions.get(call.name, ())
        if helpers and values is not None and self._takes_arguments(call) and not call.redirects:
            if len(self.entered) > MAX_HELPERS or self.call.name == call.name:
                raise _Lost
            return {end for helper in helpers for end in self.enter(helper, values, state)}
        result = result_of(command, variables, captured=self.call.setting.captured)
        if self.call.name == "cat" and call.name in ("test", "[") and (values or ())[:1] == ("-d",):
            result = False  # nobody expects the real cat to read a directory
        if result is None and testing and self._takes_arguments(call):
            self.is_exact = False
        return {evolve(self._acted([call], state, testing), succeeded=result)}

    def _acted(self, calls: Iterable[Call], state: _State, testing: bool) -> _State:
        actions = set(state.actions)
        for call in calls:
            only_looks = call.name in INSPECTORS or (call.name in _READERS and call.setting.captured)
            is_hidden_test = testing and call.name not in ("read", self.call.name)
            if not only_looks and (self._takes_arguments(call) or not is_hidden_test):
                values = expanded(call.arguments, dict(state.variables))
                # One action for each place, however often a loop passes it.
                if not any(a.call.word is call.word and a.values == values for a in actions):
                    actions.add(Action(call, values))
        return evolve(state, actions=frozenset(actions))

    def _takes_arguments(self, call: Call) -> bool:
        return any(map(self._is_derived, call.arguments))

    def _is_derived(self, word: Word) -> bool:
        inner = (call for part in word.substitutions for call in calls_in(part.jobs))
        return bool(word.variables & self.derived) or any(map(self._takes_arguments, inner))

    def _assigned(self, call: Call, state: _State) -> _State:
        variables = dict(state.variables)
        arguments = split(call.arguments, stop_at_operand=True)
        if not arguments.operands:
            return state
        name, index, _ = arguments.operands[0].text.partition("[")
        if self._takes_arguments(call):
            self.derived.add(name)
        if index or not (found := assignments(call)) or arguments.has(("-p", "--prepend")):
            return state.assign(name, None)
        before = () if found[0].replaces else variables.get(name)
        values = expanded(found[0].values or (), variables)
        return state.assign(name, None if before is None or values is None else before + values)

    def _parsed(self, call: Call, state: _State) -> _State:
        """What `argparse` sets is not worked out, so tests of it go both ways."""
        self.is_exact = False
        specs = takewhile(lambda word: word.text != "--", call.arguments)
        self.derived.update(f"_flag_{name}" for word in specs for name in word.text.split("/"))
        return evolve(state.assign("argv", None), succeeded=None)

    def _block(self, block: Block, state: _State) -> set[_State]:
        if block.keyword == "function":
            return {state}
        if block.keyword == "for":
            return self._loop(block, state)
        if block.keyword == "while":
            raise _Lost
        ends, waiting = set(), {state}
        for branch in block.branches:
            taken, waiting = self._tested(block, branch, waiting)
            ends |= self._jobs(branch.body, taken)
        return ends | waiting

    def _tested(self, block: Block, branch: Branch, states: set[_State]) -> tuple[set[_State], set[_State]]:
        """The states that enter a branch, and those that go on to the next."""
        if not branch.condition:
            return states, set()
        condition = branch.condition
        if block.keyword == "switch" and isinstance(case := condition[0].stages[0].statement, Command):
            test = Command((case.words[0], block.words[0], *case.words[2:]))
            condition = (evolve(condition[0], stages=(evolve(condition[0].stages[0], statement=test),)),)
        tested = self._jobs(condition, states, testing=True)
        return {s for s in tested if s.succeeded is not False}, {s for s in tested if not s.succeeded}

    def _loop(self, block: Block, state: _State) -> set[_State]:
        name, _, *words = block.words
        if any(map(self._is_derived, words)):
            self.derived.add(name.text)
        if (values := expanded(words, dict(state.variables))) is None:
            raise _Lost
        ends, going = set(), {state}
        for value in values:
            after = self._jobs(block.branches[0].body, {s.assign(name.text, (value,)) for s in going})
            ends |= {s for s in after if s.leaving == "return"}
            ends |= {evolve(s, leaving="") for s in after if s.leaving == "break"}
            going = {evolve(s, leaving="") for s in after if s.leaving in ("", "continue")}
        return ends | going
