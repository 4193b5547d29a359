"""What uv puts in the versioned folders of its cache, as far as its names and records tell."""

import os
import re
from urllib.parse import unquote

from cleanfw import Host
from cleanfw_adapters.python.venv.packages import canonical
from cleanfw_adapters.python.venv.records import added_to_unpacked
from cleanfw_adapters.python.venv.scaffold import CONFIG

_BUCKET = re.compile(
    r"(archive|binaries|builds|built-wheels|environments|files|flat-index|git|interpreter|osv|python"
    r"|sdists|simple|wheels)-v\d+"
)
_TEMPORARY = re.compile(r"\.tmp[A-Za-z0-9]{6}")
# People choose a word or a number. About one of uv's random names in forty looks like one.
_CHOSEN = re.compile(r"\.tmp([A-Z]?[a-z]*|[A-Z]+)\d*")
_PLAIN = r"[\w-]+(\.(http|lock|msgpack))?"
_DIGEST = r"[0-9a-f]{16}"
_CLONE = rf"{_DIGEST}(\.lock)?"
_SOURCES = r"pypi|index|url|path|editable|git|\.git|\.gitignore"
_CHILDREN = {
    "archive": r"[\w-]{16,64}",
    "binaries": _PLAIN,
    "builds": _TEMPORARY.pattern,
    "built-wheels": _SOURCES,
    "environments": rf"(.+-)?{_DIGEST}(\.lock)?",
    "files": _PLAIN,
    "flat-index": rf"{_SOURCES}|html",
    "git": r"db|checkouts|locks",
    "interpreter": rf"{_DIGEST}(\.msgpack)?",
    "osv": _PLAIN,
    "python": r"([0-9a-f]+|none)-.+\.(tar\.\w+|tgz|zip)",
    "sdists": _SOURCES,
    "simple": _SOURCES,
    "wheels": _SOURCES,
}
_ONLY_RECORDS = ("flat-index", "interpreter", "sdists", "simple", "wheels")
_UNPACKED_SOURCE = re.compile(r"src|.*\.(tar\.\w+|tgz|zip)")
_RECORD_SUFFIXES = (".http", ".lock", ".msgpack", ".rev", ".rkyv")
_SOURCE_DEPTH = 3  # folders between a bucket and an unpacked source, at least: origin, package and revision
_MAX_GIT_NOTE = 1 << 16
# A project's environment has its interpreter in its name. The others serve `uvx` and scripts.
_PROJECT_ENVIRONMENT = re.compile(rf".+-[a-z]+\d+\.\d+[^-]*-{_DIGEST}")


def is_bucket(entry: os.DirEntry[str]) -> bool:
    return bool(_BUCKET.fullmatch(entry.name)) and entry.is_dir(follow_symlinks=False)


def is_temporary(entry: os.DirEntry[str]) -> bool:
    return bool(_TEMPORARY.fullmatch(entry.name)) and not _CHOSEN.fullmatch(entry.name)


def obstacle_in(bucket: str, host: Host, *, thorough: bool) -> str:
    """Why this bucket must not be erased; empty if nothing speaks against it."""
    kind = os.path.basename(bucket).rpartition("-")[0]
    for entry in host.entries(bucket):
        if is_temporary(entry):
            continue
        if kind == "environments" and _PROJECT_ENVIRONMENT.fullmatch(entry.name):
            return f"a project's environment lives in it: {entry.name}"
        foreign = ""
        if not re.fullmatch(_CHILDREN[kind], entry.name):
            foreign = entry.path
        elif kind == "archive":
            foreign = _foreign_in_archive(entry, host, thorough)
        elif kind == "environments" and entry.is_dir(follow_symlinks=False):
            foreign = _foreign_in_environments(entry.path, host)
        elif kind == "git":
            clones = host.entries(entry.path)
            if entry.name == "db" and (
                lost := next(filter(None, (_lost_upstream(one.path, host) for one in clones)), "")
            ):
                return f"it may hold the last copy of the repository {lost}, which is gone"
            foreign = next((one.path for one in clones if not re.fullmatch(_CLONE, one.name)), "")
        elif kind in _ONLY_RECORDS and entry.is_dir(follow_symlinks=False):
            foreign = _foreign_among_records(entry.path, host)
        if foreign:
            name = os.path.relpath(foreign, os.path.dirname(bucket))
            return f"uv cache clean would also erase {name}, which uv did not put there"
    return ""


def _foreign_in_archive(archive: os.DirEntry[str], host: Host, thorough: bool) -> str:
    if not archive.is_dir(follow_symlinks=False):
        return archive.path
    if host.is_file(f"{archive.path}/{CONFIG}"):
        return ""  # an environment that uv caches for `uvx`; its files are checked before removal
    return added_to_unpacked(archive.path, host, thorough=thorough)


def _foreign_in_environments(folder: str, host: Host) -> str:
    """`folder` is a cached environment, whose files are checked before removal, or holds links to some."""
    entries = [] if host.is_file(f"{folder}/{CONFIG}") else host.entries(folder)
    return next(
        (one.path for one in entries if not (re.fullmatch(_CLONE, one.name) or is_temporary(one))), ""
    )


def _lost_upstream(clone: str, host: Host) -> str:
    """The repository on this machine that `clone` was fetched from, if it is gone."""
    # A failed fetch empties FETCH_HEAD, but leaves the reflogs.
    logs = [entry.path for entry in host.walk(f"{clone}/.git/logs")]
    for note in (f"{clone}/.git/FETCH_HEAD", *logs):
        for url in re.findall(rb"\sfile://[^/\s]*(/\S*)", host.head(note, _MAX_GIT_NOTE))[:1]:
            path = unquote(os.fsdecode(url))
            if not (os.path.exists(path) or os.path.exists(f"{path}.git")):  # Git drops that suffix
                return path
    return ""


def _foreign_among_records(folder: str, host: Host) -> str:
    def enter(entry: os.DirEntry[str]) -> bool:
        is_deep = entry.path.count("/", len(folder)) >= _SOURCE_DEPTH
        return not (is_temporary(entry) or (is_deep and _UNPACKED_SOURCE.fullmatch(entry.name)))

    for entry in host.walk(folder, enter):
        if entry.is_file(follow_symlinks=False) and not (
            entry.name.endswith(_RECORD_SUFFIXES) or is_temporary(entry) or _is_built_wheel(entry, host)
        ):
            return entry.path
    return ""


def _is_built_wheel(entry: os.DirEntry[str], host: Host) -> bool:
    """A wheel that uv built lies beside its unpacked copy, or beside metadata that names it."""
    if not entry.name.endswith(".whl"):
        return False
    name = canonical(entry.name.partition("-")[0])
    metadata = host.head(f"{os.path.dirname(entry.path)}/metadata.msgpack", 256)
    return host.stat(entry.path.removesuffix(".whl")) is not None or os.fsencode(name) in metadata
