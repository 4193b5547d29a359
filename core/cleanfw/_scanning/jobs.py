"""The work that gathering hands to its pool."""

import os
import time
from collections.abc import Iterator
from typing import Any

from attrs import define, evolve

from cleanfw._disk.links import SEARCH_PATH, Links
from cleanfw._disk.names import NameTable
from cleanfw._disk.walk import walk
from cleanfw._model.facts import Fact
from cleanfw._plugins import calls
from cleanfw._plugins.context import Context
from cleanfw._plugins.host import Host, Seen
from cleanfw._plugins.pool import Job
from cleanfw._plugins.registry import Loaded
from cleanfw._scanning.hits import Hit
from cleanfw._system.processes import observe_others

WALK, PROCESSES, ROOTS, INSPECT, SCREEN, MANAGED = (
    "walk",
    "processes",
    "roots",
    "inspect",
    "screen",
    "managed",
)
_SLICE = 0.05  # seconds, after which the rest of a batch is handed back to be shared out


@define
class Performer:
    """Does one job. A worker has `seen` and `links` as they were when it was forked."""

    context: Context
    adapters: dict[str, Loaded]
    table: NameTable
    removing: frozenset[str]
    seen: Seen
    links: Links

    def __call__(self, job: Job) -> Any:
        if job.kind == WALK:
            groups, skip, budget = job.argument
            return walk(groups, self.table, skip, budget)
        if job.kind == PROCESSES:
            return observe_others(*job.argument)
        adapter = self.adapters[job.adapter]
        host = Host(self.context, self.removing, self.seen)
        if job.kind == ROOTS:
            return calls.find_roots(adapter, host)
        if job.kind == SCREEN:
            is_about_home = adapter.shipped and "paths" not in adapter.hooks["cleanfw_screen"].argnames
            hosts = [host, *self._in_other_homes()] if is_about_home else [host]
            return [fact for one in hosts for fact in calls.screen(adapter, job.argument, one)]
        if job.kind == MANAGED:
            return calls.managed(adapter, job.argument, host)
        return self._inspect(adapter, job.argument, host)

    def _in_other_homes(self) -> Iterator[Host]:
        """Other users' launchers and credentials count in their homes. Their variables are unknown."""
        for home in self.seen.places.other_homes if self.seen.places else ():
            user = evolve(self.context.user, environ={"HOME": home}, home=home)
            yield Host(evolve(self.context, user=user), self.removing, self.seen)

    def _inspect(self, loaded: Loaded, hits: list[Hit], host: Host) -> list[list[Fact]]:
        """The facts for as many of the first hits as fit in a slice of time."""
        stop = time.monotonic() + _SLICE
        answers = []
        for hit in hits:
            if loaded.adapter.searches_home:
                inbound = self.links.into(hit.target.reach, outside=[hit.target.reach])
                links = [
                    (link, target) for link, target in inbound if link == SEARCH_PATH or os.path.lexists(link)
                ]
                host = Host(self.context, self.removing, self.seen._replace(links=links))
            answers.append(calls.inspect(loaded, hit.target, host))
            if time.monotonic() > stop:
                break
        return answers
