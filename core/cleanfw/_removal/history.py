"""The history: a private file of JSON lines for each run, so that a torn write costs one line."""

import errno
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from cleanfw._model.errors import InputError
from cleanfw._model.findings import Evidence
from cleanfw._model.paths import lineage
from cleanfw._model.text import replaced
from cleanfw._model.vocabulary import Category, Confidence, Provenance
from cleanfw._removal.outcomes import SCHEMA, Move, Outcome, Run, Status
from cleanfw._removal.receipts import absolute, read_path, read_receipt, read_texts
from cleanfw._system.files import LIST_DIRECTORY, open_binary
from cleanfw._system.user import User

UNWRITTEN = "the history could not be written"
MAX_LINE = 16 << 20
MAX_LINES = 2_000_000
MAX_BYTES = 1 << 30
_NAME = re.compile(r"[12][0-9]{7}-[0-9]{6}-[0-9a-f]{4}\.jsonl")
_SHORTEST_NAME = 4
_OWN_LEVELS = 5  # from the history's folder up to the home
_STAMP = "%Y%m%d-%H%M%S"
_DAMAGE = (ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError)


def history_folder(user: User) -> str:
    return os.path.join(user.xdg("state"), "cleanfw", "history")


class Recorder:
    """Writes each outcome as it happens. If that fails, the run goes on, with a warning."""

    def __init__(self, user: User, now: float) -> None:
        self._user = user
        self._started = datetime.fromtimestamp(now, UTC)
        # The suffix orders runs that start within one second.
        self._serial = self._started.microsecond * 0xF000 // 1_000_000
        self._descriptor: int | None = None
        self._outcomes: list[Outcome] = []
        self._unwritten = bytearray()
        self._problem = ""
        self._warnings: list[str] = []
        self._is_named = False

    @property
    def _id(self) -> str:
        return f"{self._started.strftime(_STAMP)}-{self._serial:04x}"

    def add(self, outcome: Outcome) -> None:
        self._outcomes.append(outcome)
        self._unwritten += _line(outcome.to_json())
        self._flush()

    def warn(self, warning: str) -> None:
        self._warnings.append(warning)

    def announce(self, outcome: Outcome) -> None:
        """Write what stands for the next outcome if the run is killed, so that it can be brought back."""
        self._unwritten += _line({"schema": SCHEMA, "pending": outcome.to_json()})
        self._flush()

    def secure(self, outcome: Outcome) -> str:
        """Announce `outcome`, and wait until it is on the disk. Returns what went wrong, if anything."""
        self.announce(outcome)
        if self._unwritten or self._descriptor is None:
            return self._problem
        try:
            os.fsync(self._descriptor)
            # The file and its folders may be new. Their names must outlast a power cut as well.
            for folder in () if self._is_named else islice(lineage(history_folder(self._user)), _OWN_LEVELS):
                _sync_folder(folder)
        except OSError as error:
            return error.strerror or "unknown error"
        self._is_named = True
        return ""

    def finish(self, *, cancelled: bool = False, halted: str = "") -> Run:
        if cancelled and self._outcomes:
            self._unwritten += _line({"schema": SCHEMA, "cancelled": True})
        self._flush()  # by now the run may have made room
        if self._descriptor is not None:
            with suppress(OSError):
                os.fsync(self._descriptor)
            with suppress(OSError):
                os.close(self._descriptor)
        if self._unwritten:
            self.warn(f"{UNWRITTEN} ({self._problem}), so it may lack this run")
        return Run(
            id=self._id,
            started=self._started,
            outcomes=tuple(self._outcomes),
            warnings=(*self._warnings, *filter(None, [halted])),
            cancelled=cancelled,
            halted=halted,
        )

    def _flush(self) -> None:
        try:
            if self._unwritten and self._descriptor is None:
                self._descriptor = self._create()
                self._unwritten[:0] = _line({"schema": SCHEMA, "id": self._id})
            while self._unwritten and self._descriptor is not None:
                del self._unwritten[: os.write(self._descriptor, self._unwritten)]
        except OSError as error:
            self._problem = error.strerror or "unknown error"

    def _create(self) -> int:
        folder = history_folder(self._user)
        with self._user.acting():
            os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
            os.makedirs(folder, 0o700, exist_ok=True)
            while True:
                try:
                    return os.open(f"{folder}/{self._id}.jsonl", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
                except FileExistsError:
                    if self._serial >= 0xFFFF:
                        raise
                    self._serial += 1


def _sync_folder(path: str) -> None:
    try:
        descriptor = os.open(os.path.realpath(path), LIST_DIRECTORY)
    except PermissionError:
        return  # it is older than this run, which made none that it cannot read
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.EROFS):  # some file systems cannot sync a folder
            raise
    finally:
        os.close(descriptor)


def _line(record: dict[str, Any]) -> bytes:
    return json.dumps(record).encode() + b"\n"


def run_ids(user: User) -> list[str]:
    """Newest first."""
    try:
        names = os.listdir(history_folder(user))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise InputError(
            f"cannot read {history_folder(user)}: {error.strerror}; check its permissions"
        ) from None
    return sorted((name.removesuffix(".jsonl") for name in names if _NAME.fullmatch(name)), reverse=True)


def is_users_own(user: User, run_id: str) -> bool:
    """Someone else's receipts must not run as this user."""
    try:
        return os.lstat(f"{history_folder(user)}/{run_id}.jsonl").st_uid in (user.uid, 0)
    except OSError:
        return False


def find_run(user: User, typed: str) -> Run:
    """The run with this id, or with an id that only it begins or ends with."""
    typed = typed.strip().lower()
    # `undo 1` looks like "the latest", and must not pick a run whose id happens to end so.
    known = run_ids(user) if len(typed) >= _SHORTEST_NAME else []
    matches = [run for run in known if run.startswith(typed) or run.endswith(typed)]
    if len(matches) != 1:
        problem = "several runs match" if matches else "no run is named"
        raise InputError(f"{problem} {typed!r}; see: cleanfw history")
    return read_run(user, matches[0])


def read_run(user: User, run_id: str) -> Run:
    outcomes: dict[Path, Outcome] = {}  # a run has one outcome for a path, and the last line counts
    warnings, damaged, cancelled = [], 0, False
    try:
        for line in _lines(f"{history_folder(user)}/{run_id}.jsonl"):
            try:
                record = json.loads(line)
                if record.get("schema", SCHEMA) != SCHEMA:
                    warnings.append(f"run {run_id} was written by a newer cleanfw; upgrade to read it")
                    break
                if "schema" not in record or "pending" in record:
                    outcome = _outcome(record.get("pending", record))
                    outcomes[outcome.path] = outcome
                cancelled |= record.get("cancelled") is True
            except _DAMAGE:
                damaged += 1
    except OSError as error:
        warnings.append(f"run {run_id} cannot be read: {error.strerror}")
    if damaged:
        warnings.append(f"run {run_id} has {damaged} damaged line(s), which are left out")
    try:
        started = datetime.strptime(run_id[:15], _STAMP).replace(tzinfo=UTC)
    except ValueError:
        started = datetime.fromtimestamp(0, UTC)
    return Run(
        id=run_id,
        started=started,
        outcomes=tuple(outcomes.values()),
        warnings=tuple(warnings),
        cancelled=cancelled,
    )


def _lines(path: str) -> Iterator[bytes]:
    with open_binary(path) as file:
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise OSError(errno.EFBIG, f"it is larger than {MAX_BYTES >> 30} GiB")
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), b"")):
            if number == MAX_LINES:
                raise OSError(errno.EFBIG, f"it goes on past {MAX_LINES:,} lines")
            if line.strip():
                yield line


def _path(record: dict[str, Any], key: str) -> Path:
    return Path(read_path(record, key))


def _size(value: Any) -> int:
    if not 0 <= int(value) < 1 << 64:
        raise ValueError(value)
    return int(value)


def _outcome(record: dict[str, Any]) -> Outcome:
    return Outcome(
        path=_path(record, "path"),
        status=Status(record["status"]),
        reason=str(record["reason"]),
        freed_bytes=_size(record["freed_bytes"]),
        bytes=_size(record["bytes"]),
        adapter=replaced(str(record["adapter"])),
        restore=str(record["restore"]),
        evidence=tuple(
            Evidence(
                replaced(str(one["adapter"])),
                Provenance(one["provenance"]),
                Confidence(one["confidence"]),
                str(one["detail"]),
            )
            for one in record["evidence"]
        ),
        name=str(record.get("name", "")),
        category=next((known for known in Category if known == record.get("category")), None),
        project=_path(record, "project") if record.get("project") else None,
        receipt=read_receipt(record["receipt"]) if record.get("receipt") else None,
        differences=tuple(map(replaced, read_texts(record, "differences"))),
        companions=tuple(map(absolute, read_texts(record, "companions"))),
        left=read_texts(record, "left"),
        moves=tuple(
            Move(_path(one, "path"), _path(one, "location"), int(one["inode"])) for one in record["moves"]
        ),
        packages=tuple(map(str, record.get("packages", ()))),
    )
