"""Package tarballs, which are read only if they have their recorded hash."""

import hashlib

from cleanfw import Host, IncompleteError
from cleanfw.kit import read_tar
from cleanfw_adapters.js.formats import Contents, digests, has_digest


def unpack(tarball: str | bytes, integrity: str, host: Host) -> Contents:
    """What the tarball at a path, or one that was just downloaded, holds."""
    if isinstance(tarball, str):
        if not any(has_digest(tarball, *pair, host) for pair in digests(integrity)):
            raise IncompleteError("its cached tarball is damaged")
    elif not any(hashlib.new(name, tarball).hexdigest() == digest for name, digest in digests(integrity)):
        raise IncompleteError("the registry's tarball lacks the recorded hash")
    return Contents(read_tar(tarball, host, strip=1))
