"""Taking a project to a judge and back: the scan, the review, and what is remembered of them."""

import json
from pathlib import Path
from typing import Any, BinaryIO

from cleanfw_docs import terminal
from cleanfw_docs.errors import DocsError, cause
from cleanfw_docs.judging import requests
from cleanfw_docs.judging.memory import Memory
from cleanfw_docs.judging.proposals import MAX_ANSWER_BYTES, read_answer
from cleanfw_docs.judging.review import Review, review
from cleanfw_docs.reading.project import open_project
from cleanfw_docs.scanning.scan import scan
from cleanfw_docs.settings import Settings, load_settings, memory_directory, settings_path
from cleanfw_docs.terminal import say


def export(root: Path, now: float, *, every_doc: bool, again: bool, is_next: bool) -> dict[str, Any]:
    project = open_project(root)
    named = project.files & {project.scope}
    memory = _memory(project.top, again or bool(named))
    result = review(scan(project, now, named=named, every_doc=every_doc), load_settings(), memory)
    terminal.show_warnings(result)
    # A broken link stays in the export until it is repaired, whatever a judge has said.
    wanted = [o.candidate for o in result.outcomes if o.open_signals or o.is_awaited]
    shown = list(requests.materials(result.scan, wanted))
    batches = list(requests.batches(shown))
    remaining = 0
    if is_next:
        batches = list(requests.batches(memory.not_yet_exported(part for batch in batches for part in batch)))
        shown, remaining = batches[0] if batches else [], max(len(batches) - 1, 0)
        say(f"Batches left after this one: {remaining}.", err=True)
    elif len(json.dumps(shown)) > 2 * requests.BATCH_CHARACTERS:
        say(f"This is a long request; --next prints it in {len(batches)} batches, one at a time.", err=True)
    memory.note_export(result.scan, shown, has_more=remaining > 0)
    _save(memory)  # before printing, since the answer may come back through the same pipeline
    return requests.judging_request(result.scan, shown) | {"remaining_batches": remaining}


def _memory(top: Path, again: bool) -> Memory:
    memory = Memory(memory_directory(), top, sets_verdicts_aside=again)
    try:
        memory.load()
    except (DocsError, OSError) as error:
        terminal.warn(f"what judges said earlier is not used: {cause(error)}")
    return memory


def _save(memory: Memory) -> None:
    try:
        memory.save()
    except OSError as error:
        terminal.warn(f"what the judge was shown or said will not be remembered: {cause(error)}")


def hear(
    root: Path,
    settings: Settings,
    now: float,
    *,
    proposals: BinaryIO | None,
    judge: bool,
    every_doc: bool,
    again: bool,
    remembers: bool = True,
) -> Review:
    if every_doc and not judge and not proposals:
        raise DocsError("--all chooses what a judge sees; add --judge or --proposals, or use it with export")
    if judge and not settings.judge and not (proposals and settings.second_judge):
        raise DocsError(f'--judge needs a command: put judge = "COMMAND" in {settings_path()}')
    from_file = _read_proposals(proposals) if proposals else None
    project = open_project(root)
    memory = _memory(project.top, again)
    named = set(project.files & {project.scope} if judge or proposals else ())
    named.update(memory.last_export or () if proposals else ())
    result = review(
        scan(project, now, named=named, every_doc=every_doc),
        settings,
        memory,
        from_file=from_file,
        run_commands=judge,
        announce=lambda message: say(message, err=True),
    )
    terminal.show_warnings(result)
    if remembers and (judge or proposals):
        for outcome in result.outcomes:
            if outcome.is_fine:
                memory.note_fine(result.scan, outcome.candidate, outcome.judge)
            elif any(entry.judge != "rules" for entry in outcome.entries):
                memory.forget(outcome.candidate.path)
        _save(memory)
    return result


def _read_proposals(file: BinaryIO) -> list[object]:
    data = file.read(MAX_ANSWER_BYTES + 1)
    try:
        if len(data) > MAX_ANSWER_BYTES:
            raise DocsError(f"it is larger than {MAX_ANSWER_BYTES >> 20} MiB")
        return read_answer(data)
    except DocsError as error:
        name = getattr(file, "name", "standard input")
        raise DocsError(f"cannot use {name}: {error}; `cleanfw docs export` gives the format") from error
