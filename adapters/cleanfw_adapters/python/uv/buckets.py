"""What uv puts in the versioned folders of its cache, as far as its names and records tell."""

import os
import re
from collections.abc import Iterator
from itertools import chain

from attrs import evolve

from cleanfw import Content, Host, Lock, Unproven
from cleanfw.kit import Differences, Files, Folders, Store
from cleanfw_adapters.python import _unpacked
from cleanfw_adapters.python._wheels import compiled_here

BUCKET = (
    r"(archive|binaries|builds|built-wheels|environments|files|flat-index|git|interpreter|osv|python"
    r"|sdists|simple|wheels)-v\d+"
)
# People choose a word or a number. About one of uv's random names in forty looks like one.
TEMPORARY = r"\.tmp(?!([A-Z]?[a-z]*|[A-Z]+)\d*$)[A-Za-z0-9]{6}"
_DIGEST = r"[0-9a-f]{16}"
_ORIGIN = rf"(pypi|(index|url|path|editable|git)/{_DIGEST})"
_RECORD = r"\.(http|lock|msgpack|rev|rkyv)"
_SOURCE = rf"((pypi|index/{_DIGEST})/[^/]+/[^/]+|(url|path|editable|git/{_DIGEST})/[0-9a-f]+)"
_UNPACKED_SOURCE = re.compile(r"src|.*\.(tar\.\w+|tgz|zip)")
# A project's environment has its interpreter in its name. The others serve `uvx` and scripts.
_PROJECT_ENVIRONMENT = re.compile(rf".+-[a-z]+\d+\.\d+[^-]*-{_DIGEST}")
_BUILD_OUTPUT = re.compile(r"(.*/)?((build|target|[^/]+\.egg-info)/.*|_version\.py)|\.ok")
_OVERLAY = "/_uv_ephemeral_overlay.pth"  # older uv adds it to the environments of `uv run --with`
_MAX_GIT_NOTE = 1 << 16


def _stranger(top: str, path: str) -> Unproven:
    detail = f"holds {path[len(top) + 1 :]}, which uv did not put there"
    return Unproven(top, detail, content=Content.CHANGED)


def _archive(folder: str, host: Host) -> Unproven | None:
    """An unpacked wheel, or an environment for `uvx`."""
    if host.is_file(f"{folder}/pyvenv.cfg"):
        return _environment(folder, host)
    top = host.entries(folder)
    if info := next((entry.path for entry in top if entry.name.endswith(".dist-info")), None):
        return _unpacked.wheel_changes(folder, f"{info}/RECORD", host).obstacle(folder)
    return _stranger(folder, top[0].path) if top else None


def _environment(folder: str, host: Host) -> Unproven | None:
    if _PROJECT_ENVIRONMENT.fullmatch(os.path.basename(folder)):
        return Unproven(folder, "a project's environment lives in it")
    return _unpacked.environment_changes(folder, host, own=(_OVERLAY,)).obstacle(folder)


def _builds(top: str, host: Host) -> Unproven | None:
    """What uv knows of one source package: its unpacked source, and the wheels built from it."""
    sources: list[str] = []
    wheels, finished = [], 0
    for path, folder in host.folders(top).items():
        if sources and any(path.startswith(f"{source}/") for source in sources):
            continue
        if path != top and _UNPACKED_SOURCE.fullmatch(os.path.basename(path)):
            sources.append(path)
            continue
        for name in set(folder.files).difference(folder.irregular):
            if _is_built_wheel(path, name, host):
                wheels.append(f"{path}/{name}")
            elif not re.fullmatch(rf".*{_RECORD}|{TEMPORARY}", name):
                return _stranger(top, f"{path}/{name}")
            finished = max(finished, _unpacked.modified(f"{path}/{name}", host))
    edits = (_unpacked.written_after(source, finished, host).obstacle(top) for source in sources)
    # An editable wheel only points at its source, so it is no copy of it.
    is_copy = bool(wheels or sources) and os.path.basename(os.path.dirname(top)) != "editable"
    local = _from_here(f"{top}/revision.rev", host) if is_copy else None
    return next(filter(None, chain(map(compiled_here, wheels), edits, [local])), None)


def _from_here(record: str, host: Host) -> Unproven | None:
    """uv keeps a `.rev` record for a local source, and an `.http` record for a download."""
    if not (record.endswith(".rev") and host.is_file(record)):
        return None
    return Unproven(record, "came from a local file or folder that uv does not name; it may be the last copy")


def _is_built_wheel(folder: str, name: str, host: Host) -> bool:
    """A wheel that uv built lies beside a link to its unpacked copy, or beside metadata that names it."""
    package = os.fsencode(re.sub(r"[_.]+", "-", name.partition("-")[0].lower()))
    return name.endswith(".whl") and bool(
        host.stat(f"{folder}/{name.removesuffix('.whl')}")
        or package in host.head(f"{folder}/metadata.msgpack", 256)
    )


def _git(bucket: str, host: Host) -> Unproven | None:
    """Clones and their checkouts. Nothing says which belong together, so they are one entry."""
    return next(filter(None, _git_obstacles(bucket, host)), None)


def _git_obstacles(bucket: str, host: Host) -> Iterator[Unproven | None]:
    for part in host.entries(bucket):
        if part.name not in ("db", "checkouts", "locks"):
            yield _stranger(bucket, part.path)
        for entry in host.entries(part.path):
            if not re.fullmatch(rf"{_DIGEST}(\.lock)?", entry.name):
                yield _stranger(bucket, entry.path)
            elif part.name == "db":
                yield from (
                    _stranger(bucket, one.path) for one in host.entries(entry.path) if one.name != ".git"
                )
                yield _lost_upstream(entry.path, host)
            for checkout in host.entries(entry.path) if part.name == "checkouts" else ():
                if not re.fullmatch(r"[0-9a-f]+(\.ok)?", checkout.name):
                    yield _stranger(bucket, checkout.path)
                elif checkout.is_dir(follow_symlinks=False):
                    yield _unpacked.own_commits(checkout.path, host)
                    yield _checkout_changes(checkout.path, bucket, host).obstacle(bucket)


def _checkout_changes(checkout: str, bucket: str, host: Host) -> Differences:
    """uv builds inside the checkout, so what a build backend leaves there is no change."""
    found = _unpacked.checkout_changes(checkout, 0, host)
    added = frozenset(name for name in found.added if not _BUILD_OUTPUT.fullmatch(name))
    built = max(_build_times(os.path.dirname(bucket), os.path.basename(checkout), host), default=0)
    added |= _unpacked.later(checkout, found.added, built, host)
    return evolve(found, added=added).renamed(lambda name: f"{checkout[len(bucket) + 1 :]}/{name}")


def _build_times(root: str, commit: str, host: Host) -> Iterator[int]:
    for bucket in host.entries(root):
        for path, folder in host.folders(f"{bucket.path}/git").items():
            if os.path.basename(path).startswith(commit):
                yield folder.mtime


def _lost_upstream(clone: str, host: Host) -> Unproven | None:
    # A failed fetch empties FETCH_HEAD, but leaves the reflogs.
    notes = (f"{clone}/.git/FETCH_HEAD", *(entry.path for entry in host.walk(f"{clone}/.git/logs")))
    urls = (
        url for note in notes for url in re.findall(rb"\s(file://\S+)", host.head(note, _MAX_GIT_NOTE))[:1]
    )
    return next(filter(None, (_unpacked.lost_repository(clone, os.fsdecode(url)) for url in urls)), None)


CACHE = Store(
    "",
    "uv's cache",
    (
        Folders(r"archive-v\d+/[\w-]{16,64}", _archive),
        Folders(rf"environments-v\d+/[^/]+-{_DIGEST}", _environment),
        Folders(rf"(sdists|built-wheels)-v\d+/{_SOURCE}", _builds),
        Folders(r"git-v\d+", _git),
        Folders(rf"({BUCKET}/)?{TEMPORARY}", lambda folder, host: None),
        Files(rf"(?P<entry>wheels-v\d+/{_ORIGIN}/[^/]+/[^/]+){_RECORD}", check=_from_here),
        # What leads to an unpacked wheel is a link, or a file that holds its name.
        Files(rf"(?P<entry>wheels-v\d+/{_ORIGIN}/[^/]+/[^/]+)", links=True, starts=b"archive-v"),
        Files(rf"(?P<entry>environments-v\d+/{_DIGEST}/{_DIGEST})(\.lock)?", links=True),
        Files(rf"(simple|flat-index|interpreter|osv)-v\d+/.+{_RECORD}"),
        Files(r"python-v\d+/([0-9a-f]+|none)-[^/]+\.(tar\.\w+|tgz|zip)"),
        Files(rf"({BUCKET}/(.+/)?)?{TEMPORARY}"),
    ),
    own=rf"CACHEDIR\.TAG|\.gitignore|{BUCKET}/(\.git|\.gitignore|.*\.lock)|(binaries|files)-v\d+/[^/.]+(/.+)?",
    locks=(Lock(".lock"),),
    restore="uv downloads it again",
    linkable=True,
    owns_contents=True,
)
