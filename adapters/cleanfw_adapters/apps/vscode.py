"""VS Code and its forks, each found by the files that the editor itself keeps."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Content,
    Fact,
    Host,
    IncompleteError,
    Namespace,
    Proof,
    Recovery,
    Unproven,
)
from cleanfw.kit import Files, Store, installation, naming
from cleanfw_adapters.apps._unpacked import unchanged
from cleanfw_adapters.apps.chromium import SIMPLE_MAGIC

_COMMIT = "[0-9a-f]{40}"
_SERVER = re.compile(r"([A-Z][a-z]+-[0-9a-f]{7})[0-9a-f]{33}(\.staging)?")
_SERVER_FILES = ("log.txt", "pid.txt")
_DAY = 86_400
_MAX_LIST = 16 << 20
_COMPILED = (
    Files(r"chrome/(js|wasm)/([0-9a-f]{16}_[01s]|index)", starts=SIMPLE_MAGIC),
    Files(r"chrome/(js|wasm)/index-dir/the-real-index|[\w.-]+-[0-9a-f]{32}\.code"),
)
_PACKAGES = Store(
    "",
    "the editor's downloaded extension packages",
    Files(r"[\w-]+\.[\w-]+-\d+\.\d+\.\d+(-[a-z]+(-[a-z0-9]+)?)?(\.sigzip)?", starts=b"PK"),
)


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Obsolete extensions, old code caches and evicted servers of VS Code and its forks",
        markers=tuple(_MARKERS),
        nested=False,
        proofs=(Proof.PRODUCER_METADATA, Proof.CACHE_FORMAT),
    )


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    return _MARKERS[root.name](root, host)


def _read(file: Path, host: Host) -> Any:
    with suppress(IncompleteError, ValueError, RecursionError):
        return json.loads(host.read(file, _MAX_LIST))
    return None


def _live_extensions(listing: Path, host: Host) -> set[str]:
    entries = _read(listing, host)
    tables = [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
    return {str(entry["relativeLocation"]).lower() for entry in tables if "relativeLocation" in entry}


def _extensions(marker: Path, host: Host) -> Iterator[Fact]:
    """Only the mark proves anything: an extension that `extensions.json` lacks may be another profile's."""
    folder, marks = marker.parent, marker.with_name(".obsolete")
    if marker != marks and (folder.name == ".vscode" or host.stat(marks)):
        return  # a project's recommendations, or a folder that its other marker leads to
    live, marked, record = (
        _live_extensions(folder / "extensions.json", host),
        _read(marks, host),
        host.stat(marks),
    )
    obsolete = (
        {name.lower() for name, is_set in marked.items() if is_set is True}
        if isinstance(marked, dict)
        else set()
    )
    for entry in host.entries(folder) if live or obsolete else ():
        name = entry.name.lower()
        if not (entry.is_dir(follow_symlinks=False) and host.is_file(Path(entry, "package.json"))):
            continue
        if name in live:
            yield from installation(entry.path, "an installed extension; uninstall it in the editor")
        elif record and name in obsolete:
            yield _claim(entry.path, f"obsolete extension {entry.name}", "install that version in the editor")
            yield unchanged(entry.path, "the editor marked it obsolete, to delete it", record, host)


def _servers(listing: Path, host: Host) -> Iterator[Fact]:
    """The command line keeps the servers that `lru.json` names, the latest first."""
    servers = [
        one for one in host.entries(listing.parent) if _SERVER.fullmatch(one.name) and host.is_dir(one)
    ]
    recent, record = _read(listing, host) if servers else None, host.stat(listing)
    for server in servers:
        yield _claim(
            server.path,
            "editor server " + _SERVER.sub(r"\1\2", server.name),
            "the editor downloads it when it connects",
        )
        if not (
            record and recent and isinstance(recent, list) and all(isinstance(one, str) for one in recent)
        ):
            yield Unproven(server.path, "the editor's list of servers cannot be read")
        elif server.name in recent:
            yield Unproven(
                server.path,
                f"is number {recent.index(server.name) + 1} on the editor's list of recent servers",
            )
        elif server.name.endswith(".staging") and host.now() - server.stat().st_mtime < _DAY:
            yield Unproven(server.path, "the editor may still be downloading it")
        elif added := {one.name for one in host.entries(server)} - {"server", *_SERVER_FILES}:
            yield Unproven(
                server.path, naming(added, "file was added", "files were added"), content=Content.CHANGED
            )
        else:
            yield unchanged(server.path, "the editor's list of servers omits it", record, host, _SERVER_FILES)


def _claim(path: str, name: str, restore: str) -> Claim:
    return Claim(
        path,
        name,
        category=Category.CACHE,
        identity=Path(path).name,
        name=name,
        restore=restore,
        recovery=Recovery.DOWNLOAD,
    )


def _code_caches(folder: Path, host: Host) -> Iterator[Fact]:
    """There is one for each version of the editor. The newest stays."""
    entries = host.entries(folder) if host.is_dir(folder) else []
    caches = [
        (status.st_mtime_ns, one.name)
        for one in entries
        if re.fullmatch(_COMMIT, one.name) and (status := host.stat(one))
    ]
    if caches:
        yield Namespace(folder, "the editor's compiled scripts")
    for _, name in sorted(caches)[:-1]:
        what, restore = (
            "compiled scripts of an earlier version of the editor",
            "that version would write it again",
        )
        yield from Store(name, what, _COMPILED, restore=restore, recovery=Recovery.REBUILD).inspect(
            folder, host
        )


def _packages(folder: Path, host: Host) -> Iterator[Fact]:
    if facts := list(_PACKAGES.inspect(folder, host)):
        yield from (Namespace(folder, _PACKAGES.what), *facts)


def _user_data(storage: Path, host: Host) -> Iterator[Fact]:
    if storage.parent.name == "User":
        yield Namespace(storage.parent, "the editor's settings, state and history of files")


def _backups(folder: Path, host: Host) -> Iterator[Fact]:
    if host.is_dir(folder.with_name("User") / "globalStorage"):
        yield Namespace(folder, "the editor's unsaved files")


def _old_servers(marker: Path, host: Host) -> Iterator[Fact]:
    """Earlier versions, and some forks, unpack a server to `bin/<commit>` and keep no list."""
    server = marker.parent
    if re.fullmatch(_COMMIT, server.name) and "bin" in server.parts[-3:-1] and host.is_file(server / "node"):
        yield _claim(
            str(server), f"editor server {server.name[:7]}", "the editor downloads it when it connects"
        )
        yield Unproven(server, "nothing records whether an editor still connects to it")


_MARKERS: dict[str, Callable[[Path, Host], Iterator[Fact]]] = {
    ".obsolete": _extensions,
    "extensions.json": _extensions,
    "lru.json": _servers,
    "product.json": _old_servers,
    "CachedData": _code_caches,
    "CachedExtensionVSIXs": _packages,
    "globalStorage": _user_data,
    "Backups": _backups,
}


def cleanfw_sample(home: Any) -> None:
    for version in ("1.0.0", "2.0.0"):
        home.write(f".vscode/extensions/pub.ext-{version}/package.json", "{}")
    home.write(".vscode/extensions/extensions.json", '[{"relativeLocation": "pub.ext-2.0.0"}]')
    home.write(".vscode/extensions/.obsolete", '{"pub.ext-1.0.0": true}')
    for commit in ("a" * 40, "b" * 40):
        home.write(f".vscode-server/cli/servers/Stable-{commit}/server/node")
        home.write(f".config/Code/CachedData/{commit}/chrome/js/index", SIMPLE_MAGIC)
    home.write(".vscode-server/cli/servers/lru.json", json.dumps([f"Stable-{'b' * 40}"]))
    home.write(".config/Code/CachedExtensionVSIXs/pub.ext-2.0.0", b"PK\3\4")
    home.write(".config/Code/User/globalStorage/state.vscdb")
