"""Running `git` so that it writes nothing, fetches nothing, and runs no configured program."""

import os
import re
from pathlib import Path

from cleanfw import Command, Host, IncompleteError

VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "SUDO_UID")
_TIMEOUT = 30.0
_FLAGS = (
    *("--no-pager", "--no-optional-locks"),
    *("-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c", "advice.sparseIndexExpanded=false"),
)
_HARMLESS = re.compile(
    r"$|hint:|warning: [\w.]+ is deprecated|warning: unable to access '.*attributes': "
    r"|ERROR: ld\.so: object .* cannot be preloaded|WARNING: linker: |.*: no version information available"
)
_ABOUT_A_FOLDER = re.compile(
    r"warning: (?:unable to access '(?!/)(|.*/)\.gitignore'|could not open directory '(?!/)(.*/)'): (.*)"
)


class Git:
    """Questions about the work tree at `top`."""

    def __init__(self, top: Path, host: Host) -> None:
        self.top, self._host = top, host
        self.doubts: dict[Path, str] = {}
        """The folders that Git complained of. Its answers hold everywhere else."""

    def ask(self, *arguments: str, may_fail: bool = False) -> str:
        env = {name: self._host.environ[name] for name in VARIABLES if name in self._host.environ}
        env |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
        env["GIT_CEILING_DIRECTORIES"] = str(self.top.parent)
        output = self._host.run(
            Command(("git", *_FLAGS, "-C", self.top, *arguments), env=env, timeout=_TIMEOUT)
        )
        # Git only warns of an ignore file that it cannot read, and then calls the wrong things ignored.
        for line in os.fsdecode(output.stderr).split("\n"):
            about = _ABOUT_A_FOLDER.match(line)
            # Git replaces control characters in a name, which then leads nowhere.
            if about and self._host.is_dir(folder := self.top / (about[1] or about[2] or "")):
                self.doubts[folder] = (
                    f"Git cannot read {'this folder' if about[2] else 'its .gitignore'}: {about[3]}"
                )
            elif not _HARMLESS.match(line):
                raise IncompleteError(line)
        if output.status and not may_fail:
            raise IncompleteError(output.complaint)
        return os.fsdecode(output.stdout)
