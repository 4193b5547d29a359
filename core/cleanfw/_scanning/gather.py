"""The first step: walk what was asked for and what bears on it, and have the adapters state their facts."""

import os
from collections.abc import Callable

from cleanfw._disk.links import SEARCH_PATH
from cleanfw._model.facts import Disposable
from cleanfw._model.paths import nearest, outermost
from cleanfw._model.statements import Root
from cleanfw._plugins.context import Context
from cleanfw._plugins.registry import Registry
from cleanfw._scanning.gatherer import Gatherer
from cleanfw._scanning.hits import Hit
from cleanfw._scanning.request import Purpose, Request
from cleanfw._scanning.selection import Selection
from cleanfw._scanning.snapshot import Snapshot


def gather(request: Request, context: Context, registry: Registry) -> Snapshot:
    home = context.user.home
    with Gatherer(request, context, registry) as gatherer:

        def cover(paths: list[str]) -> None:
            gatherer.walk(paths)
            gatherer.inspect(paths)
            if gatherer.hits(paths):  # what is left waits for the home
                gatherer.walk([home])
                gatherer.inspect(paths)

        scope = [home] if request.paths is None else list(request.paths)
        if request.paths is None:
            gatherer.walk(scope)
            scope = outermost([home, *(root for roots in gatherer.roots.values() for root in roots)])
        cover(scope)

        # An item may be wider than the path that was named, or have companions or a lockfile elsewhere.
        selection, tops = Selection(gatherer.snapshot(scope)), set(scope)
        if wider := [
            part for part in (*selection.parts(), *selection.lockfiles()) if not nearest(part, tops)
        ]:
            cover(wider)
            selection = Selection(gatherer.snapshot(scope))

        homes = [one for one in (home, *selection.snapshot.places.other_homes) if not nearest(one, tops)]
        if request.may_search and homes and (asked := _search_of_home(selection)):
            gatherer.walk(homes)
            gatherer.inspect(homes, only=asked)
            # Whether a link makes a project a package of something depends on the item that it lies in.
            links = gatherer.snapshot(scope).links
            projects = selection.projects()
            inbound = {link for one in projects for link, _ in links.into(one, outside=[one])}
            gatherer.inspect(inbound - {SEARCH_PATH})
        elif request.may_search and request.search_home:
            # An adapter that we do not know may keep even bytecode, and asking its roots needs no search.
            strangers = (hit for hit in gatherer.hits(homes) if not registry.loaded[hit.adapter].shipped)
            cover([hit.target.path for hit in strangers if not hit.target.is_marker])

        gatherer.screen(selection.paths(), _managed_scope(request))
        return gatherer.snapshot(scope)


def _search_of_home(selection: Selection) -> Callable[[Hit], bool] | None:
    """If the rest of the home must be searched for what needs the items, the hits to inspect there."""
    snapshot, loaded = selection.snapshot, selection.snapshot.registry.loaded
    doubtful = selection.may_be_needed() if snapshot.request.search_home else set()
    roots = {root.path for root in snapshot.facts.of(Root)}
    stores = {fact.path for fact in snapshot.facts.of(Disposable) if fact.serves_trees}
    # Any project may have something to say about a cache.
    if stores.intersection(selection.paths()) or any(nearest(path, roots) for path in doubtful):
        return lambda _: True
    # Of a project's item, only its own kind can, and adapters that we do not know.
    owners = {selection.owners.get(path) for path in doubtful}
    return (lambda hit: hit.adapter in owners or not loaded[hit.adapter].shipped) if doubtful else None


def _managed_scope(request: Request) -> list[str]:
    if request.paths is None:
        return ["/"]
    return [path for path in request.paths if request.purpose is Purpose.SCAN or not os.path.lexists(path)]
