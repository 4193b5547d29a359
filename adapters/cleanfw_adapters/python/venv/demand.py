"""Who asked for each package: a lockfile or a declaration, today or in an earlier commit."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from cleanfw import Host, IncompleteError
from cleanfw.kit import committed_versions
from cleanfw_adapters.python.venv.contents import TOOLS, TOX_INFO
from cleanfw_adapters.python.venv.declarations import (
    MAX_FILE,
    Declaration,
    Options,
    read_declaration,
    requirements,
)
from cleanfw_adapters.python.venv.graph import Graph
from cleanfw_adapters.python.venv.lockfiles import MANAGERS, PYPI, Locked, Lockfile, read_lockfile
from cleanfw_adapters.python.venv.packages import Package
from cleanfw_adapters.python.venv.projects import is_pylock
from cleanfw_adapters.python.venv.scaffold import Creation

MAX_COMMITS = 3000
MAX_READINGS = 30
MAX_SEARCHED_FILES = 8


class Demand:
    """What `files`, the project's declarations, and the lockfiles beside them say of these packages."""

    def __init__(
        self, creation: Creation, packages: list[Package], project: str, files: list[str], host: Host
    ) -> None:
        self._packages, self._host = packages, host
        self.graph = Graph(creation, packages, project)
        self.lockfiles: list[Lockfile] = []
        self.locked: dict[str, Locked] = {}
        self.declared: dict[str, Declaration] = {}
        self.own = frozenset(one.name for one in packages if _is_own(one, project, creation.path))
        locks = [file for name in MANAGERS if files and host.is_file(file := f"{project}/{name}")]
        locks += [file for file in files if is_pylock(os.path.basename(file))]
        for file in locks:
            self.lockfiles.append(read_lockfile(file, host.read_text(file, MAX_FILE), host))
            self._take_lockfile(self.lockfiles[-1])

        files = [file for file in files if file not in locks and not file.endswith(".py")]
        noted = [file for file in [f"{creation.path}/{TOX_INFO}"] if host.is_file(file)]
        declarations = [self._read(file) for file in (*noted, *files)]
        # A package's options come from the first file that needs it, so the files that fit best go first.
        declarations.sort(
            key=lambda one: (len(self.graph.declared(one, self.trusted).missing), not one.options)
        )
        whole = [f"{one.name}[{','.join(one.extras)}]" for one in packages if one.name in self.own]
        for declaration in (*declarations, Declaration(project, requirements(whole), [])):
            self._take_declaration(declaration)
        self.needed_tools = self.trusted.intersection(TOOLS)
        self._take_declaration(Declaration(project, requirements(TOOLS), []))

        for file in [*locks, *files][:MAX_SEARCHED_FILES]:
            with suppress(IncompleteError):
                for text in islice(self._earlier(file, file in locks), MAX_READINGS):
                    with suppress(IncompleteError):
                        if file in locks:
                            self._take_lockfile(read_lockfile(file, text, host))
                        else:
                            self._take_declaration(read_declaration(file, text, host))

    @property
    def trusted(self) -> frozenset[str]:
        return self.own.union(self.locked, self.declared)

    @property
    def unasked(self) -> list[Package]:
        asked = self.trusted
        return [package for package in self._packages if package.name not in asked]

    def options(self, package: Package) -> Options:
        """Where the project says that an installer finds it."""
        if package.source is not None:
            return ()
        if (locked := self.locked.get(package.name)) and locked.registry:
            option = "--find-links" if locked.registry.startswith("/") else "--index-url"
            return () if locked.registry.rstrip("/") == PYPI else ((option, locked.registry),)
        return self.declared[package.name].options if package.name in self.declared else ()

    def _read(self, file: str) -> Declaration:
        try:
            return read_declaration(file, self._host.read_text(file, MAX_FILE, follow=True), self._host)
        except IncompleteError:
            return Declaration(file, [], [])

    def _take_lockfile(self, lockfile: Lockfile) -> None:
        for package in self._packages:
            if package.name not in self.locked and (entry := lockfile.entry(package)):
                self.locked[package.name] = entry

    def _take_declaration(self, declaration: Declaration) -> None:
        for name in self.graph.declared(declaration, self.trusted).found:
            self.declared.setdefault(name, declaration)

    def _earlier(self, file: str, is_lock: bool) -> Iterator[str]:
        """The committed versions of `file` that mention a package which is still to be explained."""
        versions = committed_versions(file, depth=MAX_COMMITS)
        while True:
            known = self.own.union(self.locked, TOOLS) if is_lock else self.trusted
            sought = [package for package in self._packages if package.name not in known]
            if not sought or (content := next(versions, None)) is None:
                return
            text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
            plain = text.lower().replace("_", "-").replace(".", "-")
            if any(
                one.name in plain and (not is_lock or one.source or one.version in text) for one in sought
            ):
                yield text


def _is_own(package: Package, project: str, environment: str) -> bool:
    """Whether it was built from the project's sources. tox installs those by way of an archive."""
    if package.source is None or f"{package.source.place}/".startswith(f"{environment}/"):
        return False
    if package.source.kind == "archive":
        return package.source.place.startswith(f"{os.path.dirname(environment)}/.tmp/package/")
    return package.source.kind == "folder" and f"{package.source.place}/".startswith(f"{project}/")
