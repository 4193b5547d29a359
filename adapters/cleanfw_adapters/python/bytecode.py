"""Python bytecode in `__pycache__`, where its header is valid and its source lies beside the folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw import (
    Adapter,
    Candidate,
    Category,
    Claim,
    Disposable,
    Fact,
    Host,
    IncompleteError,
    Proof,
    Unproven,
)

_NAME = re.compile(
    r"(.+?)\.(?:cpython-\d+t?|pypy\d+|pypy-\d+|graalpy[\d-]+)(?:\.opt-\d+|-pytest-[\w.+]+|-PYTEST)?\.pyc"
)
_HEADER = 16
_TIMESTAMP, _UNCHECKED_HASH, _CHECKED_HASH = 0, 1, 3
_MAX_SOURCE = 32 << 20
_INSTALLED = ("/site-packages/", "/dist-packages/", "/__pypackages__/")


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Python bytecode whose source is there",
        markers=("__pycache__",),
        nested=False,
        proofs=(Proof.CACHE_FORMAT,),
    )


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    folder = str(root)
    try:
        folders = host.folders(folder)
    except IncompleteError:
        return  # the walk reports what it cannot read
    files = [f"{folder}/{name}" for name in folders[folder].files] if folders else []
    entries = files + [path for path in folders if os.path.dirname(path) == folder]
    if not entries:
        return
    if host.is_installed_software(folder) or any(part in folder for part in _INSTALLED):
        # There are thousands of these and none is recommended, so their files are not read.
        detail = "bytecode that belongs to installed software"
        yield Claim(folder, detail, category=Category.CACHE, identity="__pycache__")
        yield Unproven(folder, detail)
        return
    sources = os.path.dirname(folder)
    obstacles = {path: _obstacle(path, sources, host) for path in entries}
    if not any(obstacles.values()):
        yield from _proven(folder)
        return
    for path, obstacle in obstacles.items():
        yield from [Candidate(path, obstacle)] if obstacle else _proven(path)


def _proven(path: str) -> Iterator[Fact]:
    restore = "on the next import"
    yield Claim(
        path, "Python bytecode", category=Category.CACHE, identity=os.path.basename(path), restore=restore
    )
    yield Disposable(path, "bytecode with its source", proof=Proof.CACHE_FORMAT)


def _obstacle(path: str, sources: str, host: Host) -> str:
    """Why this entry is not redundant; empty if it is."""
    match = _NAME.fullmatch(os.path.basename(path))
    header = host.head(path, _HEADER) if match else b""
    if match is None or len(header) < _HEADER or header[2:4] != b"\r\n":
        return "lies among bytecode, but is not bytecode"
    source = f"{sources}/{match[1]}.py"
    if not (os.access(source, os.R_OK) and os.path.isfile(source)):
        return "bytecode whose source is gone; it may be the last trace of that code"
    magic = int.from_bytes(header[:2], "little")
    flags = (
        int.from_bytes(header[4:8], "little") if magic >= 3392 or magic < 3000 else _TIMESTAMP
    )  # before 3.7
    if flags == _UNCHECKED_HASH:
        return (
            ""
            if _hash_matches(header, source, host)
            else "unchecked bytecode that runs instead of its edited source"
        )
    return "" if flags in (_TIMESTAMP, _CHECKED_HASH) else "bytecode with an unknown header"


def _hash_matches(header: bytes, source: str, host: Host) -> bool:
    # The public function keys the hash with this interpreter's magic, which is wrong for any other version.
    from _imp import source_hash

    try:
        text = host.read(source, _MAX_SOURCE, follow=True)
    except IncompleteError:
        return False
    return source_hash(int.from_bytes(header[:4], "little"), text) == header[8:]
