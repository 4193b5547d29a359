"""Typing at a program that runs on a pseudo-terminal, in a throwaway home."""

import os
import select
import subprocess
import termios

from support.tools import needs


class Keyboard:
    def __init__(self, home, *argv):
        needs("setsid")
        self._terminal, self._side = os.openpty()
        termios.tcsetwinsize(self._side, (24, 80))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self._side)
        environ = {**home.environ, "TERM": "xterm"}
        self.process = subprocess.Popen(["setsid", "--ctty", *argv], cwd=home.path, env=environ, **streams)

    def type(self, keys, *, until):
        os.write(self._terminal, keys.encode())
        seen = b""
        while until.encode() not in seen:
            assert select.select([self._terminal], [], [], 120)[0], seen
            seen += (data := os.read(self._terminal, 1 << 16))
            if b"\x1b[0c" in data:  # fish 4 waits for the terminal to say what it is
                os.write(self._terminal, b"\x1b[?62c")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)
        os.close(self._side)
