"""Read the files that were asked about, with their configuration, and infer every function."""

import os
import re
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from attrs import evolve, frozen

from cleanfw_fish.calls import Route
from cleanfw_fish.catalogue import Catalogue
from cleanfw_fish.chains import with_inherited
from cleanfw_fish.definitions import Contents, Definition, contents_of
from cleanfw_fish.evidence import Basis, Doubt, Evidence
from cleanfw_fish.files import Unreadable, read_text
from cleanfw_fish.fisher import Installed
from cleanfw_fish.header import Header, Label, read_headers
from cleanfw_fish.inference import EVALUATORS, HAZARDS, Environment, Inference, infer
from cleanfw_fish.layout import Configuration, Gap, find_configurations
from cleanfw_fish.parser import parse
from cleanfw_fish.settings import Settings
from cleanfw_fish.shadows import discover
from cleanfw_fish.syntax import ParseError, Script
from cleanfw_fish.tags import BYPASSES, SELF_LIMITING, USES, Tag


@frozen
class Function:
    name: str
    path: Path
    line: int
    header: Header
    evidence: tuple[Evidence, ...]
    doubts: tuple[Doubt, ...]
    possible_shadow_tags: frozenset[Tag] = frozenset()  # true if a shadow is defined out of sight

    @property
    def open_questions(self) -> list[Doubt]:
        """One doubt for each call, about the hazards that the function is not already known to have."""
        settled = {item.tag.kind for item in self.evidence if item.basis is not Basis.POSSIBLE}
        merged: dict[Doubt, frozenset[str]] = defaultdict(frozenset)
        for doubt in self.doubts:
            merged[evolve(doubt, kinds=frozenset())] |= (doubt.kinds & HAZARDS) - settled
        return [evolve(doubt, kinds=kinds) for doubt, kinds in merged.items() if kinds]

    @property
    def inferred(self) -> set[Tag]:
        return {item.tag for item in self.evidence if item.basis is Basis.DIRECT}


@frozen
class AuditedFile:
    path: Path
    text: str
    script: Script
    functions: tuple[Function, ...]
    orphans: tuple[Label, ...]
    shadowed: frozenset[str]
    unread: tuple["Unread", ...]  # parts of its configuration
    top_level: Function  # its code outside functions, which has no header
    is_from_fisher: bool

    @property
    def runs_at_start(self) -> bool:
        is_main = self.path.name == "config.fish" and self.path.parent.name != "functions"
        return is_main or self.path.parent.name == "conf.d"


@frozen
class Unread:
    gap: Gap
    text: str | None = None

    def may_define(self, name: str) -> bool:
        if self.text is None:
            return self.gap.path.stem == name or self.gap.path.parent.name != "functions"
        pattern = rf"""\b(function|alias)\s+['"]?{re.escape(name)}(?![\w-])"""
        return re.search(pattern, self.text) is not None


@frozen
class Audit:
    files: tuple[AuditedFile, ...]
    gaps: tuple[Gap, ...]  # in what was asked about
    context_gaps: tuple[Gap, ...]  # elsewhere in the configuration

    @property
    def functions(self) -> list[Function]:
        return [function for file in self.files for function in file.functions]


@frozen
class _Source:
    text: str
    script: Script
    contents: Contents


def audit(paths: Sequence[Path], settings: Settings) -> Audit:
    catalogue = Catalogue(settings.shadows, settings.commands)
    configurations, gaps = find_configurations(paths)
    files: list[AuditedFile] = []
    context_gaps: list[Gap] = []
    for configuration in configurations:
        loaded = {path: _load(path) for path in _distinct(configuration)}
        selected = [p for p in configuration.selected if not settings.excludes(p)]
        installed = Installed(configuration.root)
        for path, result in loaded.items():
            if isinstance(result, Unread):
                (gaps if path in selected and path not in installed else context_gaps).append(result.gap)
        files += _audited(configuration, loaded, selected, installed, catalogue, settings)
    return Audit(tuple(files), tuple(gaps), tuple(context_gaps))


def _distinct(configuration: Configuration) -> Iterable[Path]:
    by_target: dict[str, Path] = {}
    for path in (*configuration.selected, *configuration.context):
        by_target.setdefault(os.path.realpath(path), path)
    return by_target.values()


def _load(path: Path) -> _Source | Unread:
    try:
        text = read_text(path)
    except Unreadable as error:
        return Unread(Gap(path, 1, f"cannot be read: {error}"))
    try:
        script = parse(text)
        return _Source(text, script, contents_of(script, path))
    except ParseError as error:
        return Unread(Gap(path, error.line, f"does not parse: {error}"), text)


def _audited(
    configuration: Configuration,
    loaded: Mapping[Path, _Source | Unread],
    selected: Sequence[Path],
    installed: Installed,
    catalogue: Catalogue,
    settings: Settings,
) -> Iterable[AuditedFile]:
    sources = {path: source for path, source in loaded.items() if isinstance(source, _Source)}
    unread = tuple(result for result in loaded.values() if isinstance(result, Unread))
    contents = {path: source.contents for path, source in sources.items()}
    shared = [contents[path] for path in contents if configuration.shares(path)]
    inferences, shadowed = _infer_all(contents, shared, catalogue)
    loads_more = any(call.name in EVALUATORS for file in shared for call in file.top_level.calls)
    unseen = None if loads_more else catalogue.shadowed_by_fish
    for path in selected:
        if not (source := sources.get(path)):
            continue
        headers, orphans = read_headers(source.text, source.script, settings.extra_tags)
        functions = tuple(
            Function(
                d.name,
                path,
                d.line,
                headers[d.block],
                found.evidence,
                found.doubts,
                _possible_shadow_tags(d, shadowed, unseen),
            )
            for d in source.contents.definitions
            if d.block and (found := inferences[d])
        )
        outside = inferences[source.contents.top_level]
        hazards = tuple(item for item in outside.evidence if item.tag.kind in HAZARDS)
        top_level = Function("", path, 1, Header(range(1, 1), (), False), hazards, outside.doubts)
        yield AuditedFile(
            path,
            source.text,
            source.script,
            functions,
            tuple(orphans),
            shadowed,
            unread,
            top_level,
            path in installed,
        )


def _possible_shadow_tags(
    definition: Definition, seen: frozenset[str], unseen: frozenset[str] | None
) -> frozenset[Tag]:
    """`unseen` are the commands that may have a shadow in no file that was read; None for any."""
    kinds = {Route.BARE: (USES, SELF_LIMITING), Route.BYPASS: (BYPASSES,)}
    return frozenset(
        Tag(kind, call.name)
        for call in definition.calls
        if call.name not in seen and (unseen is None or call.name in unseen)
        for kind in kinds.get(call.route, ())
    )


def _infer_all(
    files: Mapping[Path, Contents], shared: Sequence[Contents], catalogue: Catalogue
) -> tuple[dict[Definition, Inference], frozenset[str]]:
    everywhere = _by_name(shared)
    scopes = {path: ChainMap(_by_name([contents]), everywhere) for path, contents in files.items()}
    bound = frozenset(name for contents in files.values() for name in contents.bound)
    environment = Environment(catalogue, discover(shared, catalogue), everywhere, bound)
    own = {
        definition: infer(definition, evolve(environment, functions=scopes[path]))
        for path, contents in files.items()
        for definition in (*contents.definitions, contents.top_level)
    }
    inferences = with_inherited(own, lambda caller, name: scopes[caller.path].get(name, ()))
    return inferences, frozenset(environment.shadows.by_name)


def _by_name(files: Iterable[Contents]) -> dict[str, list[Definition]]:
    definitions = defaultdict(list)
    for contents in files:
        for definition in contents.definitions:
            definitions[definition.name].append(definition)
    return dict(definitions)
