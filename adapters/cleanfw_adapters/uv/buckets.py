"""What uv puts in the versioned folders of its cache, as far as its names and records tell."""

import os
import re

from cleanfw import Host
from cleanfw_adapters.venv.records import added_to_unpacked

_BUCKET = re.compile(
    r"(archive|binaries|builds|built-wheels|environments|files|flat-index|git|interpreter|osv|python"
    r"|sdists|simple|wheels)-v\d+"
)
_TEMPORARY = re.compile(r"\.tmp[A-Za-z0-9]{6}")
_DIGEST = r"[0-9a-f]{16}"
_CLONE = rf"{_DIGEST}(\.lock)?"
_SOURCES = r"pypi|index|url|path|editable|git|\.git|\.gitignore"
_CHILDREN = {
    "archive": r"[\w-]{16,64}",
    "builds": _TEMPORARY.pattern,
    "built-wheels": _SOURCES,
    "environments": rf"(.+-)?{_DIGEST}(\.lock)?",
    "flat-index": rf"{_SOURCES}|html",
    "git": r"db|checkouts|locks",
    "interpreter": rf"{_DIGEST}(\.msgpack)?",
    "sdists": _SOURCES,
    "simple": _SOURCES,
    "wheels": _SOURCES,
}
_ONLY_RECORDS = ("flat-index", "interpreter", "sdists", "simple", "wheels")
_UNPACKED_SOURCE = re.compile(r"src|.*\.(tar\.\w+|tgz|zip)")
_RECORD_SUFFIXES = (".http", ".lock", ".msgpack", ".rev", ".rkyv", ".whl")
# A project's environment has its interpreter in its name. The others serve `uvx` and scripts.
_PROJECT_ENVIRONMENT = re.compile(rf".+-[a-z]+\d+\.\d+[^-]*-{_DIGEST}")


def is_bucket(entry: os.DirEntry[str]) -> bool:
    return bool(_BUCKET.fullmatch(entry.name)) and entry.is_dir(follow_symlinks=False)


def is_temporary(entry: os.DirEntry[str]) -> bool:
    return bool(_TEMPORARY.fullmatch(entry.name))


def obstacle_in(bucket: str, host: Host, *, thorough: bool) -> str:
    """Why this bucket must not be erased; empty if nothing speaks against it."""
    kind = os.path.basename(bucket).rpartition("-")[0]
    for entry in host.entries(bucket):
        if is_temporary(entry) or kind not in _CHILDREN:
            continue
        if kind == "environments" and _PROJECT_ENVIRONMENT.fullmatch(entry.name):
            return f"a project's environment lives in it: {entry.name}"
        foreign = ""
        if not re.fullmatch(_CHILDREN[kind], entry.name):
            foreign = entry.path
        elif kind == "archive":
            foreign = _foreign_in_archive(entry, host, thorough)
        elif kind == "git":
            clones = host.entries(entry.path)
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
    if host.is_file(f"{archive.path}/pyvenv.cfg"):
        return ""  # uv documents the environments that it caches for `uvx` as disposable
    return added_to_unpacked(archive.path, host, thorough=thorough)


def _foreign_among_records(folder: str, host: Host) -> str:
    def enter(entry: os.DirEntry[str]) -> bool:
        return not (is_temporary(entry) or _UNPACKED_SOURCE.fullmatch(entry.name))

    for entry in host.walk(folder, enter):
        is_file = entry.is_file(follow_symlinks=False)
        if is_file and not entry.name.endswith(_RECORD_SUFFIXES) and not is_temporary(entry):
            return entry.path
    return ""
