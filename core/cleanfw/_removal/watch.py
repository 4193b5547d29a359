"""The last look at who uses an item, taken just before it goes."""

import os
import time

from cleanfw._disk.tree import Tree, size
from cleanfw._model.paths import basename, nearest, parent
from cleanfw._plugins.context import Context
from cleanfw._removal.locks import is_open_elsewhere
from cleanfw._removal.open_files import Held, held
from cleanfw._removal.refusals import Skip
from cleanfw._scanning.items import Item
from cleanfw._scanning.users import Users
from cleanfw._system import processes
from cleanfw._system.files import open_directory

SNAPSHOT_LIFE = 1.0
"""Seconds after which the processes are read again."""
_UNSEEN = "open in another process"


class Watch:
    def __init__(self, context: Context, users: Users, observed_at: float) -> None:
        self._context, self._users, self._observed_at = context, users, observed_at

    def refresh(self) -> None:
        """Call it before taking a producer's lock, which would count as a use."""
        if time.monotonic() - self._observed_at > SNAPSHOT_LIFE:
            snapshot = processes.observe_self(self._context.user.environ)
            snapshot.absorb(processes.observe_others(os.getpid(), processes.list_processes()))
            if snapshot.exceeded:
                raise Skip("the list of open files could not be completed")
            self._users, self._observed_at = Users(snapshot, self._context.mounts), time.monotonic()

    def check_unused(self, item: Item, before: Tree) -> None:
        projects = [item.claim.project] if item.claim and item.claim.project else []
        if use := self._users.of(item.parts, before.rows_of(item.parts), projects):
            raise Skip(use if use.startswith("its ") else f"it {use}")
        if self._refuses_lease(item, before):
            raise Skip(f"it is {_UNSEEN}")

    def held(self, item: Item, before: Tree) -> Held:
        if (seen := held(before, item.parts, self._users.inodes, self._users.of_file)).by:
            return seen
        if self._refuses_lease(item, before):
            return Held(_UNSEEN, size(before.rows_of([item.path])).reclaimable)
        return Held()

    def _refuses_lease(self, item: Item, before: Tree) -> bool:
        # Network file systems refuse every lease.
        if before.has_directory(item.path) or nearest(item.path, self._context.mounts.remote):
            return False
        folder = open_directory(parent(item.path))
        try:
            return is_open_elsewhere(folder, basename(item.path))
        finally:
            os.close(folder)
