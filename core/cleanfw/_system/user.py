"""Whose home this is, and how to act for them under `sudo`."""

import errno
import os
import pwd
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from attrs import frozen

from cleanfw._model.errors import InputError

_XDG_DEFAULTS = {"cache": ".cache", "config": ".config", "data": ".local/share", "state": ".local/state"}


@frozen
class User:
    environ: Mapping[str, str]
    home: str
    uid: int
    gid: int
    elevated: bool
    """We are root on behalf of this user."""

    @classmethod
    def of(cls, environ: Mapping[str, str] | None = None) -> "User":
        environ = dict(os.environ if environ is None else environ)
        uid, gid = os.geteuid(), os.getegid()
        home = environ.get("HOME", "")
        if not os.path.isabs(home):
            home = home_of(uid)
        if not home:
            raise InputError("HOME is not set to an absolute path; set it and try again")
        if uid == 0:
            if _is_id(environ.get("SUDO_UID", "")):
                uid = int(environ["SUDO_UID"])
                gid = int(environ["SUDO_GID"]) if _is_id(environ.get("SUDO_GID", "")) else uid
                # sudo resets HOME, but the keep rules that matter are those of whoever ran it.
                if home == home_of(0):
                    home = home_of(uid) or home
            else:
                with suppress(OSError):
                    owner = os.stat(home)
                    uid, gid = owner.st_uid, owner.st_gid
        environ["HOME"] = home
        return cls(environ, os.path.realpath(home), uid, gid, uid != os.geteuid())

    @property
    def groups(self) -> list[int]:
        try:
            return os.getgrouplist(pwd.getpwuid(self.uid).pw_name, self.gid)
        except KeyError:
            return [self.gid]

    def variable_path(self, name: str) -> str | None:
        """An environment variable as a real path. Empty or relative counts as unset."""
        value = self.environ.get(name, "")
        return os.path.realpath(value) if os.path.isabs(value) else None

    def xdg(self, kind: str) -> str:
        default = os.path.join(self.home, _XDG_DEFAULTS[kind])
        return self.variable_path(f"XDG_{kind.upper()}_HOME") or os.path.realpath(default)

    def expand(self, path: str) -> str:
        """`path` with a leading `~` or `$HOME` replaced."""
        head, slash, rest = path.partition("/")
        if head in ("~", "$HOME", "${HOME}"):
            return self.home + slash + rest
        return os.path.expanduser(path) if head.startswith("~") else path

    @contextmanager
    def acting(self) -> Iterator[None]:
        """Under `sudo`, create files as the user: they own the result, and their links mislead no root.

        Nothing may be imported meanwhile, not even a codec: the user may be unable to read the interpreter.
        """
        if not self.elevated or os.geteuid() != 0:
            yield
            return
        with ExitStack() as back:
            try:
                groups, group = os.getgroups(), os.getegid()
                os.setgroups(self.groups)
                back.callback(os.setgroups, groups)
                os.setegid(self.gid)
                back.callback(os.setegid, group)
                os.seteuid(self.uid)
                back.callback(os.seteuid, 0)
            except OSError:
                cause = f"root may not act as user {self.uid} here, so run cleanfw as that user"
                raise OSError(errno.EPERM, cause) from None
            yield


def _is_id(text: str) -> bool:
    return text.isdecimal() and len(text) <= 10 and int(text) < (1 << 32) - 1


def home_of(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_dir
    except (KeyError, OverflowError):
        return ""
