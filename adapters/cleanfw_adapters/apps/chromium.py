"""Chromium's caches and profiles, in any browser of its family and in Electron apps."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cleanfw import Adapter, Fact, Host, Namespace, Proof, Recovery
from cleanfw.kit import Files, Store
from cleanfw_adapters.apps._profiles import VARIABLES, held_back, is_locked, profiles_of

SIMPLE_MAGIC = bytes.fromhex("305c72a71b6dfbfc")
_BLOCK_INDEX_MAGIC = bytes.fromhex("c3ca03c1")
_SIMPLE = Files(r"(?P<entry>[0-9a-f]{16})_[01s]", starts=SIMPLE_MAGIC)
# These files point into each other, so they are one entry.
_BLOCKS = (
    Files(r"(?P<entry>)index", starts=_BLOCK_INDEX_MAGIC),
    Files(r"(?P<entry>)data_\d+", starts=bytes.fromhex("c3ca04c1")),
    Files(r"(?P<entry>)f_[0-9a-f]{6,8}"),
)
# Pages keep data of their own in the same format, so only these folders are caches.
_CACHES = {
    "Cache": ("web pages", Recovery.DOWNLOAD),
    "Code Cache": ("compiled scripts", Recovery.REBUILD),
    **dict.fromkeys(
        (
            "GPUCache",
            "DawnCache",
            "DawnGraphiteCache",
            "DawnWebGPUCache",
            "GrShaderCache",
            "GraphiteDawnCache",
        ),
        ("compiled shaders", Recovery.REBUILD),
    ),
}
_DATABASE_LOCKS = ("LOCK", "Local Storage/leveldb/LOCK", "Session Storage/LOCK")
_PROFILE = "a browser's or an app's profile, with its logins and data"


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="The caches of Chromium's family and of Electron apps; protects their profiles",
        markers=("Local State", "Local Storage", *_CACHES),
        nested=False,
        proofs=(Proof.CACHE_FORMAT,),
        variables=VARIABLES,
    )


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name not in _CACHES:
        if host.head(root, 1) == b"{" or host.is_dir(root / "leveldb"):
            yield Namespace(root.parent, _PROFILE)
    elif host.is_dir(root) and (stores := list(_stores(root, host))):
        reason = _running(root.parent, host)
        for store in stores:
            yield from held_back(store, root, reason, host)


def _stores(cache: Path, host: Host) -> Iterator[Store]:
    kind, recovery = _CACHES[cache.name]
    what, restore = f"Chromium's cache of {kind}", "the app fills it again"
    for name in {"Cache": ("Cache_Data", ""), "Code Cache": ("js", "wasm", "webui_js")}.get(
        cache.name, ("",)
    ):
        index = host.head(cache / name / "index", 8)
        if index.startswith(_BLOCK_INDEX_MAGIC):
            yield Store(name, what, _BLOCKS, restore=restore, recovery=recovery)
        elif index == SIMPLE_MAGIC or (name and host.is_dir(cache / name)):
            # The app sees that its index is older than the folder, and lists the entries anew.
            own = r"index|index-dir/(the-real|temp)-index|todelete_\w+"
            yield Store(name, what, _SIMPLE, own=own, restore=restore, recovery=recovery)
        else:
            continue
        if cache.name == "Cache":
            return  # older versions keep the entries one level up


def _running(folder: Path, host: Host) -> str:
    """Why the app with caches in `folder` seems to be running. Not every app takes the singleton lock."""
    for profile in profiles_of(folder, host):
        if any(
            is_locked(top / lock, host) for top in (profile, profile / "Default") for lock in _DATABASE_LOCKS
        ):
            return "the app is running; close it first"
        for top in (profile, *profile.parents[:2]):
            if reason := _singleton(top / "SingletonLock", host):
                return reason
    return ""


def _singleton(lock: Path, host: Host) -> str:
    """The link names a machine and a process, and outlives an app that was killed."""
    try:
        machine, _, pid = os.readlink(lock).rpartition("-")
    except OSError:
        return ""
    if machine != os.uname().nodename:
        return f"the app may be running on {machine}"
    # A sandbox numbers its processes from 1, which outside it are kernel threads with no command line.
    return "the app is running; close it first" if host.head(f"/proc/{pid}/cmdline", 1) else ""


def cleanfw_sample(home: Any) -> None:
    home.write(".config/chromium/Local State", "{}")
    home.write(".config/chromium/Default/Local Storage/leveldb/LOCK", "")
    home.write(".config/chromium/Default/GPUCache/index", _BLOCK_INDEX_MAGIC)
    for name in ("index", "0123456789abcdef_0"):
        home.write(f".cache/chromium/Default/Cache/Cache_Data/{name}", SIMPLE_MAGIC)
