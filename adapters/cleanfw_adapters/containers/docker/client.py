"""Docker's command line, tied to one socket."""

import json
import re
from pathlib import Path
from typing import Any

from attrs import frozen

from cleanfw import Command, Hazard, Host, IncompleteError
from cleanfw_adapters.containers._engines import REMOVAL_TIMEOUT

SYSTEM_SOCKET = Path("/run/docker.sock")
QUERY_TIMEOUT = 20.0
_UNITS = ("", "k", "M", "G", "T", "P")


@frozen
class Client:
    socket: Path
    _host: Host

    def ask(self, *arguments: str) -> Any:
        output = self._host.run(self._command(arguments, (), QUERY_TIMEOUT))
        # `docker info` reports a daemon that does not answer only in its complaint.
        if output.status or output.stdout.strip() in (b"", b'""'):
            raise IncompleteError(output.complaint)
        return json.loads(output.stdout)

    def removal(self, *arguments: str) -> Command:
        return self._command(arguments, (Hazard.DESTRUCTIVE,), REMOVAL_TIMEOUT)

    def _command(self, arguments: tuple[str, ...], hazards: tuple[Hazard, ...], timeout: float) -> Command:
        return Command(
            ("docker", f"--host=unix://{self.socket}", *arguments),
            hazards=hazards,
            # Otherwise `builder` goes to the buildx plugin, whose chosen builder may be anywhere.
            env={"DOCKER_BUILDKIT": "0"},
            timeout=timeout,
            privileged=self.socket == SYSTEM_SOCKET,
        )


def size_of(text: str) -> int:
    """Docker prints sizes rounded, such as `1.23GB`, and `N/A` where it has none."""
    size = re.fullmatch(r"([\d.]+(?:e\+\d+)?) ?([kMGTP]?)B", text)
    return round(float(size[1]) * 1000 ** _UNITS.index(size[2])) if size else 0
