"""Whether `uv cache clean` may run on a root: it erases everything there, whoever wrote it."""

import os
import re
from collections.abc import Iterator

from cleanfw import (
    Category,
    Claim,
    Command,
    Disposable,
    Fact,
    Hazard,
    Host,
    IncompleteError,
    Namespace,
    Proof,
    Provenance,
    Recovery,
    Unproven,
)
from cleanfw.kit import TAG
from cleanfw_adapters.python.uv.buckets import is_bucket, is_temporary, obstacle_in
from cleanfw_adapters.python.uv.edits import only_copy

_MARKERS = (TAG, ".gitignore", ".lock")
_KEEPS_ROOT = (0, 13, 15)  # the first version that was seen to; 0.9.9 does not
_QUERY_TIMEOUT = 5.0
# A clean that is cut short leaves half-deleted packages that uv would install, so its time grows with them.
_CLEAN_TIMEOUT, _PER_PACKAGE = 6.0, 2.0


def inspect(root: str, host: Host, *, is_linked_to: bool) -> Iterator[Fact]:
    try:
        entries = host.entries(root)
    except IncompleteError:
        return  # the walk reports what it cannot read
    buckets = [entry.path for entry in entries if is_bucket(entry)]
    if not buckets:
        if entries and all(map(_is_marker, entries)):
            yield Namespace(root, "uv's empty cache")
        return
    foreign = [
        entry for entry in entries if not (is_bucket(entry) or is_temporary(entry) or _is_marker(entry))
    ]
    yield Namespace(root, "uv's cache", linkable=True, excludes=[entry.path for entry in foreign])
    if foreign:
        # The root may be shared with other programs, so only uv's own folders are listed.
        detail = f"uv cache clean would also erase {foreign[0].name}, which uv did not put there"
        yield from (_claim(root, divisible=True), Unproven(root, detail))
        for bucket in buckets:
            yield from (_claim(bucket), Unproven(bucket, detail))
        return
    yield _claim(root)
    try:
        yield _evidence(root, buckets, host, is_linked_to)
    except (IncompleteError, OSError) as error:
        yield Unproven(root, str(error))


def _is_marker(entry: os.DirEntry[str]) -> bool:
    return entry.name in _MARKERS and entry.is_file(follow_symlinks=False)


def _claim(path: str, *, divisible: bool = False) -> Claim:
    return Claim(
        path,
        "uv's cache",
        category=Category.CACHE,
        identity="uv cache",
        restore="uv downloads it again",
        recovery=Recovery.DOWNLOAD,
        owns_contents=True,
        divisible=divisible,
    )


def _evidence(root: str, buckets: list[str], host: Host, is_linked_to: bool) -> Fact:
    if not host.is_file(f"{root}/{TAG}"):
        return Unproven(root, f"lacks the {TAG} that uv writes")
    for bucket in buckets:
        if obstacle := obstacle_in(bucket, host, thorough=host.removing(root)):
            return Unproven(root, obstacle)
    if host.removing(root) and (changed := only_copy(buckets, host)):
        return Unproven(
            root, f"uv cache clean would also erase your changes in {os.path.relpath(changed, root)}"
        )
    options = ("--no-config", "--offline", "--color", "never", "--cache-dir", root)
    try:
        answer = host.run(Command(("uv", "cache", "dir", *options), timeout=_QUERY_TIMEOUT))
    except IncompleteError as error:
        return Unproven(root, f"only uv can clean it, and {error}; install or repair uv")
    if answer.status or os.fsdecode(answer.stdout).removesuffix("\n") != root:
        return Unproven(root, f"uv does not accept it as its cache: {answer.complaint}; update or repair uv")
    if is_linked_to and _version(host) < _KEEPS_ROOT:
        return Unproven(root, "this uv would remove the folder itself and break the link to it; update uv")
    packages = sum(len(host.entries(bucket)) for bucket in buckets if re.search(r"/archive-v\d+$", bucket))
    clean = Command(
        ("uv", "cache", "clean", *options),
        hazards=[Hazard.DESTRUCTIVE],
        env={"UV_LOCK_TIMEOUT": "1"},
        timeout=_CLEAN_TIMEOUT + _PER_PACKAGE * packages,
    )
    return Disposable(
        root,
        "uv's cache, with nothing foreign in it",
        proof=Proof.MANAGER_EFFECT_SET,
        provenance=Provenance.MANAGER_QUERY,
        command=clean,
    )


def _version(host: Host) -> tuple[int, ...]:
    answer = host.run(Command(("uv", "--version"), timeout=_QUERY_TIMEOUT))
    match = re.match(rb"uv (\d{1,9})\.(\d{1,9})\.(\d{1,9})", answer.stdout)
    return tuple(map(int, match.groups())) if match else ()
