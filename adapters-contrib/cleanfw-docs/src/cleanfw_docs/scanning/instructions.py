"""`overgrown_instructions`: a file that a coding agent reads whole, and that has grown too long."""

import posixpath
from collections.abc import Iterator

from cleanfw_docs.scanning.library import Doc
from cleanfw_docs.scanning.roles import is_instructions
from cleanfw_docs.scanning.signals import Name, Signal, Weight

MAX_LINES = 300  # Claude Code's manual asks for under 200
MAX_SKILL_LINES = 500  # a skill is read only when it is used
MAX_BYTES = 32 << 10  # by default, Codex reads no further


def overgrown_instructions(doc: Doc) -> Iterator[Signal]:
    is_skill = posixpath.basename(doc.path) == "SKILL.md"
    if not is_skill and not is_instructions(doc.path):
        return
    lines, limit = doc.text.line_count, MAX_SKILL_LINES if is_skill else MAX_LINES
    if lines > limit:
        size = f"{lines:,} lines (more than {limit})"
    elif len(doc.data) > MAX_BYTES and not is_skill:
        size = f"{len(doc.data):,} bytes (more than {MAX_BYTES >> 10} KiB)"
    else:
        return
    hint = "Shorten it, or move the parts that are seldom needed to files of their own."
    yield Signal(Name.OVERGROWN_INSTRUCTIONS, f"an agent reads all of its {size}", 1, Weight.ADVICE, hint)
