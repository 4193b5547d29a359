"""Just before an edit: everything that its tier rests on must be as the scan found it."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from cleanfw_docs.editing import files
from cleanfw_docs.errors import DocsError
from cleanfw_docs.judging.entries import Entry, git_state
from cleanfw_docs.judging.schema import Kind
from cleanfw_docs.reading import paths
from cleanfw_docs.reading.project import Project, open_project
from cleanfw_docs.reading.text import decode, read_or_empty
from cleanfw_docs.scanning import rulebook
from cleanfw_docs.scanning.lifecycle import Lifecycle
from cleanfw_docs.scanning.scan import Scan

Contents = Mapping[Path, bytes | None]


class Recheck:
    """An entry's own files are read each time. The rest is read once, so make a new one after a wait."""

    def __init__(self, scan: Scan, originals: Contents, written: Contents) -> None:
        self._scan = scan
        self._top = scan.project.top
        self._originals = originals  # of the files that this run has written
        self._written = written

    def verify(self, entry: Entry) -> None:
        if change := self._change(entry) or (entry.span is None and self._change_around(entry)):
            raise DocsError(f"{change} since the check; run the command again")

    def _change(self, entry: Entry) -> str | None:
        judged = dict(entry.files)
        if entry.canonical and (original := self._scan.library.get(entry.canonical)):
            judged[original.path] = original.data
        for path, scanned in judged.items():
            location = self._top / path
            current = files.read(location)
            if (
                current is None
                or current != self._written.get(location, scanned)
                or scanned != self._originals.get(location, scanned)
            ):
                return f"{path} has changed"
        if git_state(self._project, entry.files) != entry.git_state:
            return "its Git state has changed"
        return None

    def _change_around(self, entry: Entry) -> str | None:
        """What matters only when a whole doc or directory goes."""
        if self._project.contents(entry.path) != sorted(entry.files):
            return "its files have changed"
        if self._rulebook != self._scan.rulebook:
            return "the rulebook has changed"
        lifecycle = entry.candidate.first(Lifecycle)
        if lifecycle and lifecycle.proof and not (self._top / lifecycle.proof).exists():
            return f"{lifecycle.proof}, which showed that it had served, has gone"
        name = re.compile(rf"(?<![\w-]){re.escape(posixpath.basename(entry.path))}(?![\w-])")
        known = {link.source.path for link in self._scan.links.from_outside(entry.path)}
        edited = dict(self._edited_by_others)
        if entry.kind not in (Kind.MOVE_TO_ARCHIVE, Kind.DEDUPE):  # these two update such links
            for location, data in self._written.items():
                if data and self._originals[location] and location.is_relative_to(self._top):
                    edited[location.relative_to(self._top).as_posix()] = decode(data).content
        for path, content in edited.items():
            doc = self._scan.library.get(path)
            is_new = len(name.findall(content)) > len(name.findall(doc.text.content if doc else ""))
            if is_new and path not in known and not paths.within(path, entry.path):
                return f"{path} has come to name it"
        return None

    @cached_property
    def _project(self) -> Project:
        return replace(open_project(self._top), scope=self._scan.project.scope)

    @cached_property
    def _rulebook(self) -> rulebook.Rulebook:
        return rulebook.load(self._project)

    @cached_property
    def _edited_by_others(self) -> dict[str, str]:
        scanned = {doc.path: doc.text.content for doc in self._scan.library.checked}
        added = filter(paths.is_markdown, self._project.files - self._scan.project.files)
        return {
            path: content
            for path in sorted([*scanned, *added])
            if self._top / path not in self._written
            and (content := read_or_empty(self._top / path)) != scanned.get(path)
        }
