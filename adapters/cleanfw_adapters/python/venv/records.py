"""The RECORD of a Python package: the files that it is made of, with their hashes and sizes."""

import base64
import csv
import hashlib
import os
import re

from cleanfw import Host, IncompleteError

_MAX_RECORD = 32 << 20
_CHUNK = 1 << 18
_NEVER_LISTED = ("RECORD.jws", "RECORD.p7s", ".virtualenv")
_ALGORITHMS = ("sha256", "sha384", "sha512")
# Bytecode, also half-written, and Numba's compiled functions.
_COMPILED = re.compile(r".*/__pycache__/[^/]+\.(py[co](\.\d+)?|nb[ic])", re.DOTALL)

Row = tuple[str, str, str]
"""A path, `algorithm=digest` and a size. The last two may be empty."""


def read_record(path: str, host: Host) -> list[Row]:
    rows = []
    try:
        for line in filter(None, host.read_text(path, _MAX_RECORD).split("\n")):
            name, digest, size = next(csv.reader([line])) if '"' in line else line.rsplit(",", 2)
            rows.append((name, digest, size))
    except (ValueError, csv.Error):
        raise IncompleteError(f"{path} is not a valid list of files") from None
    return rows


def is_compiled(path: str) -> bool:
    return "/__pycache__/" in path and (path.endswith(".pyc") or _COMPILED.fullmatch(path) is not None)


def has_digest(path: str, recorded: str, host: Host) -> bool:
    algorithm, _, wanted = recorded.partition("=")
    if algorithm not in _ALGORITHMS:
        return False
    digest = digest_of(path, algorithm, host)
    # Some build tools write hexadecimal or padded digests, against the specification.
    return wanted.rstrip("=") in (base64.urlsafe_b64encode(digest).decode().rstrip("="), digest.hex())


def digest_of(path: str, algorithm: str, host: Host) -> bytes:
    digest = hashlib.new(algorithm, usedforsecurity=False)
    with host.open(path) as stream:
        while chunk := stream.read(_CHUNK):
            digest.update(chunk)
    return digest.digest()


def added_to_unpacked(folder: str, host: Host, *, thorough: bool) -> str:
    """A file that was put into an unpacked wheel afterwards; empty if there is none.

    Unless `thorough`, files are looked at only if a folder at its top was written to after its RECORD.
    """
    top = host.entries(folder)
    record = _record_among(top)
    if not host.is_file(record):
        return top[0].path if top else ""
    if not thorough:
        folders = [folder, *(entry.path for entry in top if entry.is_dir(follow_symlinks=False))]
        if max(_written(path, host) for path in folders) <= _written(record, host):
            return ""
    listed = {record, *(f"{folder}/{name}" for name, _, _ in read_record(record, host))}
    unlisted = [
        entry.path
        for entry in host.walk(folder)
        if not (entry.path in listed or entry.is_dir(follow_symlinks=False) or is_compiled(entry.path))
        and not entry.name.endswith(_NEVER_LISTED)
    ]
    if not unlisted:
        return ""
    # Published wheels do hold files that their RECORD forgets. Those were written along with the rest.
    times = [time for path in listed if (time := _written(path, host))]
    start, end = min(times, default=0.0) - 1, max(times, default=0.0)
    return next((path for path in unlisted if not start <= _written(path, host) <= end), "")


def edited_in_unpacked(folder: str, host: Host) -> list[str]:
    """The files of an unpacked wheel that were written after its RECORD, and differ from it."""
    record = _record_among(host.entries(folder))
    if not host.is_file(record):
        return []
    unpacked = _written(record, host)
    rows = [(f"{folder}/{name}", digest) for name, digest, _ in read_record(record, host) if digest]
    return [
        path
        for path, digest in rows
        if _written(path, host) > unpacked and not has_digest(path, digest, host)
    ]


def _record_among(top: list[os.DirEntry[str]]) -> str:
    return next((f"{entry.path}/RECORD" for entry in top if entry.name.endswith(".dist-info")), "")


def _written(path: str, host: Host) -> float:
    status = host.stat(path)
    return status.st_mtime if status else 0.0
