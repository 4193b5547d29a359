"""Finding the profile that a browser's cache belongs to, and telling whether the browser is running."""

import fcntl
import os
import struct
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Content, Disposable, Fact, Host, IncompleteError, Provenance, Unproven
from cleanfw.kit import Store

VARIABLES = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME")
# Beside a cache home: a plain home's settings, Flatpak's, and Snap's, which has them for each revision.
_CONFIG_HOMES = (".config", "config", "../current/.config")


def profiles_of(folder: Path, host: Host) -> list[Path]:
    """The profile whose caches lie in `folder` is right there, or has that name among the settings."""
    homes = [(above, above.parent) for above in folder.parents if above.name in (".cache", "cache")]
    profiles = [folder]
    if host.xdg("cache") in folder.parents:
        homes.append((host.xdg("cache"), host.home))
        profiles.append(host.xdg("config") / folder.relative_to(host.xdg("cache")))
    for cache, home in homes:
        name = folder.relative_to(cache)
        profiles += [home / f".{name}", *(home / config / name for config in _CONFIG_HOMES)]
    return list(dict.fromkeys(profile.resolve() for profile in profiles if os.path.isdir(profile)))


def is_locked(file: Path, host: Host) -> bool:
    """Whether any process holds an `fcntl` lock on `file`, even one in a sandbox. Asking takes no lock."""
    if not host.is_file(file):
        return False
    # `struct flock` starts with the type on every Linux, and zeros ask about the whole file.
    question = struct.pack("h", fcntl.F_WRLCK).ljust(64, b"\0")
    try:
        with host.open(file) as opened:
            return bool(
                struct.unpack_from("h", fcntl.fcntl(opened, fcntl.F_GETLK, question))[0] != fcntl.F_UNLCK
            )
    except (IncompleteError, OSError):
        return True


def held_back(store: Store, root: Path, reason: str, host: Host) -> Iterator[Fact]:
    """The facts about `store`, and `reason`, if there is one, why it stays for now."""
    for fact in store.inspect(root, host):
        yield fact
        if reason and isinstance(fact, Disposable):
            how = Provenance.PROCESS_OBSERVATION
            yield Unproven(fact.path, reason, content=Content.VERIFIED, provenance=how)
