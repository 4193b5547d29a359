"""Ways to spoil one entry of a test home for a moment."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

Damage = Callable[[Path, Path], object]
"""Makes something at the first path, given where the original now is."""
HUGE = 256 << 30
_MAX_READ = 16 << 20


def start_of(original: Path) -> bytes:
    with original.open("rb") as file:
        return file.read(_MAX_READ)


def _cut(path: Path, original: Path) -> None:
    content = start_of(original)
    path.write_bytes(content[: len(content) // 2])


def _garbled(path: Path, original: Path) -> None:
    content = start_of(original)
    path.write_bytes(content[: len(content) // 4] + b'\xff\x00\xfe{["=\n' * 8)


def _misshapen(path: Path, original: Path) -> None:
    shape: Any = [None]
    with suppress(ValueError, AttributeError, RecursionError):
        shape = dict.fromkeys(json.loads(start_of(original)).keys(), 7)
    path.write_text(json.dumps(shape), encoding="utf-8")


def _huge(path: Path, original: Path) -> None:
    path.write_bytes(start_of(original))
    with suppress(OSError):  # sparse, so it takes no space; some file systems refuse the size
        os.truncate(path, HUGE)


MALFORMED: dict[str, Damage] = {
    "empty": lambda path, _: path.touch(),
    "cut in half": _cut,
    "garbled": _garbled,
    "JSON of another shape": _misshapen,
    "missing": lambda *_: None,
    "a directory": lambda path, _: path.mkdir(),
}
ENDLESS: dict[str, Damage] = {
    f"{HUGE >> 30} GiB long": _huge,
    "a FIFO": lambda path, _: os.mkfifo(path),
}


def linked(path: Path, original: Path) -> None:
    path.symlink_to(original)


@contextmanager
def damaged(path: Path, damage: Damage, home: Path) -> Iterator[None]:
    """The original waits at the top of the home, and comes back with its inode and its mtime."""
    aside = home / ".set-aside"
    with opened_up(path.parent):
        path.rename(aside)
        try:
            damage(path, aside)
            yield
        finally:
            if path.is_dir() and not path.is_symlink():
                path.rmdir()
            else:
                path.unlink(missing_ok=True)
            aside.rename(path)


@contextmanager
def opened_up(directory: Path) -> Iterator[None]:
    """Writable for a while, since some producers protect their folders; afterwards as it was."""
    before = directory.stat()
    directory.chmod(before.st_mode | 0o700)
    try:
        yield
    finally:
        directory.chmod(before.st_mode)
        os.utime(directory, ns=(before.st_atime_ns, before.st_mtime_ns))
