"""What the JavaScript package managers' formats have in common."""

import binascii
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from cleanfw import Host, IncompleteError
from cleanfw.kit import Manifest, digest_of

SECOND = 10**9
"""File times are in nanoseconds."""
_DIGEST_BYTES = {"sha512": 64, "sha384": 48, "sha256": 32, "sha1": 20}
_MAX_URL = 4096
_MAX_RANGE = 256
_MAX_MANIFEST = 16 << 20
_REGISTRY_ID = re.compile(r"(@[^@/+:]+[/+])?[^@/+:]+@\d+\.\d+\.\d[\w.+-]*")
_GIT_ARCHIVE = re.compile(
    r"//codeload\.|//(?:api\.)?github\.com/.*/(?:archive|tarball)/|/-/archive/|/repository/archive"
    r"|//bitbucket\.org/.*/get/|//git\.sr\.ht/|\.git(?:#|$)"
)


class Release(NamedTuple):
    """One version of a package, as a lockfile or an installer's record names it."""

    name: str
    version: str
    integrity: str = ""
    source: str = ""
    """An address, a `file:` path or a Git reference; empty for the configured registry."""

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    def contradicts(self, integrity: object) -> bool:
        mine = dict(digests(self.integrity))
        return any(mine.get(algorithm, digest) != digest for algorithm, digest in digests(integrity))


class Contents(NamedTuple):
    """What a package holds as it was published."""

    files: Manifest
    builds: tuple[Manifest, ...] | None = None
    """What each run of its install script made, if there is a record of that."""


def table(value: object) -> dict[str, Any]:
    """`value` if it is a mapping; anything else counts as an empty one."""
    return value if isinstance(value, dict) else {}


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def texts(value: object) -> list[str]:
    return [one for one in value if isinstance(one, str)] if isinstance(value, list) else []


def package_json(folder: str, host: Host) -> dict[str, Any]:
    """Empty if it is missing or malformed."""
    try:
        return host.read_json(f"{folder}/package.json", _MAX_MANIFEST)
    except IncompleteError:
        return {}


def requirements(manifest: Mapping[str, object], *, dev: bool) -> dict[str, str]:
    """The range that a `package.json` asks for, by name."""
    groups = ("peerDependencies", *["devDependencies"] * dev, "dependencies", "optionalDependencies")
    return {name: text(wanted) for group in groups for name, wanted in table(manifest.get(group)).items()}


def split_id(package_id: str) -> tuple[str, str]:
    """The two halves of `name@rest`, where the name may begin with a scope."""
    name, _, rest = package_id[1:].partition("@")
    return package_id[:1] + name, rest


@lru_cache(4096)
def satisfies(version: str, wanted: str) -> bool:
    """Whether `version` lies in the range `wanted`. What is no range, such as a tag, rules nothing out."""
    if wanted.lstrip("^~") == version or wanted in ("", "*") or len(wanted) > _MAX_RANGE:
        return True
    import nodesemver

    try:
        return nodesemver.valid_range(wanted, False) is None or bool(nodesemver.satisfies(version, wanted))
    except ValueError:
        return False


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


def sha1_integrity(digest: object) -> str:
    """The integrity string for a SHA-1 in hexadecimal, as older records give it."""
    if not re.fullmatch("[0-9a-f]{40}", text(digest)):
        return ""
    return "sha1-" + binascii.b2a_base64(bytes.fromhex(text(digest)), newline=False).decode()


def has_digest(path: str, algorithm: str, expected: str, host: Host) -> bool:
    try:
        return digest_of(path, host, algorithm) == expected
    except IncompleteError:
        return False


def is_download(source: str) -> bool:
    """Whether a web server published this. A local file or a Git commit may exist nowhere else by now."""
    is_url = source.startswith(("https://", "http://")) and len(source) <= _MAX_URL
    return is_url and not _GIT_ARCHIVE.search(source)


def is_from_registry(package_id: str) -> bool:
    """Whether this is `name@version`, also with the `+` that stands for a slash in file names."""
    return _REGISTRY_ID.fullmatch(package_id) is not None


def is_compiled_here(names: Mapping[str, object] | set[str]) -> bool:
    """Whether what an install script made includes the by-products of a native build."""
    has_addon = any(name.endswith(".node") for name in names)
    return has_addon and any(name.endswith((".o", "/config.gypi", "/CMakeCache.txt")) for name in names)
