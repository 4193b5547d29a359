"""Finding, loading and validating adapters."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

import pluggy
from attrs import evolve, field, frozen

from cleanfw._config import Config
from cleanfw._model.adapter import API_VERSION, Adapter
from cleanfw._model.errors import InputError
from cleanfw._model.statements import CORE
from cleanfw._model.vocabulary import Hazard
from cleanfw._plugins.hooks import PROJECT, Specs
from cleanfw._plugins.shapes import check_shape
from cleanfw._system.programs import Programs

LOAD_TIMEOUT = 10.0
State = Literal["active", "untrusted", "disabled", "unavailable", "broken"]


@frozen(kw_only=True)
class AdapterInfo:
    """An adapter as it stands on this machine."""

    name: str
    distribution: str
    version: str
    state: State
    problem: str = ""
    """Why it is unavailable or broken."""
    adapter: Adapter | None = None
    """Its own description, if it was loaded."""

    @property
    def hazards(self) -> frozenset[Hazard]:
        return frozenset().union(*self.adapter.commands.values()) if self.adapter else frozenset()

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "distribution": self.distribution,
            "version": self.version,
            "state": self.state,
            "hazards": sorted(map(str, self.hazards)),
            "summary": self.adapter.summary if self.adapter else "",
            "problem": self.problem,
        }


@frozen
class Loaded:
    """A working adapter. Its hooks are called on their own, so one adapter cannot affect another's."""

    name: str
    adapter: Adapter
    trusted: bool
    shipped: bool
    hooks: dict[str, pluggy.HookImpl] = field(repr=False)

    def call(self, hook: str, **arguments: object) -> Any:
        implementation = self.hooks[hook]
        return implementation.function(*(arguments[name] for name in implementation.argnames))


class Registry:
    def __init__(
        self,
        config: Config,
        programs: Programs,
        extra: Mapping[str, object],
        installed: bool | Collection[str],
    ) -> None:
        self._config, self._programs, self._manager = config, programs, _Manager()
        self.loaded: dict[str, Loaded] = {}
        self.infos: list[AdapterInfo] = []
        named: dict[str, list[tuple[AdapterInfo, Callable[[], object]]]] = defaultdict(list)
        for info, load in _installed() if installed else []:
            if installed is True or info.name in installed:  # type: ignore[operator]
                named[info.name].append((info, load))
        if not isinstance(installed, bool) and (missing := sorted(set(installed) - named.keys())):
            raise InputError(f"no installed adapter is named {missing[0]!r}; see: cleanfw adapters list")
        for name, plugin in extra.items():
            info = AdapterInfo(name=name, distribution="", version="", state="active")
            named[name] = [*filter(lambda other: other[0].state == "active", named[name])]
            if named[name] or name == CORE:
                raise InputError(f"the adapter name {name!r} is taken; choose another")
            named[name].append((info, lambda plugin=plugin: plugin))  # type: ignore[misc]
        for name in sorted(named):
            self._add_all(named[name])

    def _add_all(self, namesakes: list[tuple[AdapterInfo, Callable[[], object]]]) -> None:
        disabled = self._config.disabled_adapters
        rivals = [info for info, _ in namesakes if _qualified(info) not in disabled]
        for info, load in namesakes:
            if info not in rivals:
                info = evolve(info, name=_qualified(info), state="disabled")
            elif (len(rivals) > 1 or info.name == CORE) and info.distribution != PROJECT:
                problem = f"it repeats the name {info.name!r}"
                info = evolve(info, name=_qualified(info), state="broken", problem=problem)
            elif info.name in disabled:
                info = evolve(info, state="disabled")
            else:
                info = self._load(info, load)
            self.infos.append(info)

    def _load(self, info: AdapterInfo, load: Callable[[], object]) -> AdapterInfo:
        shipped = info.distribution == PROJECT
        trusted = info.state == "active" or info.name in self._config.trusted_adapters
        # A stranger that fails or hangs could leave a manager in any state, so it gets its own.
        manager = self._manager if shipped else _Manager()
        result: list[Loaded | BaseException] = []

        def attempt() -> None:
            try:
                result.append(_validated(info.name, load(), manager, trusted, shipped))
            except BaseException as error:
                if shipped and not isinstance(error, Exception):
                    raise  # Ctrl-C, which only the calling thread gets
                result.append(error)

        if shipped:
            attempt()
        else:
            thread = threading.Thread(target=attempt, daemon=True)
            thread.start()
            thread.join(LOAD_TIMEOUT)
        if not result:
            return evolve(info, state="broken", problem=f"it did not load within {LOAD_TIMEOUT:g} s")
        loaded = result[0]
        if isinstance(loaded, BaseException):
            return evolve(info, state="broken", problem=describe_error(loaded))
        self.loaded[info.name] = loaded
        info = evolve(info, adapter=loaded.adapter, state="active" if trusted else "untrusted")
        if trusted and (
            missing := [name for name in loaded.adapter.requires if not self._programs.which(name)]
        ):
            return evolve(info, state="unavailable", problem=f"{missing[0]} is not on PATH")
        return info


def describe_error(error: BaseException) -> str:
    try:
        text = " ".join(str(error).split())[:300]
    except Exception:
        text = "its message cannot be shown"
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


def _qualified(info: AdapterInfo) -> str:
    return f"{info.name}@{info.distribution}"


def _installed() -> list[tuple[AdapterInfo, Callable[[], object]]]:
    try:
        points = entry_points(group=PROJECT)
    except Exception as error:
        raise InputError(
            f"an installed package has a damaged entry_points.txt ({describe_error(error)}); reinstall it"
        ) from None
    origins: dict[int, tuple[str, str]] = {}  # reading a distribution's metadata is slow

    def describe(point: EntryPoint) -> AdapterInfo:
        if id(point.dist) not in origins:
            metadata = point.dist.metadata.json if point.dist else {}
            origins[id(point.dist)] = str(metadata.get("name", "unknown")), str(metadata.get("version", ""))
        distribution, version = origins[id(point.dist)]
        state: State = "active" if distribution == PROJECT else "untrusted"
        return AdapterInfo(name=point.name, distribution=distribution, version=version, state=state)

    return [(describe(point), point.load) for point in points]


class _Manager(pluggy.PluginManager):
    def __init__(self) -> None:
        super().__init__(PROJECT)
        self.add_hookspecs(Specs)

    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        # A forgotten decorator must not silently drop a veto.
        if not name.startswith("cleanfw_") or not callable(getattr(plugin, name)):
            return None
        return super().parse_hookimpl_opts(plugin, name) or {}


def _validated(name: str, plugin: object, manager: _Manager, trusted: bool, shipped: bool) -> Loaded:
    manager.register(plugin, name)
    manager.check_pending()
    hooks = {caller.name: caller.get_hookimpls()[0] for caller in manager.get_hookcallers(plugin) or []}
    manager.unregister(plugin)
    if any(hook.wrapper or hook.hookwrapper for hook in hooks.values()):
        raise InputError("it wraps hooks, which adapters may not do")
    if "cleanfw_adapter" not in hooks:
        raise InputError("it has no cleanfw_adapter hook")
    adapter = hooks["cleanfw_adapter"].function()
    if not isinstance(adapter, Adapter):
        raise InputError(f"cleanfw_adapter returned {type(adapter).__name__}, not an Adapter")
    if adapter.api_version != API_VERSION:
        raise InputError(f"it wants API version {adapter.api_version!r}, and this cleanfw has {API_VERSION}")
    if not shipped:
        check_shape(adapter)
        globs = [glob for rule in adapter.name_rules for glob in rule.globs]
        if not all(
            re.fullmatch(r"[^/\0]{1,255}", text) and text.strip(".")
            for text in (*adapter.markers, *adapter.finds, *globs)
        ):
            raise InputError("its markers and name rules must be file names, without a slash")
    return Loaded(name, adapter, trusted, shipped, hooks)
