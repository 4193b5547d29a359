"""Renaming an item's parts aside, so that its producer sees all of it or none."""

import errno
import fcntl
import os
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from cleanfw._disk import remnants
from cleanfw._disk.listing import Summary, file_summary
from cleanfw._disk.tree import Tree
from cleanfw._disk.watermarks import watermark_of
from cleanfw._model.facts import StrPath
from cleanfw._model.paths import as_prefix, basename, parent
from cleanfw._removal.refusals import Changed, Skip, expecting
from cleanfw._removal.rename import rename_new
from cleanfw._system.files import LIST_DIRECTORY, closing, open_directory
from cleanfw._system.mounts import mount_id

# A full directory cannot take a longer name, and overlayfs cannot rename one from a lower layer.
_CANNOT_RENAME = (errno.ENOSPC, errno.EDQUOT, errno.EXDEV)


class Part(NamedTuple):
    """One of an item's paths, found to be what was proven, and held by descriptor."""

    path: str
    expected: Summary
    folder: int
    directory: int | None
    name: str
    """What it is called now."""
    aside: str
    is_hidden: bool = False
    """This run gave it an ignore file."""

    @property
    def location(self) -> str:
        return as_prefix(parent(self.path)) + self.name


def take_hold(path: str, proven: Tree, locked: Collection[str], descriptors: ExitStack) -> Part:
    """`locked` are the paths that this run has locked already, as their producer would."""
    name, rows = basename(path), proven.rows_of([path])
    if not rows:
        raise Changed(path)
    expected, directory = Summary._make(rows[0]), None
    with expecting(path):
        folder = closing(descriptors, open_directory(parent(path)))
        if proven.has_directory(path):
            directory = closing(descriptors, os.open(name, LIST_DIRECTORY, dir_fd=folder))
            if mount_id(directory) != mount_id(folder) or os.fstat(directory).st_ino != expected.inode:
                raise Changed(path)
            if path not in locked:
                _exclude_other_runs(directory)
        elif file_summary(os.lstat(name, dir_fd=folder)).shape != expected.shape:
            raise Changed(path)
    if remnants.verify(path, expected.inode):
        return Part(path, expected, folder, directory, name, name)
    aside = remnants.name(parent(path), expected.inode, watermark_of(proven, path))
    return Part(path, expected, folder, directory, name, aside)


def _exclude_other_runs(directory: int) -> None:
    try:
        fcntl.flock(directory, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Skip("another program has locked it, perhaps a second cleanfw") from None
    except OSError:
        pass  # this file system has no such locks; the rename still admits only one run


def set_aside(parts: list[Part]) -> None:
    """Updates `parts` as it goes, so that the caller knows where each is if this fails."""
    with ExitStack() as pointers:
        for part in parts[1:]:
            name, text = remnants.pointer(part.aside, part.path, parts[0].path)
            with suppress(OSError):  # a full disk must not stop a clean
                os.symlink(text, name, dir_fd=part.folder)
                pointers.callback(_drop_pointer, name, part.folder)
        for position, part in enumerate(parts):
            if part.name == part.aside:
                continue
            try:
                with expecting(part.path):
                    rename_new(part.folder, part.name, part.folder, part.aside, target_is_ours=True)
                parts[position] = part._replace(name=part.aside)
            except OSError as error:
                if error.errno not in _CANNOT_RENAME:
                    raise


def _drop_pointer(name: str, folder: int) -> None:
    with suppress(OSError):
        os.unlink(name, dir_fd=folder)


def hidden(part: Part) -> Part:
    """An ignore file that is there already stays as it is, and a full disk must not stop a clean."""
    with suppress(OSError):
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(remnants.IGNORE_FILE, flags, 0o644, dir_fd=part.directory), "wb") as file:
            part = part._replace(is_hidden=True)
            file.write(remnants.IGNORE_ALL)
    return part


def holds_remnants(folder: StrPath) -> bool:
    """Whether a run seems to have been cut short here. Only a scan can tell for sure."""
    try:
        with os.scandir(folder) as entries:
            return any(entry.name.startswith(remnants.PREFIX) for entry in entries)
    except OSError:
        return False


def put_back(parts: Sequence[Part]) -> list[Part]:
    """Give each part its own name again, unless something else has taken it."""
    return [_put_back(part) for part in parts]


def _put_back(part: Part) -> Part:
    if part.name != basename(part.path):
        with suppress(OSError):
            rename_new(part.folder, part.name, part.folder, basename(part.path))
            part = part._replace(name=basename(part.path))
            if part.is_hidden and remnants.has_our_ignore_file(part.path):
                os.unlink(remnants.IGNORE_FILE, dir_fd=part.directory)
    return part
