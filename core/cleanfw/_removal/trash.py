"""Moving things to the FreeDesktop trash of their own volume, and back. Nothing is ever copied."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes

from cleanfw._model.paths import as_prefix, basename, lineage, parent
from cleanfw._plugins.context import Context
from cleanfw._removal.outcomes import Move
from cleanfw._removal.refusals import Changed, Skip
from cleanfw._removal.rename import rename_new
from cleanfw._system.files import open_directory, read_bounded

_MAX_NAME = 200  # bytes, which leaves room for a counter and ".trashinfo"
_MAX_NAMESAKES = 100_000
_INSTEAD = "add --permanent to delete it instead"


@contextmanager
def _opened(path: str) -> Iterator[int]:
    descriptor = open_directory(path)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def move_to_trash(path: str, inode: int, context: Context) -> Move:
    trash, recorded = _choose(path, context)
    when = datetime.fromtimestamp(context.clock.now()).strftime("%Y-%m-%dT%H:%M:%S")
    text = f"[Trash Info]\nPath={quote_from_bytes(os.fsencode(recorded))}\nDeletionDate={when}\n".encode()
    stem = os.fsdecode(os.fsencode(basename(path))[:_MAX_NAME])
    with ExitStack() as stack:
        source, files, info = (
            stack.enter_context(_opened(p)) for p in (parent(path), f"{trash}/files", f"{trash}/info")
        )
        if os.lstat(basename(path), dir_fd=source).st_ino != inode:
            raise Changed(path)
        for number in range(_MAX_NAMESAKES):
            name = f"{stem}_{number}" if number else stem
            try:
                with context.user.acting():
                    descriptor = os.open(
                        f"{name}.trashinfo", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=info
                    )
            except FileExistsError:
                continue
            except OSError as error:
                raise Skip(f"cannot write in the trash {trash} ({error.strerror}); {_INSTEAD}") from None
            try:
                with open(descriptor, "wb") as file:
                    file.write(text)
                _move(source, basename(path), files, name)
            except OSError as error:
                os.unlink(f"{name}.trashinfo", dir_fd=info)
                if error.errno == errno.EEXIST:
                    continue
                why = "it is on another volume" if error.errno == errno.EXDEV else error.strerror
                raise Skip(f"cannot move it to the trash {trash} ({why}); {_INSTEAD}") from None
            return Move(Path(path), Path(trash, "files", name), inode)
    raise Skip(f"the trash holds too many items of this name; {_INSTEAD}")


def _move(source: int, name: str, target: int, new_name: str) -> None:
    """A directory must be writable to get a new parent, so a read-only one is opened up for the move."""
    status = os.lstat(name, dir_fd=source)
    if not stat.S_ISDIR(status.st_mode) or status.st_mode & stat.S_IWUSR:
        rename_new(source, name, target, new_name)
        return
    descriptor = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=source)
    try:
        os.fchmod(descriptor, stat.S_IMODE(status.st_mode) | stat.S_IWUSR)
        rename_new(source, name, target, new_name)
    finally:
        with suppress(OSError):
            os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
        os.close(descriptor)


def _choose(path: str, context: Context) -> tuple[str, str]:
    """The trash for `path`, made if need be, and the original location as that trash records it."""
    user, top = context.user, context.mounts.top(path)
    home_trash = os.path.realpath(os.path.join(user.xdg("data"), "Trash"))
    if context.mounts.top(home_trash) == top:
        choices = [(home_trash, path)]
    else:
        relative, shared = path[len(as_prefix(top)) :], as_prefix(top) + ".Trash"
        choices = [(f"{shared}-{user.uid}", relative)]
        with suppress(OSError):
            mode = os.lstat(shared).st_mode
            if stat.S_ISDIR(mode) and mode & stat.S_ISVTX:
                choices.insert(0, (f"{shared}/{user.uid}", relative))
    for trash, recorded in choices:
        try:
            with user.acting():
                for folder in (trash, f"{trash}/files", f"{trash}/info"):
                    if not os.path.lexists(folder):
                        os.makedirs(folder, 0o700, exist_ok=True)
                    status = os.lstat(folder)
                    if not stat.S_ISDIR(status.st_mode) or status.st_uid != user.uid:
                        raise OSError(errno.EPERM, "it is not a folder of yours")
            return trash, recorded
        except OSError as error:
            problem = f"{trash}: {error.strerror}"
    raise Skip(f"its volume has no usable trash ({problem}); {_INSTEAD}")


def _info_path(move: Move) -> Path:
    return move.location.parent.parent / "info" / f"{move.location.name}.trashinfo"


def is_in_trash(move: Move) -> bool:
    """Whether that very file is still there. Names and inode numbers are reused, so its record counts."""
    try:
        lines = read_bounded(str(_info_path(move)), 1 << 20).splitlines()
        recorded = [os.fsdecode(unquote_to_bytes(line[5:])) for line in lines if line.startswith(b"Path=")]
        is_ours = any(str(move.path).endswith("/" + path.lstrip("/")) for path in recorded)
        return is_ours and move.location.lstat().st_ino == move.inode
    except OSError:
        return False


def restore(move: Move, context: Context) -> None:
    path = str(move.path)
    if not is_in_trash(move):
        raise Skip("it is no longer in the trash")
    missing = [folder for folder in lineage(parent(path)) if not os.path.lexists(folder)]
    for folder in reversed(missing):
        with _opened(parent(folder)) as above, context.user.acting():
            os.mkdir(basename(folder), dir_fd=above)
    try:
        # As the user, since the history that names both ends is theirs to edit.
        with (
            context.user.acting(),
            _opened(str(move.location.parent)) as files,
            _opened(parent(path)) as target,
        ):
            _move(files, move.location.name, target, basename(path))
    except FileExistsError:
        raise Skip(f"something else is there now; the item is still at {move.location}") from None
    except NotADirectoryError:
        raise Skip(f"its folder is now a link or a file; the item is still at {move.location}") from None
    with suppress(OSError), context.user.acting():
        os.unlink(_info_path(move))
