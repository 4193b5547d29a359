"""The local store of ccache 4: cleared by ccache itself, or entry by entry if anything foreign lies in it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Command,
    Disposable,
    Fact,
    Gap,
    Hazard,
    Host,
    IncompleteError,
    Namespace,
    Proof,
    Unproven,
)

if TYPE_CHECKING:
    from cleanfw.testing import Home

_TAG = "CACHEDIR.TAG"
_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"
_MAGIC = b"\xcc\xac"
_BUCKETS = frozenset("0123456789abcdef")
_FURNITURE = frozenset({"ccache.conf", "tmp", "lock", "stats", _TAG})
_ENTRY = r"[0-9a-v]{28,40}(?:[MR]?|(?P<raw>\d+W|_[0-9a-f]{2}))"  # a raw entry is a bare object file
_CLEAR_TIMEOUT = 600.0


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="The compiler cache of ccache",
        proofs=(Proof.CACHE_FORMAT,),
        commands={"ccache --get-config cache_dir": (), "ccache --clear": (Hazard.DESTRUCTIVE,)},
    )


def cleanfw_roots(host: Host) -> Iterator[Path]:
    yield from (host.home / ".ccache", host.xdg("cache") / "ccache")
    if named := host.path_variable("CCACHE_DIR"):
        yield named
    elif host.which("ccache"):
        config = host.path_variable("CCACHE_CONFIGPATH")
        env = {"CCACHE_CONFIGPATH": str(config)} if config else {}
        try:
            output = host.run(Command(("ccache", "--get-config", "cache_dir"), env=env))
        except IncompleteError:
            return
        if not output.status and output.stdout.startswith(b"/"):
            yield Path(os.fsdecode(output.stdout.rstrip(b"\n")))


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    try:
        children = host.entries(root)
        buckets = [one.path for one in children if one.name in _BUCKETS and one.is_dir(follow_symlinks=False)]
        if not any(_is_tagged(bucket, host) for bucket in buckets):
            return  # a variable can point anywhere
        entries, foreign, locked = _sort_out(buckets, host, host.removing(root))
    except IncompleteError as error:
        yield Gap(root, str(error))
        return
    yield Namespace(root, "ccache's store")
    if not entries:
        return
    yield Claim(root, "ccache's store", category=Category.CACHE, identity="ccache", restore="compile again")
    if locked:
        yield Unproven(root, f"ccache holds the lock {locked[0]}")
        return
    beside = [one for one in children if one.path not in buckets]
    detail = "compiler results in ccache's format"
    # ccache --clear takes whatever lies in its buckets, and follows links to them.
    if not foreign and all(one.name in _FURNITURE for one in beside) and host.which("ccache"):
        clear = Command(
            ("ccache", "--clear"),
            hazards=[Hazard.DESTRUCTIVE],
            env={"CCACHE_DIR": str(root)},
            timeout=_CLEAR_TIMEOUT,
        )
        yield Disposable(root, detail, proof=Proof.CACHE_FORMAT, command=clear)
    else:
        tags = [tag for bucket in buckets if host.stat(tag := f"{bucket}/{_TAG}")]
        spare = sorted({*foreign, *tags, *(one.path for one in beside)})
        yield Disposable(root, detail, proof=Proof.CACHE_FORMAT, spare=spare)


def _is_tagged(bucket: str, host: Host) -> bool:
    text = host.head(f"{bucket}/{_TAG}", 256)
    return text.startswith(_SIGNATURE) and b"ccache" in text


def _sort_out(buckets: list[str], host: Host, thorough: bool) -> tuple[int, list[str], list[str]]:
    """How many entries there are, what is not ccache's, and the locks that are held."""
    entries, foreign, locked = 0, [], []
    match = re.compile(_ENTRY).fullmatch
    for bucket in buckets:
        for found in host.walk(bucket, enter=lambda folder: folder.name in _BUCKETS):
            if found.name == "stats.lock" and found.is_symlink():
                locked.append(found.path)
            elif not found.is_file(follow_symlinks=False):
                if not (found.name in _BUCKETS and found.is_dir(follow_symlinks=False)):
                    foreign.append(found.path)
            elif (name := match(found.name)) and (
                not thorough or name["raw"] or host.head(found.path, len(_MAGIC)) == _MAGIC
            ):
                entries += 1
            elif found.name not in ("stats", "stats.alive", _TAG):
                foreign.append(found.path)
    return entries, foreign, locked


def cleanfw_sample(home: "Home") -> None:
    home.write(f".cache/ccache/a/{_TAG}", _SIGNATURE + b"\n# made by ccache\n")
    home.write(f".cache/ccache/a/b/{'0' * 31}R", _MAGIC + bytes(30))
