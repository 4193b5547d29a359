"""Holding a producer's lock from another process, as the producer would."""

import subprocess
import sys
from contextlib import contextmanager

_HOLD = """
import fcntl, sys
lock = open(sys.argv[2], "a")
getattr(fcntl, sys.argv[1])(lock, fcntl.LOCK_EX)
print(flush=True)
input()
"""


@contextmanager
def lock_held(path, call="flock"):
    command = [sys.executable, "-I", "-c", _HOLD, call, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        try:
            yield
        finally:
            holder.communicate(b"\n")
