"""Running the real command in a throwaway home."""

import json
import os
import subprocess
import sys

from cleanfw._disk.walk import IN_USE
from support.tools import needs

COMMAND = (sys.executable, "-m", "cleanfw")


def without_capabilities():
    """A prefix under which root is bound by file permissions, as any other user is."""
    if os.geteuid() != 0:
        return ()
    needs("setpriv")
    return ("setpriv", "--bounding-set=-all", "--inh-caps=-all")


def cleanfw(home, *arguments, status=0, env=None, cwd=".", prefix=()):
    """Run cleanfw and check its exit status. Commands that remove must be given explicit paths."""
    done = subprocess.run(
        [*prefix, *COMMAND, *map(os.fspath, arguments)],
        cwd=home / cwd,
        env={**home.environ, "PYTHONSAFEPATH": "1", "CLEANFW_WALKER": IN_USE, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="backslashreplace",
        timeout=180,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def cleanfw_json(home, *arguments, **options):
    return json.loads(cleanfw(home, *arguments, "--json", **options).stdout)
