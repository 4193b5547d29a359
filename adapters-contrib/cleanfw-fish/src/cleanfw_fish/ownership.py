"""Whether a path is the function's own scratch, which it may delete or overwrite untagged."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum

from attrs import frozen

from cleanfw_fish.arguments import Arguments, split
from cleanfw_fish.calls import Call
from cleanfw_fish.file_tests import known_absent
from cleanfw_fish.guards import Guard, exclude_each_other
from cleanfw_fish.syntax import Command, Part, Substitution, Variable, Word
from cleanfw_fish.variables import MAX_LOOK_BACK, assignments
from cleanfw_fish.wrappers import search_roots

OUTPUT_OPTIONS = ("-o", "-O", "--output", "--output-document")
_WORKING_DIRECTORY = "PWD"
_NOT_A_FILE = re.compile(
    r"/dev/(null|zero|tty|std|fd/|pts/|clipboard|kmsg)|/(proc|sys)/|\(tty\)$|\$(\w+_)?(?i:tty|stdout|stderr)$"
)
_SCRATCH_NAME = re.compile(r"te?mp(?!l)|scratch", re.IGNORECASE)
_TEMPORARY_DIRECTORY = re.compile(r"(/tmp|/var/tmp|\$TMPDIR)/[^/*]+/?$")
_UNIQUE_NAME = re.compile(r"\$fish_pid\b|\((random|uuidgen)\b(?! choice)")
_PATH_PRESERVING = ("normalize", "resolve", "filter", "sort", "trim", "collect")
_FILTERS = ("sort", "head", "tail", "grep", "uniq", "tr", "string", "path")


class Owner(IntEnum):
    FOREIGN = 0
    UNSURE = 1  # it looks like this call's work, but may have been there before
    OWN = 2


@frozen
class _Value:
    owner: Owner | None  # None: the variable is empty
    guards: frozenset[Guard]
    replaces: bool


@frozen
class _Creation:
    guards: frozenset[Guard]
    is_scratch: bool
    is_new: bool
    only_if_absent: bool

    def owner_under(self, guards: frozenset[Guard]) -> Owner:
        if exclude_each_other(self.guards, guards):
            return Owner.FOREIGN
        always_ran = self.guards <= guards
        if self.is_scratch or (always_ran and (self.is_new or self.only_if_absent)):
            return Owner.OWN
        return Owner.FOREIGN if self.only_if_absent else Owner.UNSURE


class Ownership:
    """Follows a function call by call: ask about a call, then `record` it."""

    def __init__(self, parameters: Iterable[str], given: Mapping[Word, Owner]) -> None:
        """`given` are the words that a caller passed in, with what that caller knew of them."""
        self._given = given
        self._values: dict[str, list[_Value]] = defaultdict(list)
        self._created: dict[str, list[_Creation]] = defaultdict(list)
        for name in (*parameters, "argv", _WORKING_DIRECTORY):
            self._values[name].append(_Value(Owner.FOREIGN, frozenset(), True))

    def owner(self, path: Word, call: Call) -> Owner:
        guards = call.setting.guards
        return max(self._by_origin(path, guards), self._by_creation(path, guards))

    def owner_before_overwriting(self, path: Word, call: Call) -> Owner:
        """Having touched or written a file earlier does not make its old content expendable."""
        guards = call.setting.guards
        return Owner.OWN if self._by_creation(path, guards) is Owner.OWN else self._by_origin(path, guards)

    def looks_like_scratch(self, path: Word, call: Call) -> bool:
        return _has_scratch_name(path) or self._by_origin(path, call.setting.guards) is Owner.UNSURE

    def owner_of_input(self, call: Call) -> Owner:
        """Of the paths that arrive through a pipe."""
        upstream = call.setting.upstream
        return self._of_output(upstream, call.setting.guards) if upstream else Owner.FOREIGN

    def record(self, call: Call, arguments: Arguments) -> None:
        guards = call.setting.guards
        for assignment in assignments(call):
            if assignment.values is None:
                owner: Owner | None = self.owner_of_input(call)
            else:
                owners = [self._of_value(value, call) for value in assignment.values if value.text]
                owner = min(owners, default=None)
                if owner is Owner.FOREIGN and _names_scratch(assignment.name, assignment.values):
                    owner = Owner.UNSURE
            self._values[assignment.name].append(_Value(owner, guards, assignment.replaces))
            if assignment.replaces:
                self._created.pop(f"${assignment.name}", None)
        if call.name in ("cd", "pushd", "popd", "prevd"):
            owner = min((self.owner(w, call) for w in arguments.operands), default=Owner.FOREIGN)
            self._values[_WORKING_DIRECTORY].append(_Value(owner, guards, True))
        for path in _created_by(call, arguments):
            # Without -p, mkdir fails on a directory that was already there.
            is_new = call.program == "mkdir" and not arguments.has(("-p", "--parents"))
            is_scratch = self.looks_like_scratch(path, call)
            creation = _Creation(guards, is_scratch, is_new, only_if_absent=known_absent(path, call))
            self._created[path.text.rstrip("/")].append(creation)

    def _of_value(self, value: Word, call: Call) -> Owner:
        # A bare word in a variable may be used after the directory has changed again.
        if value.is_literal and not value.text.startswith("/"):
            return self._by_creation(value, call.setting.guards)
        return self.owner(value, call)

    def _by_origin(self, path: Word, guards: frozenset[Guard]) -> Owner:
        if path in self._given:
            return self._given[path]
        if not path.parts or ".." in path.text.split("/"):
            return Owner.FOREIGN
        if _NOT_A_FILE.match(path.text) or _UNIQUE_NAME.search(_outside_substitutions(path)):
            return Owner.OWN
        return self._of_first_part(path.parts[0], guards)

    def _of_first_part(self, part: Part, guards: frozenset[Guard]) -> Owner:
        if isinstance(part, Variable):
            return self._of_variable(part.name, guards)
        if isinstance(part, Substitution):
            return self._of_substitution(part, guards)
        if part.startswith(("/", "~")):
            return Owner.FOREIGN
        return self._of_variable(_WORKING_DIRECTORY, guards)

    def _of_variable(self, name: str, guards: frozenset[Guard]) -> Owner:
        """The least of the values that can reach this point."""
        values = self._values[name]
        owners = []
        for value in reversed(values[-MAX_LOOK_BACK:]):
            if exclude_each_other(value.guards, guards):
                continue
            if value.owner is not None:
                owners.append(value.owner)
            if value.replaces and value.guards <= guards:
                break
        else:
            if len(values) > MAX_LOOK_BACK:
                return Owner.FOREIGN
        return min(owners, default=Owner.FOREIGN)

    def _of_substitution(self, substitution: Substitution, guards: frozenset[Guard]) -> Owner:
        owners = []
        for job in substitution.jobs:
            first, *rest = (stage.statement for stage in job.stages)
            names = [s.words[0].text if isinstance(s, Command) else "" for s in (first, *rest)]
            if names[-1] == "psub":
                owners.append(Owner.OWN)
            elif isinstance(first, Command) and all(name in _FILTERS for name in names[1:]):
                if names[0] not in ("return", "exit"):
                    owners.append(self._of_output(first, guards))
            else:
                owners.append(Owner.FOREIGN)
        return min(owners, default=Owner.FOREIGN)

    def _of_output(self, command: Command, guards: frozenset[Guard]) -> Owner:
        """Of the paths that a command prints."""
        name, *arguments = command.words
        if "mktemp" in name.text or name.text == "tempfile":
            return Owner.OWN
        operands = split(arguments).operands
        subcommand = operands[0].text if operands else ""
        paths: Sequence[Word] = ()
        if name.text == "find":
            paths = search_roots(arguments)
        elif name.text in ("realpath", "readlink", "echo", "ls"):
            paths = operands
        elif name.text in ("path", "string") and subcommand in _PATH_PRESERVING:
            paths = operands[1:]
        return min((self._by_origin(path, guards) for path in paths), default=Owner.FOREIGN)

    def _by_creation(self, path: Word, guards: frozenset[Guard]) -> Owner:
        segments = path.text.rstrip("/").split("/")
        if ".." in segments:
            return Owner.FOREIGN
        owners = [Owner.FOREIGN]
        for length in range(1, min(len(segments), MAX_LOOK_BACK) + 1):
            for creation in self._created.get("/".join(segments[:length]), [])[-MAX_LOOK_BACK:]:
                owner = creation.owner_under(guards)
                # Making sure that a directory exists says nothing about what is already in it.
                if owner is Owner.OWN or length == len(segments):
                    owners.append(owner)
        return max(owners)


def _created_by(call: Call, arguments: Arguments) -> list[Word]:
    paths = [redirect.target for redirect in call.redirects if redirect.truncates]
    operands = arguments.operands
    if call.program in ("mkdir", "touch", "mkfifo", "tee") and not arguments.has(("-a",)):
        paths += operands
    elif call.program == "cp" or (call.program == "git" and _first(operands) == "clone"):
        paths += operands[1:][-1:]
    elif call.program == "zip":
        paths += operands[:1]
    elif call.program == "tar" and arguments.has(("-c", "--create")):
        paths += arguments.values_of(("-f", "--file"))
    elif call.program == "tar" and re.fullmatch(r"c\w*f\w*", _first(operands)):
        paths += operands[1:2]
    return paths + split(call.arguments, OUTPUT_OPTIONS).values_of(OUTPUT_OPTIONS)


def _has_scratch_name(path: Word) -> bool:
    """In the temporary directory, or with `tmp` or `temp` spelled out in its last component."""
    spelled = "".join(part if isinstance(part, str) else "$" for part in path.parts).rstrip("/")
    if _TEMPORARY_DIRECTORY.match(path.text):
        return True
    name = spelled.rpartition("/")[2]
    return name.lower() not in ("tmp", "temp") and _SCRATCH_NAME.search(name) is not None


def _names_scratch(variable: str, values: Sequence[Word]) -> bool:
    """As in `set tmpfile $name.tmp`: some program is likely to be told to write it."""
    return bool(_SCRATCH_NAME.search(variable)) and all(map(_has_scratch_name, values))


def _first(words: Sequence[Word]) -> str:
    return words[0].text if words else ""


def _outside_substitutions(path: Word) -> str:
    """The text of a path, unless it is just one long command that could mention anything."""
    is_one_command = len(path.parts) == 1 and path.substitutions
    return "" if is_one_command else path.text
