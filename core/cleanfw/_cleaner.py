"""The library's front door."""

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from cleanfw._config import Config, change_list, keep_rule
from cleanfw._model.adapter import AdapterObject
from cleanfw._model.errors import InputError, RefusedError
from cleanfw._model.facts import Receipt, StrPath
from cleanfw._model.findings import Finding
from cleanfw._model.paths import within
from cleanfw._model.progress import Cancel, OnProgress
from cleanfw._plugins.context import Context
from cleanfw._plugins.registry import AdapterInfo, Registry
from cleanfw._scanning.request import Purpose, Request
from cleanfw._system.clock import Clock
from cleanfw._system.network import Network
from cleanfw._system.programs import Programs
from cleanfw._system.user import User

# Each method imports its own machinery, so that listing adapters or scanning loads no more than it needs.
if TYPE_CHECKING:
    from cleanfw._removal.outcomes import Outcome, Run
    from cleanfw._removal.plan import Plan, PlanItem
    from cleanfw._scanning.examination import Examination
    from cleanfw._scanning.report import Report


class Cleaner:
    """Scans, plans and removes. It never prints or exits, and forks only if `workers` is above 1.

    `config` defaults to the user's settings. `adapters` adds trusted adapter objects by name;
    `installed` chooses among those that come from entry points: all, none, or the ones that it names.
    `environ` stands in for `os.environ`.
    """

    def __init__(
        self,
        config: Config | None = None,
        *,
        adapters: Mapping[str, AdapterObject | object] | None = None,
        installed: bool | Iterable[str] = True,
        environ: Mapping[str, str] | None = None,
        clock: Clock | None = None,
        workers: int = 1,
    ) -> None:
        self._user = User.of(environ)
        self.config: Config = Config.load(self._user.environ) if config is None else config
        self._extra = dict(adapters or {})
        self._installed = (
            installed if isinstance(installed, bool) else frozenset(map(str, _several(installed)))
        )
        self._clock, self._workers = clock or Clock(), max(workers, 1)

    @property
    def home(self) -> Path:
        return Path(self._user.home)

    def adapters(self) -> list[AdapterInfo]:
        return list(self._registry.infos)

    def roots(self, adapter: str) -> list[Path]:
        """The roots that an adapter finds on this machine. Raises `IncompleteError` if it fails to say."""
        from cleanfw._scanning.pipeline import roots_of

        return [Path(root) for root in roots_of(adapter, self._context(), self._registry)]

    def scan(
        self,
        paths: StrPath | Iterable[StrPath] | None = None,
        *,
        older_than: timedelta | None = None,
        search_home: bool = False,
        allow_network: bool = False,
        progress: OnProgress | None = None,
        cancel: Cancel | None = None,
    ) -> "Report":
        """Judge what lies at or below `paths`: by default, the home and every adapter's roots.

        Removal always searches the whole home for links and launchers that need an item. With `search_home`
        the scan does too, so that it recommends nothing which would then be skipped.
        `cancel` is polled; once it returns true, the scan raises `CancelledError`.
        """
        from cleanfw._scanning.report import Report

        scope = (
            None if paths is None else tuple(self._existing(path, follow=True) for path in _several(paths))
        )
        request = Request(Purpose.SCAN, scope, search_home, progress=progress, cancel=cancel)
        return Report(self._examine(request, allow_network, older_than))

    def explain(
        self,
        path: StrPath,
        *,
        allow_network: bool = False,
        progress: OnProgress | None = None,
        cancel: Cancel | None = None,
    ) -> Finding:
        """The verdict on any path; inside a finding, the innermost one's."""
        target = self._existing(path, follow=False)
        request = Request(Purpose.EXPLAIN, (target,), search_home=True, progress=progress, cancel=cancel)
        return self._examine(request, allow_network).items[target].finding

    def plan(
        self,
        report: "Report",
        findings: Iterable[Finding] | None = None,
        *,
        picked: Iterable[Finding] = (),
        permanent: bool = False,
    ) -> "Plan":
        """Plan to delete recommended `findings` (by default all of them).

        `picked` are findings that a person chose singly, manual-only ones too. They go to the trash,
        unless `permanent`. Raises `RefusedError` for a finding that may not go that way.
        """
        from cleanfw._removal.plan import make_plan
        from cleanfw._scanning.report import examination_of

        examination = examination_of(report)
        bulk = map(examination.item, report.select() if findings is None else findings)
        return make_plan(examination, bulk, map(examination.item, picked), permanent=permanent)

    def plan_removal(
        self,
        paths: StrPath | Iterable[StrPath],
        *,
        permanent: bool = False,
        allow_network: bool = False,
        on_refusal: Callable[[RefusedError], None] | None = None,
        progress: OnProgress | None = None,
    ) -> "Plan":
        """Plan to move the findings at exactly `paths` to the trash, or with `permanent` to delete them.

        A path that may not go raises `RefusedError`; given `on_refusal`, it is reported there and left out.
        """
        from cleanfw._removal.plan import make_plan, refusal

        targets = [self._existing(path, follow=False) for path in _several(paths)]

        def refuse(target: str, objection: str) -> None:
            if on_refusal is None:
                raise RefusedError(f"{target} {objection}")
            on_refusal(RefusedError(f"{target} {objection}"))

        # Refused unseen, since looking at `/` would take a scan of the whole machine.
        for target in [target for target in targets if within(self._user.home, target)]:
            targets.remove(target)
            refuse(target, "is blocked (is or holds the home folder)")
        request = Request(Purpose.EXPLAIN, tuple(targets), search_home=True, progress=progress)
        examination = self._examine(request, allow_network)
        accepted = []
        for target, item in examination.items.items():
            inside = "" if item.path == target else f"is part of {item.path}; name that to remove all of it"
            if objection := inside or refusal(item, "delete" if permanent else "trash"):
                refuse(target, objection)
            else:
                accepted.append(item)
        return make_plan(examination, (), accepted, permanent=permanent)

    def keep(self, path: StrPath) -> str:
        """Add a path or glob to the user's keep list, for this object too. Returns the rule."""
        rule = keep_rule(self._user, os.fspath(path))
        change_list(self._user, "keep", add=[rule])
        self.config = evolve(self.config, keep=(*self.config.keep, rule))
        return rule

    def apply(
        self,
        plan: "Plan",
        *,
        just_scanned: "Report | None" = None,
        allow_network: bool = False,
        attended: bool = False,
        wanted: "Callable[[PlanItem], bool] | None" = None,
        progress: OnProgress | None = None,
        cancel: Cancel | None = None,
    ) -> "Run":
        """Prove each item again and remove it. What cannot go is skipped, with the reason.

        The plan's scope is searched again for links into its items, unless `just_scanned` lends the search
        of a report made moments ago. A cancelled run returns what it had done. `wanted` is asked just
        before each item; one that it turns down stays, and gets no outcome.
        """
        from cleanfw._removal.apply import Applier
        from cleanfw._removal.managers import Permissions
        from cleanfw._scanning.report import examination_of

        applier = Applier(
            self._context(allow_network),
            self._registry,
            Permissions(allow_network, attended),
            progress,
            cancel,
        )
        return applier.apply(plan, examination_of(just_scanned).dependents if just_scanned else None, wanted)

    def packages(self, adapter: str) -> Finding | None:
        """The installed packages that this adapter's manager would remove as no longer needed."""
        from cleanfw._removal.packages import removable_packages

        item = removable_packages(self._context(), self._registry, adapter)
        return item.finding if item else None

    def remove_packages(
        self, finding: Finding, *, allow_network: bool = False, attended: bool = False
    ) -> "Run":
        """Have the manager remove them, if it still names the same set. This cannot be undone."""
        from cleanfw._removal.managers import Permissions
        from cleanfw._removal.packages import remove_packages

        return remove_packages(self._context(), self._registry, finding, Permissions(allow_network, attended))

    def history(self, run: str | None = None, *, limit: int = 20) -> "list[Run]":
        """The latest runs, newest first; or only the one whose id begins or ends with `run`."""
        from cleanfw._removal import history

        if run is not None:
            return [history.find_run(self._user, run)]
        return [history.read_run(self._user, run_id) for run_id in history.run_ids(self._user)[:limit]]

    def undo(self, run: str | None = None) -> "Run":
        """Restore what a run put in the trash: by default, the latest that has anything there."""
        from cleanfw._removal.undo import undo

        return undo(self._context(), run)

    def plan_restore(self, paths: StrPath | Iterable[StrPath], *, run: str | None = None) -> "list[Outcome]":
        """The removals to reverse at or below `paths`, or for a project there. See each one's `receipt`."""
        from cleanfw._removal.deletions import place_of, to_rebuild

        return to_rebuild(self._user, [place_of(path, self._user) for path in _several(paths)], run)

    def restore(
        self,
        removed: "Iterable[Outcome]",
        *,
        progress: OnProgress | None = None,
        cancel: Cancel | None = None,
        output: Callable[[str], None] | None = None,
    ) -> "Run":
        """Run the receipts of what `plan_restore` gave. They use the network and run the projects' code.

        Nothing is overwritten. `output` gets each line that the commands print.
        """
        from cleanfw._removal.restore import Restorer

        def receipts(paths: list[str]) -> dict[str, Receipt]:
            items = self._examine(Request(Purpose.EXPLAIN, tuple(paths), cancel=cancel)).items.values()
            return {item.path: item.claim.receipt for item in items if item.claim and item.claim.receipt}

        return Restorer(self._context(), receipts, progress, cancel, output).restore(list(removed))

    @cached_property
    def _registry(self) -> Registry:
        return Registry(self.config, Programs(self._user), self._extra, self._installed)

    def _context(self, allow_network: bool = False, older_than: timedelta | None = None) -> Context:
        return Context(
            self.config,
            self._user,
            self._clock,
            Programs(self._user),
            self._workers,
            network=Network(self._user.environ) if allow_network else None,
            cutoff=None if older_than is None else self._clock.now() - older_than.total_seconds(),
        )

    def _examine(
        self, request: Request, allow_network: bool = False, older_than: timedelta | None = None
    ) -> "Examination":
        from cleanfw._scanning.pipeline import examine

        return examine(request, self._context(allow_network, older_than), self._registry)

    def _existing(self, typed: StrPath, *, follow: bool) -> str:
        """A real, absolute path. Without `follow`, a link at its end means the link, even with a slash."""
        path = os.fspath(typed)
        try:
            if not os.path.lexists(path):
                path = self._user.expand(path)
            folder, name = os.path.split(path.rstrip("/") or path)
            if follow or name in ("", ".", ".."):
                os.stat(path)
                return os.path.realpath(path)
            os.lstat(os.path.join(folder, name))
            return os.path.join(os.path.realpath(folder), name)
        except (OSError, ValueError) as error:
            if isinstance(error, NotADirectoryError) and self._is_address(path):
                return path
            raise InputError(
                f"{path or 'an empty path'}: {getattr(error, 'strerror', error)}; check the path"
            ) from None

    def _is_address(self, path: str) -> bool:
        """Whether a manager has an item at this path, where no file can lie."""
        request = Request(Purpose.EXPLAIN, (path,))
        return path == os.path.abspath(path) and self._examine(request).items[path].finding.managed


def _several(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
