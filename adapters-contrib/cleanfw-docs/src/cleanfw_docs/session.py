"""`cleanfw docs apply`: show each entry, ask where that is needed, and carry it out."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import click

from cleanfw_docs import terminal
from cleanfw_docs.editing.workspace import Workspace, in_order, subject_text
from cleanfw_docs.errors import DocsError, cause
from cleanfw_docs.judging.command import Command
from cleanfw_docs.judging.entries import Entry
from cleanfw_docs.judging.requests import writing_request
from cleanfw_docs.judging.review import Review
from cleanfw_docs.judging.schema import Kind
from cleanfw_docs.reading.text import LINE_END
from cleanfw_docs.scanning.lifecycle import Lifecycle

Mode = Literal["preview", "auto", "ask"]
Result = Literal["applied", "shown", "declined", "unasked", "failed"]


@dataclass
class Session:
    review: Review
    workspace: Workspace
    mode: Mode
    writer: Command | None  # without one, the user writes in their editor
    tally: Counter[Result] = field(default_factory=Counter)

    def run(self) -> None:
        for entry in in_order(self.review.entries):
            kind = entry.kind or ("split" if entry.is_split else "rewrite")
            terminal.say(f"{entry.path}:{entry.line}: {kind}")
            terminal.show_remedy(entry)
            try:
                self.tally[self._handle(entry)] += 1
            except (DocsError, OSError, click.ClickException) as error:
                terminal.warn(f"skipped {entry.path}: {cause(error)}")
                self.tally["failed"] += 1
            terminal.say()

    def _handle(self, entry: Entry) -> Result:
        prose = ""
        if entry.needs_prose:
            if self.mode != "ask":
                terminal.say("    Its text is written, and the diff shown, when you apply it in a terminal.")
                return "shown" if self.mode == "preview" else "unasked"
            source = "Ask the judge for the text?" if self.writer else "Write the text in your editor?"
            if not self._confirm(source):
                return "declined"
            prose = self._write(entry)
        try:
            return self._offer(entry, prose)
        except (DocsError, OSError, click.Abort):
            if prose:  # someone's work, which would otherwise go with the editor's temporary file
                terminal.say("The new text was:")
                for line in prose.split("\n"):
                    terminal.say(line)
            raise

    def _offer(self, entry: Entry, prose: str) -> Result:
        changes = self.workspace.changes(entry, prose)
        is_move = entry.kind is Kind.MOVE_TO_ARCHIVE and entry.span is None
        terminal.show_changes(changes, self.review.scan.project.top, is_move=is_move)
        if self.mode == "auto" and entry.concerns:
            terminal.say("    Not applied: --yes covers only the auto tier.", "yellow")
            return "unasked"
        if self.mode == "ask" and not self._confirm("Apply this change?"):
            return "declined"
        self.workspace.commit(entry, changes)
        return "shown" if self.mode == "preview" else "applied"

    def _confirm(self, question: str) -> bool:
        answer = click.confirm(question, default=False)
        self.workspace.time_has_passed()
        return answer

    def _write(self, entry: Entry) -> str:
        old = subject_text(entry)
        task = "rewrite" if entry.kind is None else "extract"
        if self.writer:
            lifecycle = entry.candidate.first(Lifecycle)
            hint = lifecycle.rule.extract if lifecycle and task == "extract" else None
            parts = (entry.proposal.op, entry.proposal.gloss, hint)
            instruction = " ".join(part for part in parts if part and isinstance(part, str))
            new = self.writer.write(writing_request(task, entry.path, instruction, old))
        else:
            edited = click.edit(old.encode(errors="surrogateescape"), extension=".md", require_save=False)
            new = LINE_END.sub("\n", (edited or b"").decode("utf-8-sig", "surrogateescape"))
        if not new.strip():
            raise DocsError("the new text is empty")
        if task == "rewrite" and new.strip() == old.strip():
            raise DocsError("the text was not changed")
        return new
