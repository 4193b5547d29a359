"""Moving things to the FreeDesktop trash of their own volume, and back. Nothing is ever copied."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes

from cleanfw._model.paths import as_prefix, basename, lineage, parent, within
from cleanfw._plugins.context import Context
from cleanfw._removal.history import history_folder
from cleanfw._removal.outcomes import Move
from cleanfw._removal.refusals import INSTEAD, Changed, Skip, expecting
from cleanfw._removal.rename import rename_new
from cleanfw._system.files import closing, lstat, open_directory, read_bounded
from cleanfw._system.mounts import mount_id

_MAX_NAME = 200  # bytes, which leaves room for a counter and ".trashinfo"
_MAX_NAMESAKES = 100_000
_MAX_RECORD = 1 << 20
_RECORD = ".trashinfo"


@contextmanager
def _opened(path: str) -> Iterator[int]:
    descriptor = open_directory(path)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def move_to_trash(path: str, inode: int, context: Context, announce: Callable[[Move], None]) -> Move:
    """`announce` hears of the move before it is made."""
    user = context.user
    if within(history_folder(user), path):
        raise Skip(f"it holds cleanfw's history, without which nothing can be undone; {INSTEAD}")
    with ExitStack() as stack:
        with expecting(path):
            source = closing(stack, open_directory(parent(path)))
            status = os.lstat(basename(path), dir_fd=source)
        if status.st_ino != inode:
            raise Changed(path)
        if user.elevated and status.st_uid != user.uid and not within(path, user.home):
            raise Skip(f"it is not yours, so it does not go to your trash; {INSTEAD}")
        if not os.access(".", os.W_OK, dir_fd=source):  # deleting would fail too, so that is not offered
            raise Skip(f"its folder, {parent(path)}, is read-only or not yours")
        trash, recorded = _choose(path, context)
        files, info = (closing(stack, open_directory(f"{trash}/{name}")) for name in ("files", "info"))
        when = datetime.fromtimestamp(context.clock.now()).strftime("%Y-%m-%dT%H:%M:%S")
        text = f"[Trash Info]\nPath={quote_from_bytes(os.fsencode(recorded))}\nDeletionDate={when}\n"
        for name in _free_names(basename(path), files, info):
            move = Move(Path(path), Path(trash, "files", name), inode)
            announce(move)
            try:
                # As the user, so that nothing goes in that they could not take out again.
                with user.acting(), _record(info, name, text):
                    _move(source, basename(path), files, name)
            except FileExistsError:
                continue
            except OSError as error:
                raise Skip(f"cannot move it to the trash {trash} ({error.strerror}); {INSTEAD}") from None
            return move
    raise Skip(f"the trash holds too many items of this name; {INSTEAD}")


def _free_names(name: str, files: int, info: int) -> Iterator[str]:
    while len(os.fsencode(name)) > _MAX_NAME:  # by characters, so that the name stays valid text
        name = name[:-1]
    for number in range(_MAX_NAMESAKES):
        free = f"{name}_{number}" if number else name
        places = ((free, files), (free + _RECORD, info))
        if not any(os.access(one, os.F_OK, dir_fd=at, follow_symlinks=False) for one, at in places):
            yield free


@contextmanager
def _record(info: int, name: str, text: str) -> Iterator[None]:
    """The record comes first, and claims the name. It is taken back if the move fails."""
    descriptor = os.open(name + _RECORD, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=info)
    try:
        with open(descriptor, "wb") as file:
            file.write(text.encode())
        yield
    except OSError:
        os.unlink(name + _RECORD, dir_fd=info)
        raise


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


def _volume(path: str) -> tuple[int, int]:
    """What a rename cannot leave: a mount, and within it a btrfs subvolume. `path` need not exist yet."""
    with _opened(next(filter(os.path.isdir, lineage(path)))) as folder:
        return mount_id(folder), os.fstat(folder).st_dev


def _choose(path: str, context: Context) -> tuple[str, str]:
    """The trash for `path`, made if need be, and the original location as that trash records it."""
    user, volume = context.user, _volume(parent(path))
    home_trash = os.path.realpath(os.path.join(user.xdg("data"), "Trash"))
    if _volume(home_trash) == volume:
        choices = [(home_trash, path)]
    else:
        top = context.mounts.top(path)
        # Other programs look for a trash only at the top of a mount.
        if _volume(top) != volume:
            raise Skip(f"its volume has no usable trash (it is a subvolume that is not mounted); {INSTEAD}")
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
    raise Skip(f"its volume has no usable trash ({problem}); {INSTEAD}")


def _info_path(move: Move) -> Path:
    return move.location.parent.parent / "info" / (move.location.name + _RECORD)


def _recorded(move: Move) -> list[bytes] | None:
    """The lines of the record that bears this move's name."""
    try:
        return read_bounded(str(_info_path(move)), _MAX_RECORD).splitlines()
    except OSError:
        return None


def _is_record_of(move: Move, lines: list[bytes] | None) -> bool:
    paths = (os.fsdecode(unquote_to_bytes(line[5:])) for line in lines or () if line.startswith(b"Path="))
    return any(str(move.path).endswith("/" + path.lstrip("/")) for path in paths)


def _inode(path: Path) -> int | None:
    try:
        return lstat(str(path)).st_ino
    except OSError:
        return None


def is_in_trash(move: Move) -> bool:
    """Whether that very file is still there. Names and inode numbers are reused, so its record counts."""
    return _inode(move.location) == move.inode and _is_record_of(move, _recorded(move))


def is_in_place(move: Move) -> bool:
    return _inode(move.path) == move.inode


def left_its_record(move: Move) -> bool:
    """Whether a kill came between writing the record and the move, or between the way back and its end."""
    if not is_in_place(move) or _inode(move.location) is not None:
        return False
    lines = _recorded(move)
    return lines == [] or _is_record_of(move, lines)


def restore(move: Move, context: Context) -> None:
    if is_in_trash(move):
        _move_back(move, context)
    elif not left_its_record(move):
        raise Skip("it is no longer in the trash")
    with suppress(OSError), context.user.acting():
        os.unlink(_info_path(move))


def _move_back(move: Move, context: Context) -> None:
    path = str(move.path)
    missing = [folder for folder in lineage(parent(path)) if _inode(Path(folder)) is None]
    try:
        # As the user, since the history that names both ends is theirs to edit.
        with context.user.acting():
            for folder in reversed(missing):
                with _opened(parent(folder)) as above:
                    os.mkdir(basename(folder), dir_fd=above)
            with _opened(str(move.location.parent)) as files, _opened(parent(path)) as target:
                _move(files, move.location.name, target, basename(path))
    except FileExistsError:
        raise Skip(f"something else is there now; the item is still at {move.location}") from None
    except NotADirectoryError:
        raise Skip(f"its folder is now a link or a file; the item is still at {move.location}") from None
