"""`uv.lock` and `poetry.lock`, and whether they name what is installed."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from cleanfw import Host, IncompleteError
from cleanfw_adapters.python.venv.packages import Package, canonical
from cleanfw_adapters.python.venv.records import has_digest
from cleanfw_adapters.python.venv.wording import naming

_MAX_LOCKFILE = 16 << 20
_SCAN_BYTES = 64 << 20
# Download lists are nine tenths of a lockfile and of the time to parse it. Only local archives matter here.
_DOWNLOADS = re.compile(r'\n(?:    \{ url = "http|sdist = \{ url = "http).*\},?(?=\n)')
_POETRY_FILES = re.compile(r'\n    \{file = ".*\},?(?=\n)')
_FORMATS = {"uv": ("1",), "poetry": ("1", "2")}


class Locked(NamedTuple):
    name: str
    version: str
    kind: Literal["index", "url", "path", "git"]
    place: str = ""
    """A URL, or a real path if the source is on this machine."""
    commit: str = ""
    archives: tuple[tuple[str, str], ...] = ()
    """Its archives on this machine: a real path, and `algorithm:digest` if that is locked."""


def read_lockfile(path: str, manager: str, host: Host) -> list[Locked]:
    project, name = os.path.split(path)
    text = _DOWNLOADS.sub("", host.read_text(path, _MAX_LOCKFILE))
    if 'type = "file"' not in text:
        text = _POETRY_FILES.sub("", text)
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
    files = [*entry.get("wheels", ()), *filter(None, [entry.get("sdist")])]
    if "registry" in source:
        index = _place(source["registry"], project)
        listed = files if index[:1] == "/" else []
        archives = [
            (_place(one.get("path") or one["url"], index), str(one.get("hash", ""))) for one in listed
        ]
        yield Locked(
            name, version, "index", index, archives=tuple(one for one in archives if one[0][:1] == "/")
        )
    elif "path" in source:
        yield _archive(name, version, _place(source["path"], project), files)
    elif "git" in source:
        url, _, commit = source["git"].partition("#")
        yield Locked(name, version, "git", _place(url.partition("?")[0], project), commit)
    elif "url" in source:
        yield Locked(name, version, "url", _place(source["url"], project))
    for key in ("editable", "directory"):
        if key in source:
            yield Locked(name, version, "path", _place(source[key], project))


def _from_poetry(entry: dict[str, Any], project: str) -> Iterator[Locked]:
    name, version, source = canonical(entry["name"]), str(entry["version"]), entry.get("source", {})
    kind, place = source.get("type", "legacy"), _place(source.get("url", "https://pypi.org"), project)
    if kind == "legacy":
        yield Locked(name, version, "index", place)
    elif kind == "git":
        yield Locked(name, version, "git", place, str(source["resolved_reference"]))
    elif kind == "file":
        yield _archive(name, version, place, entry.get("files", []))
    elif kind in ("url", "directory"):
        yield Locked(name, version, "url" if kind == "url" else "path", place)


def _archive(name: str, version: str, path: str, files: list[dict[str, Any]]) -> Locked:
    digest = str(files[0].get("hash", "")) if files else ""
    return Locked(name, version, "path", path, archives=((path, digest),))


def _place(written: str, project: str) -> str:
    if written.startswith("file://"):
        written = unquote(written.removeprefix("file://"))
    elif "://" in written or re.match(r"[\w.-]+@[\w.-]+:", written):
        return written.partition("#")[0]
    return "" if "\0" in written else os.path.realpath(os.path.join(project, written))


def disagreement(
    packages: Iterable[Package], lock: Iterable[Locked], manager: str, environment: str, host: Host
) -> str:
    """Why the lockfile would not bring these packages back. It may name more than is installed."""
    project = os.path.dirname(environment)
    by_name: dict[str, list[Locked]] = {}
    for locked in lock:
        by_name.setdefault(locked.name, []).append(locked)
    absent, other_version, other_source, other_installer, gone, replaced = [], [], [], [], [], []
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
        elif _is_gone(matches[0]):
            gone.append(package.name)
        elif _was_replaced(matches[0], package, host, thorough=host.removing(environment)):
            replaced.append(package.name)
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
        or naming(replaced, "package", "came from a local archive that has changed")
    )


def _is_gone(locked: Locked) -> bool:
    if locked.place[:1] != "/":
        return False
    return not (os.path.exists(locked.place) and all(os.path.isfile(path) for path, _ in locked.archives))


def _was_replaced(locked: Locked, package: Package, host: Host, *, thorough: bool) -> bool:
    for path, digest in locked.archives:
        status = os.stat(path)
        if not digest:
            if status.st_mtime_ns > package.record.st_mtime_ns:
                return True
        elif (thorough or status.st_size <= _SCAN_BYTES) and not has_digest(
            path, digest.replace(":", "="), host
        ):
            return True
    return False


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
