"""The archives of Electron's releases, which its npm package downloads."""

import hashlib
import re
from pathlib import Path

from cleanfw import Host, Unproven
from cleanfw.kit import Cache, Files, Store, env, every, xdg

_ARCHIVE = r"[\w-]+?-(v\d+\.\d+\.\d+(?:-(?:alpha|beta|nightly)\.\d+)?)-[\w-]+\.zip"


def _folder_of(version: str) -> str:
    """A download's folder is named by the hash of the address that it came from."""
    repository = "nightlies" if "nightly" in version else "electron"
    return hashlib.sha256(
        f"https://github.com/electron/{repository}/releases/download/{version}".encode()
    ).hexdigest()


def _is_official(path: str, _host: Host) -> Unproven | None:
    name = re.fullmatch(_ARCHIVE, Path(path).name)
    if name and Path(path).parent.name == _folder_of(name[1]):
        return None
    return Unproven(path, "is not from Electron's own releases, so it may be a custom build")


ADAPTER = Cache(
    tool="Electron",
    summary="Electron's downloaded releases",
    roots=every(xdg("cache", "electron"), env("electron_config_cache")),
    stores=(
        Store(
            "",
            "Electron's downloaded releases",
            Files(rf"[0-9a-f]{{64}}/{_ARCHIVE}", starts=b"PK", check=_is_official),
            own=r"[0-9a-f]{64}/SHASUMS256\.txt",
        ),
    ),
    sample={f".cache/electron/{_folder_of('v30.0.0')}/electron-v30.0.0-linux-x64.zip": b"PK\3\4"},
)
