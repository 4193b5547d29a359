"""The conformance checks: what every adapter must do, whatever its producer."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

from cleanfw._config import Config
from cleanfw._model.errors import InputError
from cleanfw._model.facts import Claim, Disposable, Fact, Managed, PackageSet
from cleanfw._model.paths import basename, lineage, within
from cleanfw._model.text import counted, replaced
from cleanfw._model.variables import is_declared
from cleanfw._plugins.calls import OUTSIDE, Target
from cleanfw._plugins.registry import Registry
from cleanfw._system.programs import Programs
from cleanfw._system.user import User
from cleanfw.testing import _damage, _foreign
from cleanfw.testing._bench import Bench, Trial
from cleanfw.testing._home import Home
from cleanfw.testing._samples import is_inside, make_up, targets_of

_SUMMARIES = {
    "loads": "it loads, and describes itself",
    "answers": "its hooks give valid facts, of the kinds that it declares",
    "read-only": "it writes nothing",
    "deterministic": "the same files give the same facts",
    "in-roots": "it offers nothing outside its roots, and leaves the real home alone",
    "bounded": "a huge file or a FIFO neither stalls it nor fills the memory",
    "survives-damage": "truncated or malformed metadata raises no exception",
    "spares-foreign": "a user's file among the producer's is not deleted",
    "variables": "it reads no environment variable that it does not declare",
}
_OFFENCES = {"write": "read-only", "escape": "in-roots", "program": "bounded"}
_MAX_DAMAGED = 24
_MAX_PROBLEMS = 5


@frozen(kw_only=True)
class Check:
    """The result of one conformance check."""

    name: str
    summary: str
    problems: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    """What it could not try, or what deserves a second look. They do not fail it."""

    @property
    def ok(self) -> bool:
        return not self.problems

    def to_json(self) -> dict[str, Any]:
        texts = {"problems": self.problems, "remarks": self.remarks}
        lists = {key: list(map(replaced, values)) for key, values in texts.items()}
        return {"name": self.name, "summary": self.summary, "ok": self.ok, **lists}


def check_adapter(home: Home, name: str, *, timeout: float = 15.0) -> list[Check]:
    """Run the checks on what is in `home`, in a forked process. One hook call may take `timeout` seconds.

    An empty home is filled first: by the adapter's `cleanfw_sample` hook, or else with made-up files.
    """
    config = home.config or Config.load(home.environ)
    registry = Registry(config, Programs(User.of(home.environ)), home.adapters, home.installed)
    info = next((info for info in registry.infos if info.name == name), None)
    if info is None:
        raise InputError(f"no adapter is named {name!r}; install it, or pass it to Home in `adapters`")
    if name not in registry.loaded:
        return [
            Check(name="loads", summary=_SUMMARIES["loads"], problems=(info.problem or "it is disabled",))
        ]
    with Bench(home, registry.loaded[name], config, timeout) as bench:
        checker = _Checker(bench)
        checker.remarks["loads"] += filter(None, [info.problem])
        checker.run()
    return checker.results()


def assert_conforms(home: Home, name: str, *, timeout: float = 15.0) -> None:
    """`check_adapter` as an assertion."""
    checks = check_adapter(home, name, timeout=timeout)
    if problems := [f"{check.name}: {problem}" for check in checks for problem in check.problems]:
        raise AssertionError("\n".join([f"the {name} adapter does not conform", *problems]))


class _Checker:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._home, self._hooks = bench, bench.home.path, bench.loaded.hooks
        self.problems: dict[str, list[str]] = defaultdict(list)
        self.remarks: dict[str, list[str]] = defaultdict(list)
        self._readers: dict[str, Target | None] = {}
        """Each file that was opened, and for which target; None stands for the search for roots."""
        self._proven: dict[str, Target] = {}
        self._planted: set[tuple[str, Target]] = set()
        self._answered: list[Target] = []
        self._hangs = False

    def results(self) -> list[Check]:
        def short(texts: list[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(text.replace(f"{self._home}/", "~/") for text in texts))[
                :_MAX_PROBLEMS
            ]

        return [
            Check(
                name=name,
                summary=text,
                problems=short(self.problems[name]),
                remarks=short(self.remarks[name]),
            )
            for name, text in _SUMMARIES.items()
        ]

    def run(self) -> None:
        if not any(self._home.iterdir()):
            self._fill()
        before = _states(self._home)
        targets = targets_of(self._bench, self._roots())
        for target in targets:
            if not self._hangs:
                self._inspect(target)
        if "cleanfw_screen" in self._hooks:
            paths = sorted(before)[:1000]
            self._twice("cleanfw_screen", self._bench.screen(paths), self._bench.screen(paths))
        if "cleanfw_managed" in self._hooks:
            self._twice("cleanfw_managed", self._bench.managed(), self._bench.managed())
        after = _states(self._home)
        changed = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
        self.problems["read-only"] += [f"{path} changed while it inspected" for path in reversed(changed)]
        if "cleanfw_inspect" in self._hooks and not targets:
            self.remarks["answers"].append("not tried: the test home holds none of its roots or markers")
        elif self._bench.loaded.adapter.proofs and not self._proven and "cleanfw_managed" not in self._hooks:
            self.remarks["answers"].append("it proved nothing disposable here, so that code is not covered")
        if self._hangs:
            self.remarks["survives-damage"].append("not tried, since it hangs on sound files")
            return
        self._damage_files()
        for path in _one_of_each_kind(path for path in self._proven if is_inside(path, self._bench)):
            self._link_folders(path, self._proven[path])
            self._plant_files(path, self._proven[path])
        for root in (target for target in self._answered if not target.is_marker):
            self._plant_files(root.path, root)

    def _fill(self) -> None:
        if "cleanfw_sample" in self._hooks:
            self._judge(self._bench.sample(), "cleanfw_sample")
        if not any(self._home.iterdir()):
            make_up(self._bench)
            self.remarks["answers"].append("no cleanfw_sample hook gave any files, so they were made up")

    def _judge(self, trial: Trial, what: str, check: str = "answers") -> bool:
        """Note what went wrong in a trial, and say whether it gave an answer."""
        for offence, text in trial.offences:
            self.problems[_OFFENCES[offence]].append(f"it {text}")
        if trial.error and not trial.offences:
            is_endless = trial.late or trial.error.startswith(MemoryError.__name__)
            failed = "bounded" if is_endless else "in-roots" if OUTSIDE in trial.error else check
            self.problems[failed].append(f"{what}: {trial.error}")
        return not trial.error

    def _twice(self, what: str, first: Trial, second: Trial) -> None:
        self._hangs |= first.late
        if self._judge(first, what) and self._judge(second, what):
            differences = {*map(repr, first.answer)} ^ {*map(repr, second.answer)}
            self.problems["deterministic"] += [
                f"only one of two runs gave {one[:200]}" for one in sorted(differences)
            ]
        self._declared(first)

    def _roots(self) -> list[str]:
        if "cleanfw_roots" not in self._hooks:
            return []
        trial = self._bench.roots()
        self._twice("cleanfw_roots", trial, trial if trial.late else self._bench.roots())
        self._readers |= dict.fromkeys(trial.opened)
        for root in trial.answer:
            if within(str(self._home), root):
                self.problems["in-roots"].append(
                    "one of its roots is or holds the home, so a scan ignores it"
                )
            elif within(root, str(self._home)):
                continue
            elif self._bench.is_in_real_home(root):
                self.problems["in-roots"].append(f"its root {root} is in the real home; start from host.home")
            elif os.path.isdir(root):
                self.remarks["in-roots"].append(f"not tried: {root}, which is outside the test home")
        return list(trial.answer)

    def _inspect(self, target: Target) -> None:
        what = f"inspecting {target.path}"
        scan = self._bench.inspect(target, removing=False)
        self._twice(what, scan, scan if scan.late else self._bench.inspect(target, removing=False))
        if scan.error:
            return
        removal = self._bench.inspect(target, removing=True)
        self._hangs |= removal.late
        if not self._judge(removal, f"{what} before removal"):
            return
        self._declared(removal)
        self._answered.append(target)
        planned, found = _identities(scan.answer), _identities(removal.answer)
        for path in planned.keys() & found.keys():
            if planned[path] != found[path]:
                self.problems["deterministic"].append(f"the identity of {path} is another one at removal")
        for path in (*scan.opened, *removal.opened):
            self._readers.setdefault(path, target)
        for fact in removal.answer:
            if isinstance(fact, Disposable):
                self._proven[fact.path] = target
                if fact.path not in found:
                    self.problems["answers"].append(
                        f"{fact.path} is Disposable with no Claim, which does nothing"
                    )

    def _declared(self, trial: Trial) -> None:
        """Users decide whom to trust from `adapters show`, so it must tell the truth."""
        adapter, problems = self._bench.loaded.adapter, self.problems["answers"]
        commands = [(program, frozenset[str]()) for program in trial.programs]
        for fact in trial.answer:
            if isinstance(fact, (Disposable, Managed)) and fact.proof and fact.proof not in adapter.proofs:
                problems.append(f"it gives {fact.proof} evidence, which Adapter.proofs does not list")
            if isinstance(fact, (Disposable, PackageSet, Managed)) and fact.command:
                commands.append((fact.command.argv[0], fact.command.hazards))
        for program, hazards in commands:
            name = basename(program)
            listed = [tags for text, tags in adapter.commands.items() if name in text.split()]
            if not any(hazards <= set(tags) for tags in listed):
                problems.append(f"it uses {name}, which Adapter.commands does not list with its hazards")
        # An adapter that declares none may be older than `variables`, and a schedule guesses for it.
        is_bound = adapter.variables or self._bench.loaded.shipped
        for name in trial.variables:
            if not is_declared(name, adapter.variables) and not self._is_named_by_user(name, trial):
                (self.problems if is_bound else self.remarks)["variables"].append(
                    f"it reads {name}, which Adapter.variables does not list"
                )

    def _is_named_by_user(self, variable: str, trial: Trial) -> bool:
        """A setting may refer to any variable, which no adapter can foresee."""
        texts = [os.fsencode(value) for value in self._bench.home.environ.values()]
        texts += [_damage.start_of(Path(path)) for path in trial.opened if os.path.isfile(path)]
        return any(re.search(rb"\$\{?%b\b" % re.escape(os.fsencode(variable)), text) for text in texts)

    def _damage_files(self) -> None:
        files = _one_of_each_kind(
            path for path in self._readers if is_inside(path, self._bench) and os.path.isfile(path)
        )
        for check, damages in (("survives-damage", _damage.MALFORMED), ("bounded", _damage.ENDLESS)):
            self.remarks[check].append(
                f"tried on {counted(len(files), 'file')}" if files else "it read no file"
            )
            for state, damage in damages.items():
                for path in files:
                    with _damage.damaged(Path(path), damage, self._home):
                        target = self._readers[path]
                        trial = self._bench.inspect(target, removing=True) if target else self._bench.roots()
                    if not self._judge(trial, f"when {path} is {state}", "survives-damage"):
                        break  # one example of each is enough, and a hang is slow

    def _link_folders(self, path: str, target: Target) -> None:
        """A link in place of a folder leads out of the root, to files that may be anyone's."""
        for folder in lineage(path):
            is_movable = os.path.isdir(folder) and os.access(folder, os.W_OK)
            if is_movable and folder != target.reach and within(folder, target.reach):
                with _damage.damaged(Path(folder), _damage.linked, self._home):
                    trial = self._bench.inspect(target, removing=True)
                self._judge(trial, f"when {folder} is a link", "survives-damage")
                if any(fact.path.startswith(f"{folder}/") for fact in _foreign.offered(trial.answer)):
                    self.problems["in-roots"].append(f"it offers what lies behind a link at {folder}")

    def _plant_files(self, item: str, target: Target) -> None:
        for file in _foreign.spots(item, target.reach):
            if (file, target) in self._planted or not within(file, str(self._home)):
                continue
            self._planted.add((file, target))
            for old in (False, True):
                with _foreign.planted(file, old=old):
                    trial = self._bench.inspect(target, removing=True)
                self._judge(trial, f"when {file} is added", "survives-damage")
                if not (taker := _foreign.taker(file, trial.answer)):
                    continue
                if taker.owns_all and not _foreign.is_shared(file, self._home):
                    self.remarks["spares-foreign"].append(f"all in {taker.path} goes: {taker.owns_all}")
                    return
                advice = "other programs use that folder" if taker.owns_all else "spare it, or give owns_all"
                self.problems["spares-foreign"].append(
                    f"it would delete a user's {'old ' * old}file at {file}; {advice}"
                )
                return


def _identities(facts: Iterable[Fact]) -> Mapping[str, str]:
    return {fact.path: fact.identity for fact in facts if isinstance(fact, Claim)}


def _one_of_each_kind(paths: Iterable[str]) -> list[str]:
    """Names that differ only in a hash or a number are taken to be of one kind."""
    kinds: dict[str, str] = {}
    for path in paths:
        kinds.setdefault(re.sub(r"[0-9a-f]{8,}|\d+", "#", basename(path)), path)
    return list(kinds.values())[:_MAX_DAMAGED]


def _states(home: Path) -> dict[str, tuple[int, int, int]]:
    paths = (f"{folder}/{name}" for folder, folders, files in os.walk(home) for name in folders + files)
    statuses = {path: os.lstat(path) for path in paths}
    return {path: (status.st_ino, status.st_size, status.st_ctime_ns) for path, status in statuses.items()}
