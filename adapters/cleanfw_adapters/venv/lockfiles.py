"""`uv.lock` and `poetry.lock`, and whether they name what is installed."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from cleanfw import Host, IncompleteError
from cleanfw_adapters.venv.packages import Package, canonical
from cleanfw_adapters.venv.wording import naming

_MAX_LOCKFILE = 16 << 20
# Download lists are nine tenths of a lockfile and of the time to parse it. They are not needed here.
_DOWNLOADS = re.compile(r'\n(?:    \{ url = "|    \{file = "|sdist = \{ url = ").*\},?(?=\n)')
_FORMATS = {"uv": ("1",), "poetry": ("1", "2")}


class Locked(NamedTuple):
    name: str
    version: str
    kind: Literal["index", "url", "path", "git"]
    place: str = ""
    """A URL, or a real path if the source is on this machine."""
    commit: str = ""


def read_lockfile(path: str, manager: str, host: Host) -> list[Locked]:
    project, name = os.path.split(path)
    text = _DOWNLOADS.sub("", host.read_text(path, _MAX_LOCKFILE))
    try:
        lock = tomllib.loads(text)
        version = lock["version"] if manager == "uv" else lock["metadata"]["lock-version"]
        if str(version).partition(".")[0] not in _FORMATS[manager]:
            raise IncompleteError(f"{name} has a format that this cleanfw does not know")
        read = _from_uv if manager == "uv" else _from_poetry
        return [locked for entry in lock.get("package", ()) for locked in read(entry, project)]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise IncompleteError(f"{name} is malformed; repair it, or run: {manager} lock") from None


def _from_uv(entry: dict[str, Any], project: str) -> Iterator[Locked]:
    name, version, source = canonical(entry["name"]), str(entry.get("version", "")), entry["source"]
    if "registry" in source:
        yield Locked(name, version, "index", _place(source["registry"], project))
    elif "git" in source:
        url, _, commit = source["git"].partition("#")
        yield Locked(name, version, "git", _place(url.partition("?")[0], project), commit)
    elif "url" in source:
        yield Locked(name, version, "url", _place(source["url"], project))
    for key in ("editable", "directory", "path"):
        if key in source:
            yield Locked(name, version, "path", _place(source[key], project))


def _from_poetry(entry: dict[str, Any], project: str) -> Iterator[Locked]:
    name, version, source = canonical(entry["name"]), str(entry["version"]), entry.get("source", {})
    kind, place = source.get("type", "legacy"), _place(source.get("url", "https://pypi.org"), project)
    if kind == "legacy":
        yield Locked(name, version, "index", place)
    elif kind == "git":
        yield Locked(name, version, "git", place, str(source["resolved_reference"]))
    elif kind in ("url", "file", "directory"):
        yield Locked(name, version, "url" if kind == "url" else "path", place)


def _place(written: str, project: str) -> str:
    if written.startswith("file://"):
        written = unquote(written.removeprefix("file://"))
    elif "://" in written or re.match(r"[\w.-]+@[\w.-]+:", written):
        return written.partition("#")[0]
    return "" if "\0" in written else os.path.realpath(os.path.join(project, written))


def disagreement(packages: Iterable[Package], lock: Iterable[Locked], manager: str, project: str) -> str:
    """Why the lockfile would not bring these packages back. It may name more than is installed."""
    by_name: dict[str, list[Locked]] = {}
    for locked in lock:
        by_name.setdefault(locked.name, []).append(locked)
    absent, other_version, other_source, other_installer, gone = [], [], [], [], []
    for package in packages:
        place = _place(str(package.origin.get("url")), project) if package.origin is not None else ""
        if manager == "poetry" and place == project:
            continue  # poetry.lock leaves out the project itself
        entries = by_name.get(package.name, [])
        sources = [locked for locked in entries if _is_source_of(locked, package, place)]
        matches = [locked for locked in sources if _is_version_of(locked, package)]
        if not entries:
            absent.append(package.name)
        elif not sources:
            other_source.append(package.name)
        elif not matches:
            other_version.append(f"{package.name} {package.version}")
        elif package.origin is None and package.installer != manager:
            other_installer.append(package.name)
        elif matches[0].place[:1] == "/" and not os.path.exists(matches[0].place):
            gone.append(package.name)
    file = f"{manager}.lock"
    return (
        naming(absent, "package", f"is not in {file}", f"are not in {file}")
        or naming(other_source, "package", f"came from a source that {file} does not name")
        or naming(
            other_version, "package", f"has another version in {file}", f"have other versions in {file}"
        )
        or naming(
            other_installer, "package", f"was not installed by {manager}", f"were not installed by {manager}"
        )
        or naming(gone, "package", "came from a local source that is gone")
    )


def _is_source_of(locked: Locked, package: Package, place: str) -> bool:
    if package.origin is None:
        return locked.kind == "index" and (locked.place[:1] == "/" or not package.from_local_file)
    if locked.kind == "git":
        checkout = package.origin.get("vcs_info")
        return isinstance(checkout, dict) and checkout.get("commit_id") == locked.commit
    return locked.kind != "index" and locked.place == place and "vcs_info" not in package.origin


def _is_version_of(locked: Locked, package: Package) -> bool:
    # What is built from a source tree often takes its version from Git, and moves without the lockfile.
    is_tree = locked.kind == "git" or (package.origin is not None and "dir_info" in package.origin)
    return is_tree or _version_key(locked.version) == _version_key(package.version)


def _version_key(version: str) -> list[str]:
    return [part.lstrip("0") for part in re.findall(r"\d+|[a-z]+", version.lower())]
