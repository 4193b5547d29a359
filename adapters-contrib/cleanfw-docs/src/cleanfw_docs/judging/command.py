"""The user's judge command: a request on its standard input, the answer on its standard output."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cleanfw_docs import programs
from cleanfw_docs.errors import DocsError
from cleanfw_docs.judging.proposals import MAX_ANSWER_BYTES
from cleanfw_docs.judging.prose import unwrapped
from cleanfw_docs.reading.text import LINE_END, decode


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    seconds: int

    def ask(self, request: dict[str, Any]) -> bytes:
        # An empty directory, so that an agent's CLI picks up no settings or hooks from the project.
        with tempfile.TemporaryDirectory(prefix="cleanfw-docs-") as directory:
            outcome = programs.run(
                self.words,
                stdin=json.dumps(request, ensure_ascii=False, indent=1).encode(errors="backslashreplace"),
                directory=Path(directory),
                seconds=self.seconds,
                max_bytes=MAX_ANSWER_BYTES,
            )
        if outcome.status != 0:
            said = f": {outcome.complaint}" if outcome.complaint else ""
            raise DocsError(f"{self.words[0]} exited with status {outcome.status}{said}")
        return outcome.output

    def write(self, request: dict[str, Any]) -> str:
        answer = LINE_END.sub("\n", decode(self.ask(request)).content)
        return unwrapped(answer, request["text"])
