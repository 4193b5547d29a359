"""The ways in which people change a producer's files. Each takes the path of one of them."""

import os
import stat


def _rewrite(path, content):
    mode = path.stat().st_mode
    path.chmod(mode | stat.S_IWUSR)
    path.write_bytes(content)
    path.chmod(mode)


def _flipped(path):
    content = path.read_bytes()
    return content[:-1] + (b" " if content[-1:] != b" " else b"\n")


def _copy_preserving(path):
    before = path.stat()
    _rewrite(path, _flipped(path))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def _beside(path):
    path.parent.chmod(path.parent.stat().st_mode | stat.S_IWUSR)
    return path.with_name("mine.txt")


def _move_in(path):
    _beside(path).write_text("only copy")
    os.utime(_beside(path), (1_500_000_000, 1_500_000_000))


EDITS = {
    "append": lambda path: _rewrite(path, path.read_bytes() + b"\n"),
    "same size": lambda path: _rewrite(path, _flipped(path)),
    "cp -p": _copy_preserving,
    "added": lambda path: _beside(path).write_text("only copy"),
    "moved in": _move_in,
    "deleted": lambda path: _beside(path) and path.unlink(),
}
