"""A program that has a folder open goes on saving into it after it is trashed."""

from cleanfw import Host, IncompleteError
from cleanfw.kit import written

_SECOND = 10**9
_SLACK = _SECOND  # the record is written first, and the item moved after it


def last_write(payload: str, record: str, deleted: float, host: Host) -> float:
    """When something was last written into a trashed item, or `deleted` if nothing has been since."""
    recorded = host.stat(record)
    if recorded is None:
        raise IncompleteError("its trash record is gone")
    # Copying a home renews every ctime, and the record's with them, so each time is held against its like.
    modified = max(int(deleted * _SECOND), recorded.st_mtime_ns) + _SLACK
    changed = max(modified, recorded.st_ctime_ns + _SLACK)
    suspects = [payload]
    for path, folder in host.folders(payload).items():
        suspects += [path] if folder.mtime > modified else []
        suspects += [f"{path}/{name}" for name in folder.files] if folder.written > modified else []
    times = []
    for path in suspects:
        if status := host.stat(path):
            # An mtime after the ctime was set by hand or by a wrong clock, and tells of no write.
            if modified < status.st_mtime_ns <= status.st_ctime_ns:
                times.append(status.st_mtime_ns)
            elif changed < min(written(status), status.st_ctime_ns):
                times.append(status.st_ctime_ns)
    return max(times) / _SECOND if times else deleted
