"""The caches and profiles of Firefox, and of Thunderbird and the browsers that are built from it."""

import hashlib
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import evolve

from cleanfw import Adapter, Content, Fact, Host, Lock, Namespace, Proof, Recovery, Unproven
from cleanfw.kit import Files, Store
from cleanfw_adapters.apps._profiles import VARIABLES, held_back, is_locked, profiles_of

_PROFILE_FILES = (".parentlock", "times.json", "compatibility.ini", "places.sqlite", "key4.db")
_CHUNK = 256 << 10
_MAX_KEY = 4 << 20


def _named_by_key(path: str, host: Host) -> Unproven | None:
    """An entry ends with its metadata, and is named by the SHA-1 of the key in there."""
    if not host.removing(path):
        return None
    with host.open(path) as file:
        try:
            file.seek(-4, os.SEEK_END)
            (size,) = struct.unpack(">I", file.read(4))
            file.seek(size + 4 + 2 * -(-size // _CHUNK))
            key = file.read(min(struct.unpack(">8I", file.read(32))[6], _MAX_KEY))
        except (OSError, struct.error):
            key = b""
    if os.path.basename(path) == hashlib.sha1(key, usedforsecurity=False).hexdigest().upper():
        return None
    return Unproven(path, "is not a whole entry of Firefox's cache", content=Content.UNKNOWN)


_STORES = {
    "cache2": Store(
        "",
        "Firefox's cache of web pages",
        Files(r"entries/[0-9A-F]{40}", check=_named_by_key),
        own=r"index(\.log|\.tmp)?|ce_[\w=+-]*|(doomed|trash\d+)/[0-9A-F]+",
    ),
    "startupCache": Store(
        "",
        "Firefox's cache of compiled scripts",
        (
            Files(r"startupCache\.\d\.\w+", starts=b"startupcache"),
            Files(r"webext\.sc\.lz4", starts=b"mozJSSCLz4"),
            Files(r"(script|url)Cache[\w-]*\.bin", starts=(b"mozXDRcache", b"mozURLcache")),
        ),
        restore="Firefox fills it again",
        recovery=Recovery.REBUILD,
    ),
}


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="The caches of Firefox and its relatives; protects their profiles",
        markers=("prefs.js", *_STORES),
        nested=False,
        proofs=(Proof.CACHE_FORMAT,),
        variables=VARIABLES,
    )


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name not in _STORES:
        is_signed = host.head(root, 64).startswith(b"// Mozilla User Preferences")
        if is_signed or any(host.stat(root.with_name(name)) for name in _PROFILE_FILES):
            yield Namespace(root.parent, "a Firefox profile, with its logins and data")
        return
    locks = [profile / ".parentlock" for profile in profiles_of(root.parent, host)]
    reason = "the browser is running; close it first" if any(is_locked(one, host) for one in locks) else ""
    store = evolve(_STORES[root.name], locks=tuple(Lock(one, "fcntl") for one in locks))
    yield from held_back(store, root, reason, host)


def cleanfw_sample(home: Any) -> None:
    key = b":https://example.test/"
    metadata = bytes(6) + struct.pack(">8I", 4, 1, 0, 0, 0, 0, len(key), 0) + key
    name = hashlib.sha1(key, usedforsecurity=False).hexdigest().upper()
    home.write(f".cache/mozilla/firefox/a.default/cache2/entries/{name}", b"page" + metadata + b"\0\0\0\4")
    home.write(".mozilla/firefox/a.default/prefs.js", "// Mozilla User Preferences\n")
    home.write(".mozilla/firefox/a.default/.parentlock", "")
