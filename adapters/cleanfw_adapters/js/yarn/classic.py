"""Yarn 1's cache: one unpacked package a folder, each with a record of where it came from."""

import os
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Fact, Host, IncompleteError, Namespace
from cleanfw_adapters.js.npm.formats import is_download, table, text
from cleanfw_adapters.js.npm.shards import cache_claim, offer, withhold

_MAX_RECORD = 16 << 20


def holds_archives(root: Path, host: Host) -> bool:
    """`YARN_CACHE_FOLDER` serves every version, and the later ones keep zip files there."""
    try:
        return any(entry.name.endswith(".zip") for entry in host.entries(root))
    except IncompleteError:
        return False


def inspect(cache: str, host: Host) -> Iterator[Fact]:
    claim = cache_claim(cache, "is Yarn 1's cache", "yarn")
    yield Namespace(cache, "Yarn 1's cache")
    try:
        entries = host.entries(cache)
    except IncompleteError as error:
        yield from withhold(claim, str(error))
        return
    spare = [entry.path for entry in entries if not _is_plain_download(entry, host, host.removing(cache))]
    if len(spare) < len(entries):
        # A Plug'n'Play project anywhere in the home may run from it, so the whole home is searched.
        yield from offer(claim, "holds packages that Yarn recorded as downloads", spare, serves_trees=True)
    elif any(entry.name.startswith("npm-") for entry in entries):
        yield from withhold(claim, "holds only packages that came from local files or Git, or were changed")


def _is_plain_download(entry: os.DirEntry[str], host: Host, thoroughly: bool) -> bool:
    if not entry.name.startswith("npm-") or not entry.is_dir(follow_symlinks=False):
        return False
    try:
        package = _only_child(_only_child(entry.path, host), host)
        if os.path.basename(package).startswith("@"):
            package = _only_child(package, host)
        record = f"{package}/.yarn-metadata.json"
        remote = table(host.read_json(record, _MAX_RECORD).get("remote"))
        if remote.get("type") != "tarball" or not is_download(text(remote.get("reference"))):
            return False
        return not thoroughly or _is_untouched(package, record, host)
    except (IncompleteError, OSError):
        return False


def _only_child(folder: str, host: Host) -> str:
    entries = host.entries(folder)
    if len(entries) != 1 or not entries[0].is_dir(follow_symlinks=False):
        raise IncompleteError(f"{folder} holds more than a package")
    return entries[0].path


def _is_untouched(package: str, record: str, host: Host) -> bool:
    """Yarn writes its record last. Whatever is moved in later shows in its folder's time."""
    written = os.lstat(record).st_mtime_ns
    statuses = [os.lstat(package), *(entry.stat(follow_symlinks=False) for entry in host.walk(package))]
    return all(status.st_mtime_ns <= written for status in statuses)
