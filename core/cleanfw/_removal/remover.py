"""Deleting proven trees: by descriptor, without recursion, following no link and crossing no mount."""

import errno
import fcntl
import os
import stat
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from cleanfw._model import remnants
from cleanfw._model.paths import as_prefix, basename, lineage, parent, within
from cleanfw._model.progress import Cancel
from cleanfw._removal.refusals import Cancelled, Changed, Skip
from cleanfw._removal.rename import rename_new
from cleanfw._scanning import tree
from cleanfw._scanning.listing import Summary, Tally, chunks, file_summary, stat_each
from cleanfw._scanning.tree import Tree
from cleanfw._system.files import LIST_DIRECTORY, open_directory
from cleanfw._system.mounts import mount_id

# A full directory cannot take a longer name, and overlayfs cannot rename one from a lower layer.
_CANNOT_RENAME = (errno.ENOSPC, errno.EDQUOT, errno.EXDEV)


class _Held(NamedTuple):
    """A part that has been renamed aside, or else is removed under its own name."""

    path: str
    folder: int
    name: str
    directory: int | None


class Remover:
    """Removes what `proven` describes. Each directory is compared with it just before it is emptied."""

    def __init__(self, proven: Tree, cancel: Cancel | None) -> None:
        self._proven, self._cancel = proven, cancel
        self.removed = 0
        self.errors: list[str] = []
        self.left: list[str] = []
        """Where the parts that could not be removed whole are now."""

    def remove(self, parts: Sequence[str]) -> None:
        """Rename every part aside, so that its producer sees all of it or none, and then delete them."""
        removed_before = self.removed
        with ExitStack() as descriptors:
            held: list[_Held] = []
            try:
                for path in parts:
                    held.append(self._set_aside(path, descriptors))
                while held and self._delete(held[0]):
                    held.pop(0)
            except (Skip, OSError):
                # It may hold something of the user's now, which a later run must not finish off.
                self._put_back(held)
                raise
            finally:
                if self.removed == removed_before:
                    self._put_back(held)
                self.left += [as_prefix(parent(part.path)) + part.name for part in held]

    def remove_inside(self, top: str, spared: Sequence[str]) -> None:
        """Remove what is in the directory `top`, except `spared` and the folders that lead there."""
        staying = set(spared)
        leading = {step for path in spared for step in lineage(parent(path)) if within(step, top)}
        pending, mount = [top], None
        self.left.append(top)
        while pending:
            directory = pending.pop()
            prefix = as_prefix(directory)
            with ExitStack() as descriptors:
                folder = _closing(descriptors, open_directory(parent(directory)))
                descriptor = _closing(
                    descriptors, os.open(basename(directory), LIST_DIRECTORY, dir_fd=folder)
                )
                mount = mount_id(descriptor) if mount is None else mount
                files, folders = self._check(descriptor, prefix, mount)
                self._unlink([name for name in files if prefix + name not in staying], descriptor, prefix)
            for path in (prefix + name for name in folders):
                if path in leading:
                    pending.append(path)
                elif path not in staying:
                    self.remove([path])

    def _set_aside(self, path: str, descriptors: ExitStack) -> _Held:
        name = basename(path)
        folder = _closing(descriptors, open_directory(parent(path)))
        rows = self._proven.rows_of([path])
        if not rows:
            raise Changed(path)
        expected, directory = Summary._make(rows[0]), None
        if self._proven.has_directory(path):
            directory = _closing(descriptors, os.open(name, LIST_DIRECTORY, dir_fd=folder))
            if mount_id(directory) != mount_id(folder) or os.fstat(directory).st_ino != expected.inode:
                raise Changed(path)
            _exclude_other_runs(directory)
        elif file_summary(os.lstat(name, dir_fd=folder)).shape != expected.shape:
            raise Changed(path)
        if remnants.verify(path, expected.inode):
            return _Held(path, folder, name, directory)

        by_ctime = directory is not None and not tree.has_hard_links(rows)
        watermark = remnants.Watermark(tree.newest_file(rows, by_ctime=by_ctime), by_ctime)
        aside = remnants.name(parent(path), expected.inode, watermark)
        try:
            rename_new(folder, name, folder, aside)
        except OSError as error:
            if error.errno not in _CANNOT_RENAME:
                raise
            aside = name
        return _Held(path, folder, aside, directory)

    def _put_back(self, held: list[_Held]) -> None:
        for position, part in enumerate(held):
            if part.name != basename(part.path):
                with suppress(OSError):
                    rename_new(part.folder, part.name, part.folder, basename(part.path))
                    held[position] = part._replace(name=basename(part.path))

    def _delete(self, part: _Held) -> bool:
        expected = Summary._make(self._proven.rows_of([part.path])[0])
        renamed = os.lstat(part.name, dir_fd=part.folder)
        # The rename went by name, so it may have caught something that was swapped in.
        if renamed.st_ino != expected.inode:
            raise Changed(part.path)
        errors = len(self.errors)
        if part.directory is None:
            if file_summary(renamed).shape != expected.shape:
                raise Changed(part.path)
            self._unlink([part.name], part.folder, as_prefix(parent(part.path)))
        else:
            self._empty(part.directory, as_prefix(part.path))
            self._remove_folder(part.name, part.folder, part.path, errors)
        return len(self.errors) == errors

    def _empty(self, top: int, prefix: str) -> None:
        """Only the current directory is open. The way back up is `..`, checked against what was left."""
        mount, errors = mount_id(top), len(self.errors)
        current = os.dup(top)
        try:
            above: list[tuple[str, list[str], str]] = []
            folders = self._clear(current, prefix, mount)
            while folders or above:
                descending = bool(folders)
                name = folders.pop() if descending else ".."
                following = os.open(name, LIST_DIRECTORY, dir_fd=current)
                os.close(current)
                current = following
                if descending:
                    above.append((prefix, folders, name))
                    prefix += name + "/"
                    folders = self._clear(current, prefix, mount)
                else:
                    prefix, folders, name = above.pop()
                    expected, status = Summary._make(self._proven.rows[prefix]), os.fstat(current)
                    if (status.st_dev, status.st_ino) != (expected.device, expected.inode):
                        raise Changed(prefix + name)
                    self._remove_folder(name, current, prefix + name, errors)
        finally:
            os.close(current)

    def _clear(self, descriptor: int, prefix: str, mount: int) -> list[str]:
        files, folders = self._check(descriptor, prefix, mount)
        self._unlink(files, descriptor, prefix)
        return folders

    def _check(self, descriptor: int, prefix: str, mount: int) -> tuple[list[str], list[str]]:
        """The files and folders of a directory that is still as it was proven."""
        if self._cancel and self._cancel():
            raise Cancelled
        own, tally = os.fstat(descriptor), Tally()
        files: list[str] = []
        folders: list[str] = []
        if prefix not in self._proven.rows or mount_id(descriptor) != mount:
            raise Changed(prefix[:-1])
        for chunk in chunks(descriptor):
            folders += [entry.name for entry in chunk if entry.is_dir(follow_symlinks=False)]
            entries, statuses = stat_each(
                [entry for entry in chunk if not entry.is_dir(follow_symlinks=False)]
            )
            files += [entry.name for entry in entries]
            if statuses:
                tally.add(statuses)
        then = Summary._make(self._proven.rows[prefix])
        same = (own.st_dev, own.st_ino, own.st_mtime_ns, tally.shape) == (
            then.device,
            then.inode,
            then.mtime,
            then.shape,
        )
        if not same or (tally.links == then.file_links and tally.ctimes != then.file_ctimes):
            raise Changed(prefix[:-1])
        if own.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            with suppress(OSError):
                os.fchmod(descriptor, stat.S_IMODE(own.st_mode) | stat.S_IRWXU)
        return files, folders

    def _unlink(self, names: list[str], folder: int, prefix: str) -> None:
        for name in names:
            try:
                os.unlink(name, dir_fd=folder)
                self.removed += 1
            except FileNotFoundError:
                continue
            except OSError as error:
                self.errors.append(f"{prefix}{name}: {error.strerror}")

    def _remove_folder(self, name: str, folder: int, path: str, errors_before: int) -> None:
        try:
            os.rmdir(name, dir_fd=folder)
            self.removed += 1
        except OSError as error:
            if error.errno != errno.ENOTEMPTY:
                self.errors.append(f"{path}: {error.strerror}")
            elif len(self.errors) == errors_before:
                raise Changed(path) from None


def _closing(descriptors: ExitStack, descriptor: int) -> int:
    descriptors.callback(os.close, descriptor)
    return descriptor


def _exclude_other_runs(directory: int) -> None:
    try:
        fcntl.flock(directory, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Skip("another program has locked it, perhaps a second cleanfw") from None
    except OSError:
        pass  # this file system has no such locks; the rename still admits only one run
