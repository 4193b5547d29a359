"""`--free`: going by the space that the disks really have, and not only by the estimate."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from attrs import evolve

from cleanfw._cli.free_goal import Goal
from cleanfw._model.findings import Finding
from cleanfw._model.units import format_size
from cleanfw._removal.outcomes import Run
from cleanfw._removal.plan import PlanItem
from cleanfw._scanning.report import Report
from cleanfw._system.disks import Disks, free_bytes
from cleanfw._views.layout import tilde


class Target:
    """Hands out the candidates in rounds, until their disks meet the goal."""

    def __init__(
        self, goal: Goal, report: Report, candidates: Sequence[Finding], places: Iterable[Path]
    ) -> None:
        self.goal, self._report = goal, report
        self._disks = Disks()
        self._places = {disk: paths[0] for disk, paths in self._disks.grouped(places, str).items()}
        self._left = self._disks.grouped(candidates, lambda finding: str(finding.path))
        self._rounds = 0

    def next_round(self) -> list[Finding]:
        """What should cover the space that is still missing. Nothing is handed out twice."""
        # Where deleting frees nothing, as under a snapshot, the rounds grow so that there are few of them.
        margin = 2 ** max(self._rounds - 1, 0) - 1
        self._rounds += 1
        chosen: list[Finding] = []
        for disk, candidates in self._left.items():
            if candidates and (missing := self._missing(candidates[0].path)) > 0:
                wanted = self.goal.bytes_at(str(candidates[0].path))
                taken = self._report.enough_to_free(candidates, wanted + margin * missing)
                paths = {finding.path for finding in taken}
                self._left[disk] = [finding for finding in candidates if finding.path not in paths]
                chosen += taken
        return chosen

    def needs(self, item: PlanItem) -> bool:
        """Whether the item's disk is short at this moment."""
        return self._missing(item.path) > 0

    def _missing(self, path: Path) -> int:
        return self.goal.bytes_at(str(path)) - free_bytes(str(path))

    def shortfalls(self, home: Path, to_delete: Sequence[Finding] = ()) -> list[str]:
        """A sentence for each of the places' disks that is short, or would be without `to_delete`."""
        leaving = self._disks.grouped(to_delete, lambda finding: str(finding.path))
        sentences = []
        for disk, place in self._places.items():
            free = free_bytes(str(place)) + self._report.reclaimable_bytes(leaving.get(disk, ()))
            if free < (wanted := self.goal.bytes_at(str(place))):
                sentences.append(
                    f"the target of {self.goal} cannot be met: {format_size(free)} "
                    f"{'would be' if to_delete else 'is'} free on the disk of {tilde(place, home)}, "
                    f"{format_size(wanted - free)} short; for what else is there, see: cleanfw review"
                )
        return sentences


def joined(runs: Sequence[Run]) -> Run:
    """The rounds as one result, under the id of the first."""
    return evolve(
        runs[0],
        outcomes=tuple(outcome for run in runs for outcome in run.outcomes),
        warnings=tuple(dict.fromkeys(warning for run in runs for warning in run.warnings)),
        cancelled=runs[-1].cancelled,
    )
