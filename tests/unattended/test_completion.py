"""Completion, by pressing Tab in the real shells."""

import os
import select
import shlex
import shutil
import subprocess

import pytest

from support.cli import COMMAND, cleanfw
from support.tools import needs

SHELLS = {
    "bash": (["--norc"], 'eval "$(cleanfw completion bash)"'),
    "zsh": (["-f"], 'autoload -U compinit; compinit -u -D; eval "$(cleanfw completion zsh)"'),
    "fish": (["--no-config"], "cleanfw completion fish | source"),
}
CASES = {
    "sched": "schedule",
    "scan --older": "scan|--older-than",
    "scan --only freed": "scan|--only|freedesktop-trash",
    "review my": "review|my, notes.txt",
    "completion z": "completion|zsh",
}


def read_until(terminal, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += (data := os.read(terminal, 4096))
        if b"\x1b[0c" in data:  # fish 4 waits for the terminal to say what it is
            os.write(terminal, b"\x1b[?62c")


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(home, shell):
    needs(shell, "setsid")
    # This cleanfw completes for real; a finished command line is only written down.
    script = f"""#!/bin/sh
    if [ -n "$_CLEANFW_COMPLETE" ] || [ ! -e ~/typed ]; then exec {shlex.join(COMMAND)} "$@"; fi
    IFS='|'; echo "$*" >> ~/typed; echo noted"""
    home.write("bin/cleanfw", script).chmod(0o755)
    home.write("my, notes.txt")
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)
    options, setup = SHELLS[shell]
    terminal, side = os.openpty()
    environ = {**home.environ, "PATH": f"{home / 'bin'}:{home.environ['PATH']}", "TERM": "xterm"}
    argv = ["setsid", "--ctty", shutil.which(shell), *options, "-i"]
    with subprocess.Popen(argv, stdin=side, stdout=side, stderr=side, cwd=home.path, env=environ) as process:
        try:
            os.write(terminal, f"{setup}; touch ~/typed; cleanfw ready\n".encode())
            read_until(terminal, b"noted")
            for typed in CASES:
                os.write(terminal, f"cleanfw {typed}\t\n".encode())
                read_until(terminal, b"noted")
        finally:
            process.kill()
            os.close(terminal)
            os.close(side)
    assert (home / "typed").read_text().splitlines() == ["ready", *CASES.values()]


def test_another_shell_is_refused(home):
    assert "bash" in cleanfw(home, "completion", "csh", status=2).stderr
