"""The lockfiles of uv, Poetry, PDM and Pipenv, and `pylock.toml`, read into one form."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cleanfw import Host, IncompleteError
from cleanfw.kit import parse, read_settings
from cleanfw_adapters.python.venv.declarations import (
    listed_group,
    poetry_requirements,
    requirements,
    source_place,
)
from cleanfw_adapters.python.venv.packages import Package, place_of, same_version

MANAGERS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"}
PYPI = "https://pypi.org/simple"
# Download lists are nine tenths of a lockfile and of the time to parse it. Few of their lines matter here.
_DOWNLOADS = re.compile(
    r'\n(?:    \{ url = "http|sdist = \{ url = "http|    \{(?:file|url) = ")(?!.*-linux_).*\},?(?=\n)'
)

Table = dict[str, Any]
Choice = tuple[str, str]
"""An optional part of a project: `extra` or `group`, and its name."""


class Locked(NamedTuple):
    name: str
    version: str
    registry: str = ""
    """An address, or a folder of archives. Empty if it has a `place` of its own, or none is noted."""
    place: str = ""
    commit: str = ""
    archives: tuple[tuple[str, str], ...] = ()
    """Its archives on this machine: a real path, and the SHA-256 if that is locked."""
    downloads: str = ""
    """Text that names those of its wheels which have a tag like that of a local build."""

    def names(self, package: Package) -> bool:
        source = package.source
        if package.name != self.name or (source is None) != (self.place == ""):
            return False
        if source is None:
            fits = self.registry.startswith("/") or not package.is_from_local_file
            return fits and same_version(self.version, package.version)
        if source.kind == "vcs":
            return source.commit == self.commit
        # What is built from a folder often takes its version from Git, and moves without the lockfile.
        fits = source.kind == "folder" or not self.version or same_version(self.version, package.version)
        return fits and source.place == self.place


class Lockfile(NamedTuple):
    file: str
    packages: list[Locked]
    base: list[Requirement]
    """What its manager always installs."""
    choices: dict[Choice, list[Requirement]]
    is_usable: bool = True
    """Its manager would install from it as the project stands."""

    @property
    def manager(self) -> str:
        return MANAGERS.get(os.path.basename(self.file), "")

    def entry(self, package: Package) -> Locked | None:
        return next((one for one in self.packages if one.name == package.name and one.names(package)), None)


def read_lockfile(file: str, text: str, host: Host) -> Lockfile:
    name = os.path.basename(file)
    if name != "Pipfile.lock" and 'type = "file"' not in text:
        text = _DOWNLOADS.sub("", text)
    table = parse(text, "json" if name == "Pipfile.lock" else "toml", name)
    read, where, formats = _READERS.get(name, _READERS["pylock.toml"])
    try:
        version: Any = table
        for key in where:
            version = version[key]
        if str(version).partition(".")[0] not in formats:
            raise IncompleteError(f"{name} has a format that this cleanfw does not know")
        return read(file, table, host)
    except (ValueError, TypeError, KeyError, AttributeError, IndexError):
        raise IncompleteError(f"{name} is malformed; repair it, or lock the project again") from None


def _locked(
    name: str, entry: Table, files: list[Table], *, index: str = "", place: str = "", commit: str = ""
) -> Locked:
    """`files` are its archives, in any of the spellings that the formats have."""
    archives = []
    for file in files:
        digest = str(file.get("hashes", {}).get("sha256") or file.get("hash", "").partition("sha256:")[2])
        path = place or (index.startswith("/") and place_of(file.get("path") or file["url"], index))
        if path and path.startswith("/"):
            archives.append((path, digest))
    version = str(entry.get("version", "")).lstrip("=")
    return Locked(canonicalize_name(name), version, index, place, commit, (*archives,), str(files))


def _wanted(name: str, extras: list[str], version: str | None, marker: str | None) -> list[Requirement]:
    return requirements(
        [f"{name}[{','.join(extras)}]{f'=={version}' if version else ''}{f'; {marker}' if marker else ''}"]
    )


def _from_uv(file: str, table: Table, _: Host) -> Lockfile:
    project, packages = os.path.dirname(file), []
    root: Table = {}
    for entry in table.get("package", ()):
        ((kind, where),) = ((key, value) for key, value in entry["source"].items() if key != "subdirectory")
        files = [*entry.get("wheels", ()), *filter(None, [entry.get("sdist")])]
        place = place_of(where.partition("?")[0] if kind == "git" else where, project)
        if kind == "registry":
            packages.append(_locked(entry["name"], entry, files, index=place))
        elif kind != "virtual":
            packages.append(_locked(entry["name"], entry, files, place=place, commit=where.partition("#")[2]))
        root = entry if place == project and kind != "registry" else root

    def wanted(edges: list[Table]) -> list[Requirement]:
        found = (
            _wanted(one["name"], one.get("extra", []), one.get("version"), one.get("marker")) for one in edges
        )
        return [one for some in found for one in some]

    choices = {
        (kind, name): wanted(edges)
        for kind, key in (("extra", "optional-dependencies"), ("group", "dev-dependencies"))
        for name, edges in root.get(key, {}).items()
    }
    return Lockfile(file, packages, wanted(root.get("dependencies", [])), choices, is_usable=bool(root))


def _from_poetry(file: str, table: Table, host: Host) -> Lockfile:
    project, packages = os.path.dirname(file), []
    for entry in table.get("package", ()):
        source, files = entry.get("source", {}), entry.get("files", [])
        place = place_of(source.get("url", PYPI), project)
        if source.get("type", "legacy") == "legacy":
            packages.append(_locked(entry["name"], entry, files, index=place))
        else:
            commit = source.get("resolved_reference", "")
            packages.append(_locked(entry["name"], entry, files, place=place, commit=commit))
    manifest = read_settings(f"{project}/pyproject.toml", "toml", host)
    standard, own = manifest.get("project", {}), manifest.get("tool", {}).get("poetry", {})
    optional = {name for names in own.get("extras", {}).values() for name in names}
    base = poetry_requirements(
        {key: one for key, one in own.get("dependencies", {}).items() if key not in optional}
    )
    extras = own.get("extras", {}) | standard.get("optional-dependencies", {})
    choices = {("extra", name): requirements(texts) for name, texts in extras.items()}
    for name in (groups := manifest.get("dependency-groups", {})):
        choices["group", name] = requirements(listed_group(groups, name))
    tables = [(name, group.get("dependencies", {})) for name, group in own.get("group", {}).items()]
    for name, group in [*tables, ("dev", own.get("dev-dependencies", {}))]:
        choices.setdefault(("group", name), []).extend(poetry_requirements(group))
    is_fresh = table["metadata"].get("content-hash") in _poetry_hashes(manifest)
    return Lockfile(file, packages, base + requirements(standard.get("dependencies", [])), choices, is_fresh)


def _poetry_hashes(manifest: Table) -> list[str]:
    """Poetry refuses a lockfile without this hash of the manifest. Before 2.3 groups were left out."""
    standard, own = manifest.get("project", {}), manifest.get("tool", {}).get("poetry", {})
    keys = ("requires-python", "dependencies", "optional-dependencies")
    legacy = ("dependencies", "source", "extras", "dev-dependencies")
    hashes = []
    for groups in (manifest.get("dependency-groups"), None):
        parts = {
            "project": {key: standard[key] for key in keys if key in standard},
            "dependency-groups": groups,
        }
        content: Table = {key: part for key, part in parts.items() if part}
        tool = {key: own[key] for key in (*legacy, "group") if key in own}
        content = content | {"tool": {"poetry": tool}} if content else dict.fromkeys(legacy) | tool
        hashes.append(hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest())
    return hashes


def _from_pdm(file: str, table: Table, host: Host) -> Lockfile:
    project, packages = os.path.dirname(file), []
    extras = (
        read_settings(f"{project}/pyproject.toml", "toml", host)
        .get("project", {})
        .get("optional-dependencies", {})
    )
    choices: dict[Choice, list[Requirement]] = {}
    for entry in table.get("package", ()):
        where = entry.get("git") or entry.get("path") or entry.get("url")
        place = source_place(where.replace("/${PROJECT_ROOT}", project), project) if where else ""
        packages.append(
            _locked(
                entry["name"], entry, entry.get("files", []), place=place, commit=entry.get("revision", "")
            )
        )
        for name in entry.get("groups", ()):
            kind = "extra" if name in map(canonicalize_name, extras) else "group"
            choices.setdefault((kind, name), []).extend(_wanted(entry["name"], [], None, entry.get("marker")))
    base = choices.pop(("group", "default"), [])
    return Lockfile(file, packages, base, choices, is_usable=bool(base or choices))


def _from_pipenv(file: str, table: Table, _: Host) -> Lockfile:
    project, packages = os.path.dirname(file), []
    indexes = {
        source["name"]: place_of(source["url"], project) for source in table["_meta"].get("sources", ())
    }
    choices: dict[Choice, list[Requirement]] = {}
    for category in sorted(table.keys() - {"_meta"}):
        for name, entry in table[category].items():
            where = entry.get("git") or entry.get("path") or entry.get("file")
            if where:
                packages.append(
                    _locked(name, entry, [], place=source_place(where, project), commit=entry.get("ref", ""))
                )
            else:
                packages.append(
                    _locked(
                        name,
                        entry,
                        [],
                        index=indexes.get(entry.get("index"), next(iter(indexes.values()), "")),
                    )
                )
            choices.setdefault(("group", category), []).extend(_wanted(name, [], None, entry.get("markers")))
    return Lockfile(file, packages, choices.pop(("group", "default"), []), choices)


def _from_pylock(file: str, table: Table, _: Host) -> Lockfile:
    project, packages = os.path.dirname(file), []
    for entry in table.get("packages", ()):
        source = entry.get("vcs") or entry.get("directory") or entry.get("archive")
        if source:
            place = place_of(source.get("path") or source["url"], project)
            files = [source] if "archive" in entry else []
            packages.append(
                _locked(entry["name"], entry, files, place=place, commit=source.get("commit-id", ""))
            )
        else:
            files = [*entry.get("wheels", ()), *filter(None, [entry.get("sdist")])]
            places = [place_of(one.get("path") or one["url"], project) for one in files]
            folder = next((os.path.dirname(place) for place in places if place.startswith("/")), "")
            files = [one | {"path": place} for one, place in zip(files, places, strict=True)]
            index = folder or (place_of(entry["index"], project) if "index" in entry else "")
            packages.append(_locked(entry["name"], entry, files, index=index))
    return Lockfile(file, packages, [], {}, is_usable=False)


_READERS: dict[str, tuple[Callable[[str, Table, Host], Lockfile], tuple[str, ...], tuple[str, ...]]] = {
    "uv.lock": (_from_uv, ("version",), ("1",)),
    "poetry.lock": (_from_poetry, ("metadata", "lock-version"), ("1", "2")),
    "pdm.lock": (_from_pdm, ("metadata", "lock_version"), ("4",)),
    "Pipfile.lock": (_from_pipenv, ("_meta", "pipfile-spec"), ("6",)),
    "pylock.toml": (_from_pylock, ("lock-version",), ("1",)),
}
"""Each format's reader, the keys of its version, and the major versions that are known."""
