"""The work that a survey hands to its pool."""

import time
from typing import Any

from attrs import frozen

from cleanfw._disk.names import NameTable
from cleanfw._disk.walk import walk
from cleanfw._model.facts import Fact
from cleanfw._plugins import calls
from cleanfw._plugins.host import Host
from cleanfw._plugins.pool import Job
from cleanfw._plugins.registry import Loaded
from cleanfw._scanning.inspections import Hit
from cleanfw._scanning.processes import observe_others

WALK, PROCESSES, ROOTS, INSPECT, SCREEN = "walk", "processes", "roots", "inspect", "screen"
_SLICE = 0.05  # seconds, after which the rest of a batch is handed back to be shared out


@frozen
class Performer:
    adapters: dict[str, Loaded]
    host: Host
    table: NameTable

    def __call__(self, job: Job) -> Any:
        if job.kind == WALK:
            groups, skip, budget = job.argument
            return walk(groups, self.table, skip, budget)
        if job.kind == PROCESSES:
            return observe_others(*job.argument)
        adapter = self.adapters[job.adapter]
        if job.kind == ROOTS:
            return calls.find_roots(adapter, self.host)
        if job.kind == SCREEN:
            return calls.screen(adapter, job.argument, self.host)
        return self._inspect(adapter, job.argument)

    def _inspect(self, adapter: Loaded, hits: list[Hit]) -> list[list[Fact]]:
        """The facts for as many of the first hits as fit in a slice of time."""
        stop = time.monotonic() + _SLICE
        answers = []
        for hit in hits:
            answers.append(calls.inspect(adapter, hit.target, self.host))
            if time.monotonic() > stop:
                break
        return answers
