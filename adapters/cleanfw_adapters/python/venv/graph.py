"""Which of the installed packages a set of requirements needs, directly or not."""

from collections.abc import Iterable
from typing import NamedTuple

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cleanfw_adapters.python.venv.declarations import Declaration, requirements, source_place
from cleanfw_adapters.python.venv.packages import Package
from cleanfw_adapters.python.venv.scaffold import Creation


class Reach(NamedTuple):
    found: set[str]
    missing: set[str]
    """Needed, but not installed at a version and from a source that fits."""


class Graph:
    def __init__(self, creation: Creation, packages: list[Package], project: str) -> None:
        self._packages, self._project = {package.name: package for package in packages}, project
        self._needs: dict[str, list[Requirement]] = {}
        version = (creation.settings.get("version_info") or creation.settings.get("version", "")).split(".")
        self._markers = {
            "python_version": ".".join(version[:2]),
            "python_full_version": ".".join(version[:3]),
        }
        if creation.python.startswith("pypy"):
            self._markers |= {"implementation_name": "pypy", "platform_python_implementation": "PyPy"}

    def declared(self, declaration: Declaration, trusted: frozenset[str] = frozenset()) -> Reach:
        wanted = list(declaration.requirements)
        for package in self._packages.values():
            for place, extras in declaration.places:
                if package.source and _is_same_place(package.source.place, place):
                    trusted |= {package.name}
                    wanted += requirements([f"{package.name}[{','.join(extras)}]"])
        return self.reach(wanted, trusted)

    def reach(self, wanted: Iterable[Requirement], trusted: frozenset[str] = frozenset()) -> Reach:
        """The packages in `trusted` fit any requirement that leaves their version open or matches it."""
        reach, seen = Reach(set(), set()), set()
        pending = [one for one in wanted if self._applies(one, "")]
        while pending:
            requirement = pending.pop()
            name = canonicalize_name(requirement.name)
            package = self._packages.get(name)
            if package is None or not self._fits(package, requirement, name in trusted):
                reach.missing.add(name)
                continue
            reach.found.add(name)
            if name not in self._needs:
                self._needs[name] = requirements(package.requires)
            for extra in {"", *requirement.extras}:
                if (name, extra) not in seen:
                    seen.add((name, extra))
                    pending += [one for one in self._needs[name] if self._applies(one, extra)]
        return reach

    def _fits(self, package: Package, requirement: Requirement, is_trusted: bool) -> bool:
        try:
            if package.source is None:
                return not requirement.url and requirement.specifier.contains(
                    package.version, prereleases=True
                )
            asked = requirement.url and source_place(requirement.url, self._project)
            return is_trusted or bool(asked and _is_same_place(package.source.place, asked))
        except ValueError:
            return False

    def _applies(self, requirement: Requirement, extra: str) -> bool:
        try:
            return not requirement.marker or requirement.marker.evaluate(self._markers | {"extra": extra})
        except (UndefinedComparison, UndefinedEnvironmentName, ValueError, KeyError):
            return False


def _is_same_place(one: str, other: str) -> bool:
    return one.rstrip("/").removesuffix(".git") == other.rstrip("/").removesuffix(".git")
