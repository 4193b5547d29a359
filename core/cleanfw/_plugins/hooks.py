"""The hooks that an adapter may implement. Each takes only the arguments that it wants."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pluggy

from cleanfw._model.adapter import Adapter
from cleanfw._model.facts import Fact
from cleanfw._plugins.host import Host

PROJECT = "cleanfw"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


class Specs:
    @hookspec
    def cleanfw_adapter(self) -> Adapter:
        """Describe the adapter. Required, and called once, when it is loaded."""
        raise NotImplementedError

    @hookspec
    def cleanfw_roots(self, host: Host) -> Iterable[Path]:
        """The directories where the producer keeps data. Those that do not exist are skipped."""
        raise NotImplementedError

    @hookspec
    def cleanfw_inspect(self, root: Path, host: Host) -> Iterable[Fact]:
        """State facts about one root, or one marker. Called in each scan, and again before removal."""
        raise NotImplementedError

    @hookspec
    def cleanfw_screen(self, paths: Sequence[str], host: Host) -> Iterable[Fact]:
        """See every item that is about to be judged, and state reasons to keep any of them."""
        raise NotImplementedError

    @hookspec
    def cleanfw_managed(self, scope: Sequence[str], host: Host) -> Iterable[Fact]:
        """State the `Managed` items whose addresses lie at or below `scope`, and any `Gap` in the answer."""
        raise NotImplementedError

    @hookspec
    def cleanfw_sample(self, home: Any) -> None:
        """Fill an empty `cleanfw.testing.Home` with typical data. Only the conformance checks call it."""
        raise NotImplementedError
