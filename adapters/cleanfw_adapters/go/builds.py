"""Go's build cache: 256 folders of action records and outputs, each named by a hash."""

import os
import re
from collections.abc import Iterator

from cleanfw import Category, Claim, Disposable, Fact, Host, Namespace, Proof

_BUCKET = re.compile(r"[0-9a-f]{2}").fullmatch
_ENTRY = re.compile(r"[0-9a-f]{64}-[ad]").fullmatch


def build_facts(root: str, host: Host) -> Iterator[Fact]:
    yield Namespace(root, "Go's build cache and fuzz corpus")
    spare, has_entries = [], False
    for bucket in host.entries(root):
        if not (_BUCKET(bucket.name) and bucket.is_dir(follow_symlinks=False)):
            spare.append(bucket.path)
            continue
        entries = host.entries(bucket.path)
        foreign = [entry.path for entry in entries if not _is_entry(entry, bucket.name, host)]
        spare += foreign
        has_entries |= len(foreign) < len(entries)
    if has_entries:
        yield Claim(root, "Go's build cache", category=Category.CACHE, identity="GOCACHE", restore="go build")
        yield Disposable(root, "entries of Go's build cache", proof=Proof.CACHE_FORMAT, spare=spare)


def _is_entry(entry: os.DirEntry[str], bucket: str, host: Host) -> bool:
    if not (_ENTRY(entry.name) and entry.name.startswith(bucket)):
        return False
    if entry.is_file(follow_symlinks=False):
        return True
    # `go run` keeps a program under its own name, alone in a folder.
    inside = host.entries(entry.path) if entry.is_dir(follow_symlinks=False) else []
    return len(inside) == 1 and host.head(inside[0].path, 4) == b"\x7fELF"
