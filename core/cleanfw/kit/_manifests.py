"""Manifests: what a producer's record or archive says that each file should hold."""

import csv
import hashlib
import io
import posixpath
import zlib
from binascii import a2b_base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from cleanfw._model.errors import IncompleteError
from cleanfw._model.facts import StrPath
from cleanfw._plugins.host import Host

MAX_RECORD = 32 << 20
MAX_UNPACKED = 8 << 30
MAX_MEMBERS = 500_000
_BLOCK = 1 << 20
_RECORD_ALGORITHMS = ("sha256", "sha384", "sha512")


class Original(NamedTuple):
    """One file as its producer wrote it."""

    digest: str
    """In hexadecimal. If it is empty the file may be there, and its content is not compared."""
    algorithm: str = "sha256"
    """One of hashlib's names, or `git` for a Git blob id."""
    size: int | None = None
    executable: bool = False
    link: str | None = None
    """The text of a symbolic link."""
    installed: int | None = None
    """When this file was installed, in nanoseconds, if not along with the others."""


Manifest = dict[str, Original]
"""By name, relative to the top of the tree."""


def digest_of(path: StrPath, host: Host, algorithm: str = "sha256") -> str:
    """A regular file's digest, in hexadecimal."""
    with host.open(path) as stream:
        try:
            if algorithm != "git":
                return _digest(stream, algorithm)
            size = stream.seek(0, io.SEEK_END)
            stream.seek(0)
            return _digest(stream, "sha1", b"blob %d\0" % size)
        except OSError as error:
            raise IncompleteError(f"cannot read {path}: {error.strerror}") from None


def read_record(
    path: StrPath, host: Host, *, installed: int | None = None, skip: Callable[[str], object] | None = None
) -> Manifest:
    """A Python package's `RECORD`, by the names that it gives. A digest that cannot be used never matches.

    `skip` is asked once about the first part of the names, and can decline all that lies there.
    """
    manifest = {}
    lines = host.read_text(path, MAX_RECORD).split("\n")
    if skip:
        tops = {line.partition("/")[0] for line in lines}
        declined = tuple(f"{top}/" for top in tops if skip(top))
        lines = [line for line in lines if not line.startswith(declined)]
    try:
        for line in filter(None, lines):
            name, digest, size = next(csv.reader([line])) if '"' in line else line.rsplit(",", 2)
            algorithm, _, value = digest.partition("=")
            if algorithm not in _RECORD_ALGORITHMS:
                algorithm, value = "sha256", digest and "?"
            elif len(value) != int(algorithm[3:]) // 4:  # some build tools write hexadecimal
                value = a2b_base64(value.replace("-", "+").replace("_", "/") + "==").hex() or "?"
            manifest[name] = Original(value, algorithm, int(size) if size else None, False, None, installed)
    except (ValueError, csv.Error):
        raise IncompleteError(f"{path} is not a valid list of files") from None
    return manifest


def read_tar(archive: StrPath | bytes, host: Host, *, strip: int = 0, algorithm: str = "sha256") -> Manifest:
    """The files and links of a tar archive, compressed or not, less the first `strip` parts of each name."""
    import tarfile

    class Member(tarfile.TarInfo):
        def _proc_member(self, tar: tarfile.TarFile) -> object:
            # tarfile reads an extended header in one piece, at whatever size it claims.
            if self.size > (MAX_UNPACKED if self.isreg() else _BLOCK):
                raise tarfile.ReadError("it is too large")
            return super()._proc_member(tar)  # type: ignore[misc]

    manifest: Manifest = {}
    with (
        _opened(archive, host, tarfile.TarError) as stream,
        tarfile.open(fileobj=stream, tarinfo=Member) as tar,
    ):
        unpacked = 0
        for count, member in enumerate(tar):
            _check_bounds(count, unpacked := unpacked + member.size)
            name = _stripped(member.name, strip)
            if member.issym():
                manifest[name] = Original("", link=member.linkname)
            elif member.islnk() and (source := manifest.get(_stripped(member.linkname, strip))):
                manifest[name] = source
            elif member.isreg() and (content := tar.extractfile(member)):
                digest = _digest(content, algorithm)
                manifest[name] = Original(digest, algorithm, member.size, bool(member.mode & 0o111))
    return manifest


def read_zip(archive: StrPath | bytes, host: Host, *, strip: int = 0, algorithm: str = "sha256") -> Manifest:
    """The files of a zip archive, less the first `strip` parts of each name."""
    import zipfile

    manifest: Manifest = {}
    with _opened(archive, host, zipfile.BadZipFile) as stream, zipfile.ZipFile(stream) as zipped:
        members = zipped.infolist()
        _check_bounds(len(members), sum(member.file_size for member in members))
        for member in members:
            if not member.filename.endswith("/"):
                with zipped.open(member) as content:
                    digest, executable = _digest(content, algorithm), bool(member.external_attr >> 16 & 0o111)
                manifest[_stripped(member.filename, strip)] = Original(
                    digest, algorithm, member.file_size, executable
                )
    return manifest


@contextmanager
def _opened(archive: StrPath | bytes, host: Host, damage: type[Exception]) -> Iterator[IO[bytes]]:
    from lzma import LZMAError

    try:
        with io.BytesIO(archive) if isinstance(archive, bytes) else host.open(archive) as stream:
            yield stream
    except (damage, OSError, EOFError, ValueError, RuntimeError, zlib.error, LZMAError) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise IncompleteError(f"its archive cannot be read ({cause})") from None


def _check_bounds(members: int, unpacked: int) -> None:
    if members > MAX_MEMBERS or unpacked > MAX_UNPACKED:
        raise ValueError("it is too large")


def _stripped(name: str, strip: int) -> str:
    return posixpath.normpath(name.split("/", strip)[-1]).lstrip("/")


def _digest(stream: IO[bytes], algorithm: str, start: bytes = b"") -> str:
    digest = hashlib.new(algorithm, start, usedforsecurity=False)
    while chunk := stream.read(_BLOCK):
        digest.update(chunk)
    return digest.hexdigest()
