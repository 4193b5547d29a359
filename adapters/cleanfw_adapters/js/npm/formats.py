"""What the JavaScript package managers' formats have in common."""

import binascii
import hashlib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from cleanfw import Host, IncompleteError

_DIGEST_BYTES = {"sha512": 64, "sha384": 48, "sha256": 32, "sha1": 20}
_MAX_URL = 4096
_REGISTRY_ID = re.compile(r"(@[^@/+:]+[/+])?[^@/+:]+@\d+\.\d+\.\d[\w.+-]*")
_GIT_ARCHIVE = re.compile(
    r"//codeload\.|//(?:api\.)?github\.com/.*/(?:archive|tarball)/|/-/archive/|/repository/archive"
    r"|//bitbucket\.org/.*/get/|//git\.sr\.ht/|\.git(?:#|$)"
)


class Member(NamedTuple):
    """One file of a package."""

    sha512: str
    executable: bool


class Contents(NamedTuple):
    """What a package holds as it was published, by relative path."""

    files: Mapping[str, Member]
    has_script: bool = False
    built: frozenset[tuple[str, str]] | None = None
    """The path and hash of each file that its install script made, if there is a record of that."""


def table(value: object) -> dict[str, Any]:
    """`value` if it is a mapping; anything else counts as an empty one."""
    return value if isinstance(value, dict) else {}


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def digests(integrity: object) -> list[tuple[str, str]]:
    """The algorithm and hex digest of each well-formed hash in a subresource integrity string."""
    found = []
    for part in text(integrity).split()[:8]:
        algorithm, _, encoded = part.partition("-")
        try:
            digest = binascii.a2b_base64(encoded)
        except ValueError:
            continue
        if len(digest) == _DIGEST_BYTES.get(algorithm):
            found.append((algorithm, digest.hex()))
    return found


def file_digest(host: Host, path: str, algorithm: str = "sha512") -> str:
    digest = hashlib.new(algorithm)
    try:
        with host.open(path) as stream:
            while block := stream.read(1 << 18):
                digest.update(block)
    except OSError as error:
        raise IncompleteError(f"cannot read {path}: {error.strerror}") from None
    return digest.hexdigest()


def is_download(source: str) -> bool:
    """Whether a web server published this. A local file or a Git commit may exist nowhere else by now."""
    is_url = source.startswith(("https://", "http://")) and len(source) <= _MAX_URL
    return is_url and not _GIT_ARCHIVE.search(source)


def is_from_registry(package_id: str) -> bool:
    """Whether this is `name@version`, also with the `+` that stands for a slash in file names."""
    return _REGISTRY_ID.fullmatch(package_id) is not None
