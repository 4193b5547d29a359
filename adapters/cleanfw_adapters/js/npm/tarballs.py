"""What npm unpacks from a cached tarball."""

import gzip
import hashlib
import posixpath
import tarfile
import zlib

from cleanfw import Host, IncompleteError
from cleanfw_adapters.js.npm.formats import Member, file_digest

_MAX_UNPACKED = 4 << 30
_MAX_MEMBERS = 500_000
_BLOCK = 1 << 20


class _Unzipped(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        # tarfile reads an extended header in one piece, at whatever size it claims.
        if size is None or not 0 <= size <= _BLOCK or self.tell() > _MAX_UNPACKED:
            raise tarfile.ReadError("it is too large")
        return super().read(size)


def members(host: Host, path: str, algorithm: str, digest: str) -> dict[str, Member]:
    if file_digest(host, path, algorithm) != digest:
        raise IncompleteError("its cached tarball is damaged")
    try:
        with (
            host.open(path) as stream,
            _Unzipped(fileobj=stream) as unzipped,
            tarfile.open(fileobj=unzipped, mode="r:") as archive,
        ):
            return _unpacked(archive, unzipped)
    except (tarfile.TarError, OSError, EOFError, ValueError, RecursionError, zlib.error) as error:
        raise IncompleteError(f"its cached tarball cannot be read ({error})") from None


def _unpacked(archive: tarfile.TarFile, unzipped: _Unzipped) -> dict[str, Member]:
    files: dict[str, Member] = {}
    npmignores = set()
    for count, member in enumerate(archive):
        if count > _MAX_MEMBERS or member.offset_data + member.size > _MAX_UNPACKED:
            raise tarfile.ReadError("it is too large")
        if not member.isreg():
            continue
        name = posixpath.normpath(member.name.partition("/")[2]).lstrip("/")
        base = posixpath.basename(name)
        if base == ".npmignore":
            npmignores.add(name)
        elif base == ".gitignore":
            name = name.removesuffix(base) + ".npmignore"
            if name in npmignores:
                continue
        unzipped.seek(member.offset_data)
        digest = hashlib.sha512()
        for start in range(0, member.size, _BLOCK):
            digest.update(unzipped.read(min(_BLOCK, member.size - start)))
        files[name] = Member(digest.hexdigest(), bool(member.mode & 0o111))
    return files
