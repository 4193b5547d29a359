"""The Node.js and Electron headers that node-gyp downloads to compile addons."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cleanfw import Adapter, Category, Claim, Fact, Host, Proof, Recovery
from cleanfw.kit import xdg
from cleanfw_adapters.apps._unpacked import unchanged

_CACHE = xdg("cache", "node-gyp")
_MARKER = "installVersion"


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="The headers that node-gyp downloaded",
        markers=(_MARKER,),
        nested=False,
        proofs=(Proof.PRODUCER_METADATA,),
        variables=_CACHE.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    """Only so that a cache outside the home is walked, and its markers are met."""
    return _CACHE(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    folder, record = root.parent, host.stat(root)
    is_marked = root.name == _MARKER and re.fullmatch(rb"\d+\n?", host.head(root, 16))
    is_headers = re.fullmatch(r"(\w+-)?\d+\.\d+\.\d+\S*", folder.name) and host.is_dir(
        folder / "include/node"
    )
    if record and is_marked and is_headers:
        yield Claim(
            folder,
            "headers that node-gyp downloaded",
            category=Category.CACHE,
            identity=folder.name,
            name=f"node-gyp's headers for {folder.name}",
            restore="node-gyp downloads them again",
            recovery=Recovery.DOWNLOAD,
        )
        yield unchanged(str(folder), "headers as node-gyp unpacked them", record, host)


def cleanfw_sample(home: Any) -> None:
    home.write(".cache/node-gyp/22.1.0/include/node/node.h")
    home.write(f".cache/node-gyp/22.1.0/{_MARKER}", "11\n")
