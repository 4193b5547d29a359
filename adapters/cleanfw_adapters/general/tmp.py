"""Temporary folders and names. Neither proves anything, so their content is only listed for review."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Candidate, Category, Fact, Gap, Host, IncompleteError, NameRule

_NAMES = ("~*", "*~", "*.tmp", "*.temp", "*.swp", "*.swo", "*.part")


def cleanfw_adapter() -> Adapter:
    rule = NameRule(_NAMES, Category.TEMPORARY, "is named like a temporary file")
    summary = "Temporary folders and files, for review"
    return Adapter(api_version=1, summary=summary, name_rules=(rule,), variables=("TMPDIR", "PREFIX"))


def cleanfw_roots(host: Host) -> Iterator[Path]:
    if folder := host.path_variable("TMPDIR"):
        yield folder
    if prefix := host.path_variable("PREFIX"):
        yield prefix / "tmp"


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    try:
        entries = host.entries(root)
    except IncompleteError as error:
        yield Gap(root, str(error))
        return
    for entry in entries:
        status = host.stat(entry.path)
        is_plain = entry.is_file(follow_symlinks=False) or entry.is_dir(follow_symlinks=False)
        if is_plain and status and status.st_uid == host.uid and not entry.name.startswith(".cleanfw-"):
            yield Candidate(entry.path, "lies in a temporary folder", category=Category.TEMPORARY)
