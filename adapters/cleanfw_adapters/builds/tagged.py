"""The caches of pytest, mypy and ruff, and tags of unknown producers."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cleanfw import (
    Adapter,
    Candidate,
    Category,
    Claim,
    Confidence,
    Content,
    Fact,
    Gap,
    Host,
    IncompleteError,
    Proof,
    Provenance,
    Unproven,
)
from cleanfw.kit import TAG, divide, part_of, read_tag


class Layout(NamedTuple):
    tool: str
    child: str
    """The names of the tool's own subdirectories."""
    file: str
    """The paths of the files below one of those."""


_PYTEST = Layout(
    "pytest",
    r"v",
    r"cache/(nodeids|lastfailed|stepwise)|[\w-]+/mtimes|random(ly|_order)?_seed",
)
_MYPY = Layout(
    "mypy",
    r"\d+\.\d+",
    r"(.*\.(data|meta|meta_ex|deps)\.(json|ff)|@\w+\.json|cache(\.\d+)?\.db(-wal|-shm|-journal)?)",
)
_MYPY_MARKS = {".data.json": b'"MypyFile"', ".meta.json": b'"interface_hash"', ".db": b"SQLite format 3"}
_MYPY_TWINS = {"data": "meta", "meta": "data"}
# A 64-bit hash, in decimal or, in early versions, in hexadecimal.
_RUFF = Layout("ruff", r"\d+\.\d+\.\d+\S*|content", r"\d{15,20}|(?!\d+$)[0-9a-f]{14,16}|\.tmp\w{6}")
_HAS_AN_ADAPTER = re.compile(rb"created by (cargo|meson|tox)").search


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="pytest, mypy and ruff caches; other tagged folders for review",
        markers=(TAG,),
        proofs=(Proof.PRODUCER_METADATA,),
    )


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    text, folder = read_tag(root, host), root.parent
    if not text or _HAS_AN_ADAPTER(text) or folder == host.home:
        return
    layout = _layout(text, host.head(folder / ".gitignore", 256))
    if layout is None:
        detail = "is tagged as a cache, but by an unknown producer"
        how = Provenance.DOCUMENTED_FORMAT
        yield Candidate(folder, detail, provenance=how, confidence=Confidence.OBSERVED)
        return
    tool = layout.tool
    whole = Claim(
        folder, f"{tool}'s tag", category=Category.CACHE, identity=tool, restore=f"{tool} rewrites it"
    )
    children: dict[str, Claim | Candidate] = {}
    try:
        for entry in host.entries(folder):
            if _came_with_tag(entry.name, entry.path, layout, host):
                continue
            if not (re.fullmatch(layout.child, entry.name) and entry.is_dir(follow_symlinks=False)):
                children[entry.name] = Candidate(entry.path, f"lies in {tool}'s cache, but is not {tool}'s")
            elif stray := _stray(entry.path, layout, host):
                detail = f"holds {stray}, which is not {tool}'s"
                children[entry.name] = part_of(whole, entry.path)
                yield from (Unproven(path, detail, content=Content.CHANGED) for path in (entry.path, folder))
            else:
                children[entry.name] = part_of(whole, entry.path)
    except IncompleteError as error:
        yield from (whole, Gap(folder, str(error)))
        return
    yield from divide(whole, f"{tool}'s tagged cache", children)


def _layout(tag: bytes, gitignore: bytes) -> Layout | None:
    if b"created by pytest" in tag:
        return _PYTEST
    if b"created by mypy" in tag:
        return _MYPY
    return _RUFF if b"created by ruff" in gitignore else None


def _came_with_tag(name: str, path: str, layout: Layout, host: Host) -> bool:
    """The tag, and the `.gitignore` and README that the tool wrote beside it."""
    if name == ".gitignore":
        rules = [line for line in host.head(path, 1024).splitlines() if line and not line.startswith(b"#")]
        return rules == [b"*"]
    if name == "README.md" and layout is _PYTEST:
        text = host.head(path, 1024)
        return text.startswith(b"# pytest cache directory #") and text.endswith(b"for more information.\n")
    if name == "missing_stubs" and layout is _MYPY:
        return host.is_file(path)
    return name == TAG


def _stray(child: str, layout: Layout, host: Host) -> str:
    expected = re.compile(layout.file, re.DOTALL).fullmatch
    names = set()
    for path, folder in host.folders(child).items():
        for file in folder.files:
            name = f"{path}/{file}"[len(child) + 1 :]
            if file in folder.irregular or not expected(name):
                return name
            if host.removing(child) and not _reads_right(f"{path}/{file}", layout, host):
                return name
            names.add(name)
    return min(_without_twin(names), default="") if layout is _MYPY else ""


def _reads_right(path: str, layout: Layout, host: Host) -> bool:
    """Whether a file that is named like the tool's also has its kind of content."""
    if layout is _RUFF:
        return "/.tmp" in path or b"\0" in host.head(path, 1 << 20)
    marks = (mark for suffix, mark in _MYPY_MARKS.items() if path.endswith(suffix) and "/@" not in path)
    return all(mark in host.head(path, 1 << 20) for mark in marks)


def _without_twin(names: set[str]) -> Iterator[str]:
    """mypy writes a data file and a meta file for each module."""
    for name in names - {"@deps.meta.json"}:
        rest, _, suffix = name.rpartition(".")
        module, _, kind = rest.rpartition(".")
        if kind in _MYPY_TWINS and f"{module}.{_MYPY_TWINS[kind]}.{suffix}" not in names:
            yield name
