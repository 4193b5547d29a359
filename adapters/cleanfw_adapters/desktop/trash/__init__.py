"""FreeDesktop trashes: the home's, and those of other volumes."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Confidence,
    Disposable,
    Fact,
    Gap,
    Host,
    IncompleteError,
    Proof,
    Recovery,
    Unproven,
    is_source_name,
)
from cleanfw_adapters.desktop.trash.info import MAX_BYTES, TrashInfo, parse
from cleanfw_adapters.desktop.trash.writes import last_write

_SUFFIX = ".trashinfo"
_DAY = 86400
_VCS = frozenset({".git", ".hg", ".svn", ".bzr", ".jj", ".sl", ".pijul", "_darcs", ".fslckout", "_FOSSIL_"})
_VCS |= {"_MTN", ".bk", "BitKeeper", ".plastic", ".p4config", "$tf", ".tf", "RCS", "SCCS"}


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1, summary="Items that have lain in a trash long enough", proofs=(Proof.TRASH_METADATA,)
    )


def cleanfw_roots(host: Host) -> Iterator[Path]:
    yield host.xdg("data") / "Trash"
    for top in host.mounts:
        shared = host.stat(top / ".Trash")
        is_shared = shared is not None and stat.S_ISDIR(shared.st_mode) and shared.st_mode & stat.S_ISVTX
        for trash in (top / f".Trash-{host.uid}", *([top / ".Trash" / str(host.uid)] if is_shared else [])):
            if _is_own_folder(trash, host):
                yield trash


def _is_own_folder(path: Path, host: Host) -> bool:
    status = host.stat(path)
    return status is not None and stat.S_ISDIR(status.st_mode) and status.st_uid == host.uid


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    folders = [folder for folder in (root / "files", root / "info") if host.stat(folder)]
    try:
        if not all(_is_own_folder(folder, host) for folder in folders):
            raise IncompleteError("its files or info folder is a link, or someone else's")
        payloads = {entry.name: entry.path for entry in host.entries(root / "files")}
        records = {entry.name: entry.path for entry in host.entries(root / "info")}
    except IncompleteError as error:
        yield Gap(root, f"this trash cannot be used: {error}")
        return
    if root == Path(os.path.realpath(host.xdg("data") / "Trash")):
        volume, base = "/", str(host.xdg("data"))
    else:
        volume = base = str(root.parents[1 if root.parent.name == ".Trash" else 0])
    pairs = [(payload, records.pop(name + _SUFFIX, "")) for name, payload in payloads.items()]
    pairs += [("", record) for record in records.values()]
    going = {pair for pair in pairs if any(path and host.removing(path) for path in pair)}
    for payload, record in pairs:
        if going and (payload, record) not in going:
            # Not read again, but claimed: a trashed `.git` must not make a repository of the rest.
            yield _undated(payload or record, ())
        elif payload:
            yield from _item(payload, record, volume, base, host)
        else:
            yield from _doubtful(record, (), "a trash record without its item")


def _item(payload: str, record: str, volume: str, base: str, host: Host) -> Iterator[Fact]:
    """An absolute original path must lie in `volume`, and a relative one starts at `base`."""
    if not record:
        yield from _doubtful(payload, (), "has no trash record, so its deletion age is unknown")
        return
    try:
        info = parse(host.read(record, MAX_BYTES), volume)
    except (ValueError, IncompleteError) as error:
        fault = str(error) if isinstance(error, ValueError) else "cannot be read"
        yield from _doubtful(payload, (record,), f"its trash record {fault}, so its deletion age is unknown")
        return
    age = host.now() - info.deleted
    if age < -_DAY:  # a day's margin, since the writer's time zone is unknown
        yield from _doubtful(payload, (record,), "its deletion date is in the future, so its age is unknown")
        return
    retention, last_used, doubt = host.trash_retention.total_seconds(), info.deleted, ""
    if max(age, 0) >= retention:
        try:
            last_used = last_write(payload, record, info.deleted, host)
            doubt = _looks_like_source(payload, info, host)
        except IncompleteError as error:
            doubt = str(error)
    yield Claim(
        payload,
        f"trashed from {info.original}",
        category=Category.TRASH,
        identity=f"{info.original} {info.deleted:.0f}",
        name=os.path.join(base, info.original),
        recovery=Recovery.NONE,
        companions=(record,),
        last_used=last_used,
        owns_contents=True,
    )
    days, idle = int(max(age, 0) // _DAY), max(host.now() - last_used, 0)
    if max(age, 0) < retention:
        yield Unproven(payload, f"in the trash for {days} of {retention / _DAY:g} days")
    elif idle < retention:
        detail = (
            f"written to after it was trashed, and idle for {int(idle // _DAY)} of {retention / _DAY:g} days"
        )
        yield Unproven(payload, detail)
    elif doubt:
        yield Unproven(payload, doubt)
    else:
        yield Disposable(
            payload,
            f"in the trash for {days} days",
            proof=Proof.TRASH_METADATA,
            owns_all="the user trashed it",
        )


def _doubtful(path: str, companions: tuple[str, ...], why: str) -> Iterator[Fact]:
    yield _undated(path, companions)
    yield Unproven(path, why)


def _undated(path: str, companions: tuple[str, ...]) -> Claim:
    return Claim(
        path,
        "lies in a trash",
        category=Category.TRASH,
        identity=os.path.basename(path),
        recovery=Recovery.NONE,
        companions=companions,
        last_used=0,
        owns_contents=True,
        confidence=Confidence.OBSERVED,
    )


def _looks_like_source(payload: str, info: TrashInfo, host: Host) -> str:
    # The trash renames namesakes, so the original name counts as well as the stored one.
    own_names = {os.path.basename(info.original), os.path.basename(payload)}
    if not host.is_dir(payload):
        return "a trashed source file" if any(map(is_source_name, own_names)) else ""
    names = {entry.name for entry in host.entries(payload)}
    if (
        (names | own_names) & _VCS
        or {"HEAD", "objects", "refs"} <= names
        or host.is_file(f"{payload}/CVS/Root")
    ):
        return "a trashed repository"
    found = sorted(name for name in names if is_source_name(name, suffixes=False))
    return f"a trashed project, with {found[0]} at its top" if found else ""
