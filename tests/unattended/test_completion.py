"""Completion, by pressing Tab in the real shells."""

import shlex

import pytest

from support.cli import COMMAND, cleanfw
from support.keyboard import Keyboard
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


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(home, shell):
    needs(shell)
    # This cleanfw completes for real; a finished command line is only written down.
    script = f"""#!/bin/sh
    if [ -n "$_CLEANFW_COMPLETE" ] || [ ! -e ~/typed ]; then exec {shlex.join(COMMAND)} "$@"; fi
    IFS='|'; echo "$*" >> ~/typed; echo noted"""
    home.write("bin/cleanfw", script).chmod(0o755)
    home.write("my, notes.txt")
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)
    options, setup = SHELLS[shell]
    home.environ["PATH"] = f"{home / 'bin'}:{home.environ['PATH']}"
    with Keyboard(home, shell, *options, "-i") as keyboard:
        keyboard.type(f"{setup}; touch ~/typed; cleanfw ready\n", until="noted")
        for typed in CASES:
            keyboard.type(f"cleanfw {typed}\t\n", until="noted")
    assert (home / "typed").read_text().splitlines() == ["ready", *CASES.values()]


def test_another_shell_is_refused(home):
    assert "bash" in cleanfw(home, "completion", "csh", status=2).stderr
