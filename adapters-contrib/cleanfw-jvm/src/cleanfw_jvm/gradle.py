"""The `caches` folder of Gradle's user home. Its parts refer to each other, so they go together."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Disposable,
    Fact,
    Gap,
    Host,
    IncompleteError,
    Lock,
    Namespace,
    Proof,
    Provenance,
    Recovery,
    Unproven,
)
from cleanfw.kit import TAG, digest_of, env, every, home

if TYPE_CHECKING:
    from cleanfw.testing import Home

_USER_HOMES = every(env("GRADLE_USER_HOME"), home(".gradle"))
_SHARED = r"(modules|jars|transforms|build-cache|journal)-\d+"
_VERSION = r"\d+\.\d+(\.\d+)?(-(rc|milestone)-\d+|-\d{14}\+\d{4})?"
_BOOKKEEPING = r"[\w.-]+\.(lock|bin)|(gc|cache|file-access)\.properties"
_ENTRY = r"(o_)?[0-9a-f]{30,40}(-[\w.-]+)?|(files|metadata|resources)-\d+\.\d+"
_DOWNLOADS = "files-2.1"
_ARTIFACT_DEPTH = 5  # group/name/version/SHA-1/file


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Gradle's caches, while no daemon runs",
        proofs=(Proof.CACHE_FORMAT,),
        variables=_USER_HOMES.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return (_USER_HOMES / "caches")(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    try:
        yield from _inspect(root, host)
    except IncompleteError as error:
        yield Gap(root, str(error))


def _inspect(root: Path, host: Host) -> Iterator[Fact]:
    children = host.entries(root)
    caches = [one for one in children if _is_folder(one) and re.fullmatch(f"{_SHARED}|{_VERSION}", one.name)]
    locks = [
        Lock(found.path, "fcntl")
        for cache in caches
        for found in host.walk(cache.path, enter=lambda folder: _holds_a_lock(folder, root))
        if found.name == os.path.basename(os.path.dirname(found.path)) + ".lock"
    ]
    if not locks:
        return  # Gradle names a lock file after each cache; these folders only look like them
    yield Namespace(root, "Gradle's caches")
    yield Claim(
        root,
        "Gradle's caches",
        category=Category.CACHE,
        identity="gradle caches",
        restore="the next Gradle build",
        recovery=Recovery.DOWNLOAD,
        locks=tuple(locks),
    )
    if daemon := _live_daemon(root, host):
        detail = f"a Gradle daemon is running (pid {daemon}); end it with: gradle --stop"
        yield Unproven(root, detail, provenance=Provenance.PROCESS_OBSERVATION)
        return
    spare = [one.path for one in children if one not in caches and one.name != TAG]
    for cache in caches:
        spare += _foreign(cache, host, thorough=host.removing(root))
    yield Disposable(
        root,
        "caches in Gradle's documented layout",
        proof=Proof.CACHE_FORMAT,
        spare=spare,
        leave=filter(host.is_file, [root / TAG]),
        owns_all="deep in its caches, Gradle and its plugins write files that nothing lists",
    )


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False)


def _holds_a_lock(folder: os.DirEntry[str], root: Path) -> bool:
    """A version's caches lie one level deeper than the shared ones."""
    return re.fullmatch(_VERSION, os.path.dirname(folder.path)[len(str(root)) + 1 :]) is not None


def _live_daemon(root: Path, host: Host) -> str:
    """An idle daemon may have nothing open, but it remembers the caches and fails once they are gone."""
    user_homes = (folder for folder in _USER_HOMES(host) if (folder / "caches").resolve() == root)
    for version in (one for folder in user_homes for one in host.entries(folder / "daemon")):
        for log in host.entries(version.path):
            named = re.fullmatch(r"daemon-(\d+)\.out\.log", log.name)
            if named and b"GradleDaemon" in host.head(f"/proc/{named[1]}/cmdline", 1 << 20):
                return named[1]
    return ""


def _foreign(cache: os.DirEntry[str], host: Host, *, thorough: bool) -> Iterator[str]:
    """What does not fit at the top of a cache, or among the downloads."""
    is_shared = re.fullmatch(_SHARED, cache.name)
    for entry in host.entries(cache.path):
        if entry.name == _DOWNLOADS and _is_folder(entry):
            yield from _foreign_downloads(entry.path, host, thorough=thorough)
        elif entry.is_symlink():
            yield entry.path
        elif _is_folder(entry) and not is_shared:
            continue  # each release of Gradle has other ones
        elif not re.fullmatch(f"{_BOOKKEEPING}|{_ENTRY}", entry.name):
            yield entry.path


def _foreign_downloads(top: str, host: Host, *, thorough: bool) -> Iterator[str]:
    def depth(entry: os.DirEntry[str]) -> int:
        return entry.path.count("/", len(top))

    for entry in host.walk(top, enter=lambda folder: depth(folder) < _ARTIFACT_DEPTH):
        if depth(entry) < _ARTIFACT_DEPTH:
            fits = _is_folder(entry)
        else:
            fits = entry.is_file(follow_symlinks=False) and (
                not thorough or _is_as_downloaded(entry.path, host)
            )
        if not fits:
            yield entry.path


def _is_as_downloaded(path: str, host: Host) -> bool:
    named = os.path.basename(os.path.dirname(path))
    return digest_of(path, host, "sha1").lstrip("0") == named.lstrip("0")  # Gradle drops leading zeros


def cleanfw_sample(home: "Home") -> None:
    modules, content = ".gradle/caches/modules-2", b"an archive"
    home.write(f"{modules}/modules-2.lock", b"\x03")
    home.write(
        f"{modules}/{_DOWNLOADS}/org.example/lib/1.0/{hashlib.sha1(content).hexdigest()}/lib-1.0.jar", content
    )
