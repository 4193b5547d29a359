"""Reading a repository's index, in any of the compressions that pacman and dnf use."""

import io
import re
import zlib
from importlib import import_module

from cleanfw import Host, IncompleteError, UnavailableError

MAX_PACKED = 256 << 20
MAX_INDEX = 1 << 30
_MODULES = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_ZSTD = b"\x28\xb5\x2f\xfd"
# Its magic number, the kind of its hashes, and the size of its header, seven bits a byte.
_ZCHUNK = re.compile(rb"\0ZCK1([\x80\x81])([\0-\x7f]{0,4}[\x80-\xff])")
_HASH_SIZES = {b"\x80": 20, b"\x81": 32}


def read_index(path: str, host: Host) -> bytes:
    from lzma import LZMAError

    packed = host.read(path, MAX_PACKED)
    module = next((name for magic, name in _MODULES.items() if packed.startswith(magic)), "")
    try:
        if module:
            text: bytes = import_module(module).open(io.BytesIO(packed)).read(MAX_INDEX + 1)
        else:
            text = _unzstd(packed) if packed.startswith(_ZSTD) or _ZCHUNK.match(packed) else packed
    except (OSError, EOFError, ValueError, zlib.error, LZMAError) as error:
        raise IncompleteError(f"{path} is damaged ({error}); refresh the package lists") from None
    if len(text) > MAX_INDEX:
        raise IncompleteError(f"{path} unpacks to more than {MAX_INDEX >> 30} GiB")
    return text


def _unzstd(packed: bytes) -> bytes:
    """zchunk is a header and then Zstandard frames, of which the first may be the others' dictionary."""
    try:
        import zstandard
    except ImportError:
        raise UnavailableError("the package lists cannot be read without zstandard") from None
    try:
        dictionary = None
        if header := _ZCHUNK.match(packed):
            size = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(header[2]))
            packed = packed[header.end() + _HASH_SIZES[header[1]] + size :]
            first = zstandard.ZstdDecompressor().stream_reader(packed).read(MAX_PACKED)
            if not first.startswith(b"<?xml"):
                dictionary = zstandard.ZstdCompressionDict(first)
        frames = zstandard.ZstdDecompressor(dictionary).stream_reader(packed, read_across_frames=True)
        text = bytearray()
        while len(text) <= MAX_INDEX and (block := frames.read(1 << 20)):
            text += block
        return bytes(text)
    except zstandard.ZstdError as error:
        raise ValueError(error) from None
