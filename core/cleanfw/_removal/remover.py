"""Deleting proven trees: by descriptor, without recursion, following no link and crossing no mount."""

import errno
import os
import stat
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from cleanfw._disk.listing import Summary, file_summary
from cleanfw._disk.measure import measure_folder
from cleanfw._disk.remnants import IGNORE_FILE
from cleanfw._disk.tree import Tree
from cleanfw._model.paths import as_prefix, basename, lineage, nearest, parent
from cleanfw._model.progress import Cancel
from cleanfw._removal.aside import Part, hidden, put_back, set_aside, take_hold
from cleanfw._removal.refusals import VANISHED, Cancelled, Changed, expecting
from cleanfw._system.files import LIST_DIRECTORY, closing, open_directory
from cleanfw._system.mounts import mount_id


class Remover:
    """Removes what `proven` describes. Each directory is compared with it just before it is emptied."""

    def __init__(self, proven: Tree, cancel: Cancel | None, locked: Collection[str], *, hide: bool) -> None:
        """With `hide`, a folder that is set aside gets an ignore file, so that Git never adds a remnant."""
        self._proven, self._cancel, self._locked, self._hide = proven, cancel, locked, hide
        self._amended: dict[str, Summary] = {}
        self.removed = 0
        self.errors: list[str] = []
        self.left: list[str] = []
        """Where the parts that could not be removed whole are now."""

    def remove_item(self, parts: Sequence[str], spared: Sequence[str], *, top_stays: bool) -> None:
        """A part that holds something `spared` is only emptied of the rest."""
        staying = set(spared)
        leading = {step for folder in set(map(parent, spared)) for step in lineage(folder)}
        leading.update(parts[:top_stays])
        going = [part for part in parts if not nearest(part, staying)]
        for part in going:
            if part in leading:
                self._remove_inside(part, staying, leading)
        self._remove([part for part in going if part not in leading])

    @contextmanager
    def writing(self, paths: Sequence[str], folder: int | None = None) -> Iterator[None]:
        """Expect what we ourselves do to these files of one directory, which may be open as `folder`."""
        directory, names = parent(paths[0]), list(map(basename, paths))
        if not self._proven.has_directory(directory):
            yield
            return
        with ExitStack() as held, expecting(directory):
            folder = closing(held, open_directory(directory)) if folder is None else folder
            expected, old = self._expected(as_prefix(directory)), _summaries(names, folder)
            if os.fstat(folder).st_mtime_ns != expected.mtime:
                raise Changed(directory)
            yield
            new = expected._replace(mtime=os.fstat(folder).st_mtime_ns)
            self._amended[as_prefix(directory)] = _exchanged(new, old, _summaries(names, folder))

    def _expected(self, prefix: str) -> Summary:
        return self._amended.get(prefix) or Summary._make(self._proven.rows[prefix])

    def _remove(self, paths: Sequence[str]) -> None:
        """Rename every part aside, and then delete them."""
        removed_before, changed = self.removed, False
        with ExitStack() as descriptors:
            parts = [take_hold(path, self._proven, self._locked, descriptors) for path in paths]
            try:
                set_aside(parts)
                for position, part in enumerate(parts if self._hide else ()):
                    if part.directory is not None and part.name == part.aside:
                        with self.writing([f"{part.path}/{IGNORE_FILE}"], part.directory):
                            parts[position] = hidden(part)
                while parts and self._delete(parts[0]):
                    parts.pop(0)
            except Changed:
                changed = True
                raise
            finally:
                # What changed may hold something of the user's now, which a later run must not finish off.
                # Anything else that is half gone stays aside, where its producer does not see it.
                if changed or self.removed == removed_before:
                    parts = put_back(parts)
                self.left += [part.location for part in parts]

    def _remove_inside(self, top: str, staying: Container[str], leading: Container[str]) -> None:
        """Remove what is in the directory `top`, except what is `staying` and the folders `leading` there."""
        pending, mount = [top], None
        self.left.append(top)
        while pending:
            directory = pending.pop()
            prefix = as_prefix(directory)
            with ExitStack() as held:
                with expecting(directory):
                    way = closing(held, open_directory(directory))
                    descriptor = closing(held, os.open(".", LIST_DIRECTORY, dir_fd=way))
                mount = mount_id(descriptor) if mount is None else mount
                held.callback(_restore_mode, descriptor, os.fstat(descriptor).st_mode)
                files, folders = self._check(descriptor, prefix, mount)
                self._unlink([name for name in files if prefix + name not in staying], descriptor, prefix)
                for path in (prefix + name for name in folders if prefix + name not in staying):
                    if path in leading:
                        pending.append(path)
                    else:
                        self._remove_entry(path)

    def _remove_entry(self, path: str) -> None:
        try:
            self._remove([path])
        except OSError as error:
            self.errors.append(f"{path}: {error.strerror}")

    def _delete(self, part: Part) -> bool:
        with expecting(part.path):
            renamed = os.lstat(part.name, dir_fd=part.folder)
        # The rename went by name, so it may have caught something that was swapped in.
        if renamed.st_ino != part.expected.inode:
            raise Changed(part.path)
        errors = len(self.errors)
        if part.directory is None:
            if file_summary(renamed).shape != part.expected.shape:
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
            files, folders = self._check(current, prefix, mount)
            last = [name for name in files if name == IGNORE_FILE and self._hide]
            self._unlink([name for name in files if name not in last], current, prefix)
            while folders or above:
                descending = bool(folders)
                name = folders.pop() if descending else ".."
                try:
                    following = os.open(name, LIST_DIRECTORY, dir_fd=current)
                except VANISHED:
                    raise Changed(prefix + name) from None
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
            if len(self.errors) == errors:
                self._unlink(last, current, prefix)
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
        if prefix not in self._proven.rows or mount_id(descriptor) != mount:
            raise Changed(prefix[:-1])
        try:
            found, folders = measure_folder(descriptor)
        except VANISHED:
            raise Changed(prefix[:-1]) from None
        if not found.matches(self._expected(prefix)):
            raise Changed(prefix[:-1])
        own = os.fstat(descriptor)
        if own.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            with suppress(OSError):
                os.fchmod(descriptor, stat.S_IMODE(own.st_mode) | stat.S_IRWXU)
        return found.names.split("/") if found.names else [], folders

    def _unlink(self, names: list[str], folder: int, prefix: str) -> None:
        for name in names:
            try:
                os.unlink(name, dir_fd=folder)
                self.removed += 1
            except FileNotFoundError:
                continue
            except IsADirectoryError:
                raise Changed(prefix + name) from None
            except OSError as error:
                self.errors.append(f"{prefix}{name}: {error.strerror}")

    def _remove_folder(self, name: str, folder: int, path: str, errors_before: int) -> None:
        try:
            os.rmdir(name, dir_fd=folder)
            self.removed += 1
        except VANISHED:
            raise Changed(path) from None
        except OSError as error:
            if error.errno != errno.ENOTEMPTY:
                self.errors.append(f"{path}: {error.strerror}")
            elif len(self.errors) == errors_before:
                raise Changed(path) from None


def _summaries(names: Sequence[str], folder: int) -> list[Summary]:
    found = []
    for name in names:
        with suppress(FileNotFoundError):
            found.append(file_summary(os.lstat(name, dir_fd=folder)))
    return found


def _exchanged(folder: Summary, old: list[Summary], new: list[Summary]) -> Summary:
    """What a folder is compared by are sums over its files, so some files can be exchanged for others."""
    for sign, file in [(-1, file) for file in old] + [(1, file) for file in new]:
        folder = folder._replace(
            shape=folder.shape + sign * file.shape,
            file_ctimes=folder.file_ctimes + sign * file.file_ctimes,
            file_links=folder.file_links + sign * file.file_links,
        )
    return folder


def _restore_mode(descriptor: int, mode: int) -> None:
    """A read-only directory that stays was opened up only for the removal."""
    if mode & stat.S_IRWXU != stat.S_IRWXU:
        with suppress(OSError):
            os.fchmod(descriptor, stat.S_IMODE(mode))
