"""What is remembered of a project between runs: the docs that a judge found fine, and the last export.

It is kept in the user's state directory, so that a project cannot vouch for its own docs.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from cleanfw_docs.editing import files
from cleanfw_docs.errors import DocsError
from cleanfw_docs.judging.entries import sha256
from cleanfw_docs.judging.evidence import named_files
from cleanfw_docs.judging.requests import Material
from cleanfw_docs.reading import paths
from cleanfw_docs.reading.text import MAX_FILE_BYTES, read_bytes
from cleanfw_docs.scanning.lifecycle import Lifecycle
from cleanfw_docs.scanning.scan import Scan
from cleanfw_docs.scanning.signals import BrokenReference, Candidate, Signal

VERSION = 1


@dataclass(frozen=True)
class Verdict:
    fingerprint: str
    signals: tuple[str, ...]  # those that the judge saw; a new one is still reported
    judge: str


def signal_key(signal: Signal) -> str:
    """Without the details that change by themselves, such as an age in days."""
    return signal.detail if isinstance(signal, BrokenReference) else signal.name.value


def _fingerprint(scan: Scan, candidate: Candidate) -> str:
    inside = [candidate.path]
    if candidate.is_directory:
        inside = sorted(path for path in scan.project.files if paths.within(path, candidate.path))
    facts: list[object] = [(path, (doc := scan.library.get(path)) and sha256(doc.data)) for path in inside]
    # "It has not shipped yet" must not outlast the arrival of the files that the plan names.
    if (lifecycle := candidate.first(Lifecycle)) and lifecycle.served == "classifier-judged":
        facts += [lifecycle.rule.served_when, *filter(scan.project.has, named_files(scan, candidate.path))]
    return sha256(json.dumps(facts).encode())


def _position(material: Material) -> tuple[str, int]:
    return material["path"], material.get("part", {}).get("number", 1)


class Memory:
    def __init__(self, directory: Path, top: Path, *, sets_verdicts_aside: bool) -> None:
        self._file = directory / f"{sha256(os.fsencode(top))[:32]}.json"
        self._top = top
        self._sets_verdicts_aside = sets_verdicts_aside
        self._verdicts: dict[str, Verdict] = {}
        self._cursor: tuple[str, int] | None = None  # where the last batch ended, if more follow
        self.last_export: dict[str, str] | None = None  # path: fingerprint, empty if only a part was shown

    def load(self) -> None:
        try:
            record = json.loads(read_bytes(self._file, MAX_FILE_BYTES))
            if record["version"] != VERSION:
                raise DocsError(f"{self._file} was written by a newer cleanfw-docs")
            verdicts = {
                path: Verdict(fields["fingerprint"], tuple(map(str, fields["signals"])), fields["judge"])
                for path, fields in record["fine"].items()
            }
            export = None if record["last_export"] is None else dict(record["last_export"])
            cursor = record["cursor"] and (str(record["cursor"][0]), int(record["cursor"][1]))
        except (FileNotFoundError, NotADirectoryError):
            return
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise DocsError(f"{self._file} is damaged; delete it") from error
        self._verdicts, self.last_export, self._cursor = verdicts, export, cursor

    def save(self) -> None:
        kept = {path: asdict(v) for path, v in self._verdicts.items() if os.path.lexists(self._top / path)}
        record = {"version": VERSION, "root": str(self._top), "fine": kept}
        record |= {"last_export": self.last_export, "cursor": self._cursor}
        files.write(self._file, json.dumps(record, indent=1).encode(), 0o600)

    def verdict(self, scan: Scan, candidate: Candidate) -> Verdict | None:
        found = None if self._sets_verdicts_aside else self._verdicts.get(candidate.path)
        return found if found and found.fingerprint == _fingerprint(scan, candidate) else None

    def note_fine(self, scan: Scan, candidate: Candidate, judge: str) -> None:
        keys = tuple(sorted(set(map(signal_key, candidate.signals))))
        self._verdicts[candidate.path] = Verdict(_fingerprint(scan, candidate), keys, judge)

    def forget(self, path: str) -> None:
        self._verdicts.pop(path, None)

    def note_export(self, scan: Scan, shown: Sequence[Material], *, has_more: bool) -> None:
        self.last_export = {
            material["path"]: _fingerprint(scan, scan.candidates[material["path"]])
            if material.get("part", {}).get("of", 1) == 1
            else ""
            for material in shown
        }
        self._cursor = _position(shown[-1]) if has_more else None

    def not_yet_exported(self, parts: Iterable[Material]) -> Iterator[Material]:
        return (part for part in parts if self._cursor is None or _position(part) > self._cursor)

    def shown_as_they_are(self, scan: Scan) -> list[str]:
        """The candidates that the last export showed whole, and that have not changed since."""
        return [
            path
            for path, fingerprint in (self.last_export or {}).items()
            if path in scan.candidates and fingerprint == _fingerprint(scan, scan.candidates[path])
        ]
