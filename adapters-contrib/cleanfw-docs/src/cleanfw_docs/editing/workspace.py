"""A run's view of the project, which works out the file changes of each entry in turn."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from cleanfw_docs.editing import files, relink
from cleanfw_docs.editing.files import Change
from cleanfw_docs.editing.journal import Journal
from cleanfw_docs.editing.recheck import Recheck
from cleanfw_docs.errors import DocsError
from cleanfw_docs.judging.entries import Entry
from cleanfw_docs.judging.schema import Kind
from cleanfw_docs.reading import frontmatter, paths
from cleanfw_docs.reading.text import LINE_END, Text, decode
from cleanfw_docs.scanning.repairs import respell
from cleanfw_docs.scanning.roles import Role
from cleanfw_docs.scanning.scan import Scan


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """Each doc from its end upwards, which keeps the other spans valid; whole docs last."""

    def position(entry: Entry) -> tuple[bool, str, int, int]:
        span = entry.span
        return span is None, entry.path, -span.start if span else 0, -span.end if span else 0

    return sorted(entries, key=position)


def subject_text(entry: Entry) -> str:
    """The text that an entry removes or rewrites."""
    texts = [decode(data) for path, data in sorted(entry.files.items()) if paths.is_markdown(path)]
    joined = "\n".join(text.at(entry.span) if entry.span else text.content for text in texts)
    return LINE_END.sub("\n", joined)


class Workspace:
    """Without a journal it is a dry run, whose changes exist only in memory."""

    def __init__(self, scan: Scan, journal: Journal | None) -> None:
        self._scan = scan
        self._top = scan.project.top
        self._journal = journal
        self._written: dict[Path, bytes | None] = {}
        self._originals: dict[Path, bytes | None] = {}
        self._recheck = Recheck(scan, self._originals, self._written)

    def time_has_passed(self) -> None:
        self._recheck = Recheck(self._scan, self._originals, self._written)

    def commit(self, entry: Entry, changes: list[Change]) -> None:
        if self._journal is not None:
            self._recheck.verify(entry)
            self._journal.commit(f"{entry.path}: {entry.proposal.op}", changes)
            if entry.candidate.is_directory:
                files.remove_if_empty([Path(inner) for inner, _, _ in os.walk(self._top / entry.path)])
        for change in changes:
            self._originals.setdefault(change.path, change.before)
            self._written[change.path] = change.after

    def changes(self, entry: Entry, prose: str = "") -> list[Change]:
        """`prose` is the new text of a rewrite or an extract."""
        edit = entry.proposal.edit
        if entry.span is None:
            return self._removal(entry, prose)
        text = self._text(entry.path)
        section = text.at(entry.span)
        # The blank lines around a section part it from its neighbours.
        ending = section[len(section.rstrip()) :].lstrip(" \t")
        opening = "\n" * len(LINE_END.findall(section[: len(section) - len(section.lstrip())]))
        if entry.is_split:
            new = opening + self._signpost(entry, section) + ending
        elif edit is None:
            new = opening + prose.strip("\n") + ending
        elif edit.kind is Kind.INSERT_FRONTMATTER:
            return [self._change(entry.path, frontmatter.with_field(text, edit.key, edit.value))]
        elif entry.canonical:
            fragment = "".join(edit.canonical_ref.partition("#")[1:])
            link = respell(fragment, entry.path, entry.canonical)
            new = f"{opening}See [{posixpath.basename(entry.canonical)}{fragment}]({link}).{ending}"
        else:
            new = entry.replacement
        changes = [self._change(entry.path, text.splice((entry.span, new)))]
        if entry.destination:
            changes.append(self._archived(entry, Text(section, text.encoding, text.mark)))
        return changes

    def _signpost(self, entry: Entry, section: str) -> str:
        """What stays of a part that is split off: its heading, so that links to that work, and a link."""
        target = entry.proposal.split_target
        heading = re.match(r"#{1,6} [^\r\n]*", section.lstrip())
        link = f"See [{posixpath.basename(target)}]({respell('', entry.path, target)})."
        return f"{heading[0]}\n\n{link}" if heading else link

    def _removal(self, entry: Entry, prose: str) -> list[Change]:
        changes = [self._change(path, None) for path in entry.files]
        successor = entry.canonical
        if entry.kind is Kind.MOVE_TO_ARCHIVE:
            changes.append(self._archived(entry, self._text(entry.path)))
            successor = self._inside(changes[-1].path)
        elif entry.destination:
            changes.append(self._extract(entry, entry.destination, prose))
        if successor is None:
            return changes
        sources = {link.source.path for link in self._scan.links.from_outside(entry.path)}
        sources |= {self._inside(path) for path in self._written if path.is_relative_to(self._top)}
        for source in sorted(sources - {entry.path}):
            if paths.is_markdown(source) and self._read(self._top / source) is not None:
                text = self._text(source)
                doc = self._scan.library.get(source)
                is_live = doc is not None and doc.role is Role.LIVE
                new = relink.retarget(text, source, entry.path, successor, code_too=is_live)
                if new != text:
                    changes.append(self._change(source, new))
        return changes

    def _archived(self, entry: Entry, text: Text) -> Change:
        assert entry.destination is not None
        moved = relink.rebase(text, entry.path, self._inside(entry.destination), whole=entry.span is None)
        return Change(entry.destination, None, moved.encode(), files.mode_of(self._top / entry.path))

    def _extract(self, entry: Entry, destination: Path, prose: str) -> Change:
        before = self._read(destination)
        text, extract = decode(before or b""), Text(prose.strip("\n") + "\n")
        if destination.is_relative_to(self._top) and not entry.candidate.is_directory:
            extract = relink.rebase(extract, entry.path, self._inside(destination), whole=True)
        return Change(destination, before, text.with_paragraph(extract.content).encode())

    def _inside(self, path: Path) -> str:
        return path.relative_to(self._top).as_posix()

    def _read(self, path: Path) -> bytes | None:
        return self._written[path] if path in self._written else files.read(path)

    def _text(self, path: str) -> Text:
        data = self._read(self._top / path)
        if data is None:
            raise DocsError(f"{path} is gone")
        return decode(data)

    def _change(self, path: str, after: Text | None) -> Change:
        return Change(self._top / path, self._read(self._top / path), after.encode() if after else None)
