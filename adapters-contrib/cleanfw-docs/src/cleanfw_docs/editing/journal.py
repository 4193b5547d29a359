"""Undo. Before each step of a run, the files that it will change are saved.

RUN/NNNNN/step.json lists a step's files, and RUN/NNNNN/N is the Nth of them as it was.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from cleanfw_docs.editing import files
from cleanfw_docs.editing.files import Change
from cleanfw_docs.errors import DocsError, cause
from cleanfw_docs.judging.entries import sha256
from cleanfw_docs.reading.text import MAX_FILE_BYTES, read_bytes

VERSION = 1


@dataclass(frozen=True)
class SavedFile:
    path: Path
    before: str | None  # hashes; None where there was no file
    after: str | None
    mode: int | None
    modified_ns: int | None


@dataclass(frozen=True)
class Step:
    folder: Path
    root: str
    summary: str
    files: tuple[SavedFile, ...]
    created_directories: tuple[Path, ...]


def _hash(data: bytes | None) -> str | None:
    return None if data is None else sha256(data)


def _stamp(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y%m%d-%H%M%S")


class Journal:
    def __init__(self, state: Path, root: Path, now: float) -> None:
        self._state = state
        self._root = root
        self._stamp = _stamp(now)
        self._run: Path | None = None
        self._numbers = count(1)

    def commit(self, summary: str, changes: Sequence[Change]) -> None:
        try:
            folder = self._save(summary, changes)
        except OSError as error:
            raise DocsError(f"no copy for undo could be saved ({cause(error)})") from error
        try:
            files.commit(changes)
        except (DocsError, OSError):
            if all(files.read(change.path) != change.after for change in changes):
                shutil.rmtree(folder)
            raise

    def _save(self, summary: str, changes: Sequence[Change]) -> Path:
        if self._run is None:
            self._state.mkdir(mode=0o700, parents=True, exist_ok=True)
            names = (self._state / f"{self._stamp}-{number:02}" for number in count(1))
            run = next(name for name in names if not name.exists())
            run.mkdir(mode=0o700)
            self._run = run
        folder = self._run / f"{next(self._numbers):05}"
        listed = []
        for number, change in enumerate(changes):
            if change.before is not None:
                files.write(folder / str(number), change.before)
            listed.append(
                {
                    "path": str(change.path),
                    "before": _hash(change.before),
                    "after": _hash(change.after),
                    "mode": files.mode_of(change.path),
                    "modified_ns": change.path.stat().st_mtime_ns if change.path.exists() else None,
                }
            )
        record = {
            "version": VERSION,
            "root": str(self._root),
            "summary": summary,
            "files": listed,
            "created_directories": list(map(str, files.missing_directories(changes))),
        }
        files.write(folder / "step.json", json.dumps(record, indent=1).encode())
        return folder


def runs(state: Path) -> list[str]:
    """Those with something left to undo, oldest first."""
    return sorted({record.parent.parent.name for record in state.glob("*/*/step.json")})


def prune(state: Path, before: float) -> int:
    """Remove the runs that began before a time, and count them. Anything else in `state` stays."""
    limit = _stamp(max(before, 0))
    old = [run for run in runs(state) if re.fullmatch(r"\d{8}-\d{6}-\d+", run) and run < limit]
    for run in old:
        shutil.rmtree(state / run)  # refuses a symlink
    return len(old)


def latest(state: Path, directory: Path) -> str:
    """The last run in the project around `directory`, or else the last of all."""
    newest_first = runs(state)[::-1]
    here = (run for run in newest_first if directory.is_relative_to(steps(state, run)[0].root))
    return next(here, newest_first[0])


def steps(state: Path, run: str) -> list[Step]:
    return [_read_step(record) for record in sorted((state / run).glob("*/step.json"))]


def _read_step(path: Path) -> Step:
    try:
        record = json.loads(read_bytes(path, MAX_FILE_BYTES))
        if record["version"] != VERSION:
            raise DocsError(f"{path} was written by a newer cleanfw-docs; upgrade it")
        saved = tuple(SavedFile(**{**file, "path": Path(file["path"])}) for file in record["files"])
        created = tuple(map(Path, record["created_directories"]))
        return Step(path.parent, record["root"], record["summary"], saved, created)
    except (ValueError, KeyError, TypeError) as error:
        raise DocsError(f"{path} is damaged; the saved files are beside it") from error


def undo(state: Path, run: str) -> Iterator[tuple[Step, str | None]]:
    """Each step, last first, with the reason if it could not be undone."""
    for step in reversed(steps(state, run)):
        try:
            _undo(step)
        except (DocsError, OSError) as error:
            yield step, f"{cause(error)}; the saved files are in {step.folder}"
        else:
            shutil.rmtree(step.folder)
            yield step, None
    files.remove_if_empty([state / run])


def _undo(step: Step) -> None:
    if not os.path.isdir(step.root):
        raise DocsError(f"{step.root} is gone")
    changes = []
    for number, file in enumerate(step.files):
        current = files.read(file.path)
        if _hash(current) == file.before:  # the run was interrupted, or the user put it back
            continue
        if _hash(current) != file.after:
            raise DocsError(f"{file.path} has changed since")
        saved = None if file.before is None else read_bytes(step.folder / str(number), MAX_FILE_BYTES)
        if _hash(saved) != file.before:
            raise DocsError(f"the saved copy of {file.path} is damaged")
        changes.append(Change(file.path, current, saved, file.mode))
    files.commit(changes)
    files.remove_if_empty(step.created_directories)
    for file in step.files:
        if file.modified_ns is not None:  # an untracked doc's age depends on it
            os.utime(file.path, ns=(file.modified_ns, file.modified_ns))
