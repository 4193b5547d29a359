"""Accounting for every file in an environment."""

import os
import re
from collections.abc import Collection, Iterator
from heapq import nlargest
from typing import NamedTuple

from cleanfw import Host
from cleanfw_adapters.python.venv.packages import Package
from cleanfw_adapters.python.venv.records import has_digest, is_compiled, read_record
from cleanfw_adapters.python.venv.scaffold import is_scaffold

# Cleaning uv's cache changes the ctime of every file that was linked to it. A scan therefore compares
# only the likeliest suspects, and leaves the rest to the comparison before removal.
_SCAN_FILES = 100
_SCAN_BYTES = 64 << 20

# Where installers list a file with no digest: their own notes, and the scripts of virtualenv's seeds.
_UNHASHED = re.compile(
    r"bin/(pip|wheel|easy_install)[\d.-]*|lib(64)?/[^/]+/site-packages/[^/]+"
    r"(\.virtualenv|\.dist-info/(RECORD(\.jws|\.p7s)?|INSTALLER|REQUESTED|direct_url\.json))"
)

Expected = tuple[str, str, Package]
"""A file's recorded digest and size, and the package that lists it."""


class Contents(NamedTuple):
    """Names are relative to the environment."""

    added: list[str]
    changed: list[str]
    missing: list[str]
    linked: list[str]
    scaffold: dict[str, os.stat_result]


class _Suspect(NamedTuple):
    """Sorts by how likely it is that the file was edited."""

    looks_edited: bool
    alone_and_touched: bool
    ctime: int
    path: str
    size: int


def account(
    environment: str, packages: list[Package], host: Host, *, seeds: Collection[str] = (), thorough: bool
) -> Contents:
    """`seeds` are the `.dist-info` folders of the packages that came with the environment."""
    expected, shared = _expected(environment, packages, host)
    found = Contents([], [], [], [], {})
    skip = len(environment) + 1
    suspects, digests = [], {}
    for entry in host.walk(environment):
        path = entry.path
        row = expected.pop(path, None)
        if entry.is_dir(follow_symlinks=False) or is_compiled(path):
            continue
        status = entry.stat(follow_symlinks=False)
        is_file = entry.is_file(follow_symlinks=False)
        if row is None:
            if not is_scaffold(path[skip:], status, is_link=not is_file):
                found.added.append(path[skip:])
            elif is_file:
                found.scaffold[path[skip:]] = status
            continue
        digest, size, package = row
        record = package.record
        is_touched = status.st_ctime_ns > record.st_ctime_ns
        is_newer = status.st_mtime_ns > record.st_mtime_ns
        looks_edited = is_newer or size != str(status.st_size)
        if not is_file:
            found.linked.append(path[skip:])
        elif not digest:
            if not _UNHASHED.fullmatch(path, skip):
                found.added.append(path[skip:])
            elif _is_late(status, record):
                found.changed.append(path[skip:])
        elif thorough or is_touched or looks_edited:
            is_alone = status.st_nlink == 1
            if package.info in seeds and is_alone and not (is_touched or is_newer):
                continue  # an interpreter may bundle a pip that was patched after its RECORD was made
            suspect = _Suspect(
                looks_edited, is_touched and is_alone, status.st_ctime_ns, path, status.st_size
            )
            suspects.append(suspect)
            digests[path] = digest
    for suspect in suspects if thorough else _likeliest(suspects):
        candidates = (digests[suspect.path], *shared.get(suspect.path, ()))
        if not any(has_digest(suspect.path, digest, host) for digest in candidates):
            found.changed.append(suspect.path[skip:])
    found.changed.extend(f"{one.info[skip:]}/RECORD" for one in packages if _was_rewritten(one, host))
    # Installers list bytecode that they never write, and virtualenv 20 lists it in the wrong folder.
    missing = (path for path in expected if not path.endswith((".pyc", "/__pycache__")))
    found.missing.extend(path[skip:] for path in missing)
    return found


def _expected(
    environment: str, packages: list[Package], host: Host
) -> tuple[dict[str, Expected], dict[str, list[str]]]:
    """What the packages recorded, and the other digests of each file that several of them install."""
    expected: dict[str, Expected] = {}
    shared: dict[str, list[str]] = {}
    for package in sorted(packages, key=lambda package: package.record.st_mtime_ns):
        site = os.path.dirname(package.info)
        for name, digest, size in read_record(f"{package.info}/RECORD", host):
            path = f"{site}/{name}"
            if "./" in name or "//" in path:
                path = _resolved(site, name, environment)
                if not path.startswith(f"{environment}/"):
                    continue
            if path in expected:
                shared.setdefault(path, []).append(expected[path][0])
            expected[path] = digest, size, package
    return expected, shared


def _resolved(site: str, name: str, environment: str) -> str:
    path = os.path.normpath(os.path.join(site, name))
    if path.startswith(f"{environment}/") or "\0" in path:
        return path
    # Poetry records absolute paths, which may lead through a link to the project.
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _is_late(status: os.stat_result, record: os.stat_result) -> bool:
    """For a file with no digest. virtualenv writes pip's scripts just after its RECORD."""
    return status.st_mtime > record.st_mtime + 2 or status.st_ctime > record.st_ctime + 2


def _was_rewritten(package: Package, host: Host) -> bool:
    """Whether RECORD, which cannot hold its own digest, is newer than the file written just before it."""
    before = host.stat(f"{package.info}/INSTALLER")
    pause = 1 if package.installer == "uv" else 10
    return before is not None and package.record.st_mtime > before.st_mtime + pause


def _likeliest(suspects: list[_Suspect]) -> Iterator[_Suspect]:
    budget = _SCAN_BYTES
    for suspect in nlargest(_SCAN_FILES, suspects):
        if suspect.size <= budget:
            budget -= suspect.size
            yield suspect
