"""Folders that were unpacked at one go, with no list of files: only their times can show a change."""

import os
import stat
from collections.abc import Collection

from cleanfw import Content, Disposable, Fact, Host, IncompleteError, Proof, Provenance, Unproven
from cleanfw.kit import naming, written

_SECOND = 10**9
_COPYING = 60 * _SECOND


def unchanged(top: str, evidence: str, record: os.stat_result, host: Host, own: Collection[str] = ()) -> Fact:
    """`evidence` that `top` can go, unless something in it is newer than the producer's `record`.

    `own` are the files at the top that the producer writes later.
    """
    # Copying a home, or changing its owner, moves every ctime, the record's among them.
    was_copied = record.st_ctime_ns > record.st_mtime_ns + _SECOND
    limit = record.st_ctime_ns + _COPYING if was_copied else record.st_mtime_ns
    thorough, late = host.removing(top), []

    def is_late(path: str) -> bool:
        status = host.stat(path)
        if not status or status.st_mtime_ns > record.st_mtime_ns:
            return True
        return (status.st_ctime_ns if stat.S_ISDIR(status.st_mode) else written(status)) > limit

    try:
        folders = host.folders(top)
    except IncompleteError as error:
        return Unproven(top, str(error))
    for path, folder in folders.items():
        if path.endswith("/__pycache__") and all(name.endswith(".pyc") for name in folder.files):
            continue
        suspects = folder.files if thorough or folder.written > record.st_mtime_ns else ()
        files = [f"{path}/{name}" for name in suspects if path != top or name not in own]
        found = list(filter(is_late, files))
        # A folder's own time shows what was deleted from it, or moved into it whole.
        is_suspect = thorough or folder.mtime > record.st_mtime_ns
        if (
            not found
            and is_suspect
            and path != top
            and f"{path}/__pycache__" not in folders
            and is_late(path)
        ):
            found = [f"{path}/"]
        late += [name[len(top) + 1 :] for name in found]
    if late:
        detail = naming(late, "file was changed later", "files were changed later")
        return Unproven(top, detail, content=Content.CHANGED, provenance=Provenance.FILESYSTEM_METADATA)
    return Disposable(top, evidence, proof=Proof.PRODUCER_METADATA, content=Content.UNVERIFIED)
