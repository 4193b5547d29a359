"""What a `Cargo.toml` declares: the package's targets, its features and its workspace."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from cleanfw import Host
from cleanfw.kit import read_settings

MANIFEST = "Cargo.toml"
_FOLDERS = {"bin": "src/bin", "example": "examples"}


class Target(NamedTuple):
    kind: str
    """`lib`, `bin` or `example`."""
    name: str


class Package(NamedTuple):
    folder: str
    name: str
    targets: frozenset[Target]
    features: frozenset[str]
    default_features: frozenset[str]


def read_package(folder: str, host: Host) -> Package | None:
    manifest = read_settings(f"{folder}/{MANIFEST}", "toml", host)
    name = _table(manifest, "package").get("name")
    if not isinstance(name, str):
        return None
    targets = {Target("lib", str(_table(manifest, "lib").get("name", name)).replace("-", "_"))}
    if "lib" not in manifest and not os.path.isfile(f"{folder}/src/lib.rs"):
        targets.clear()
    for kind in _FOLDERS:
        targets |= {Target(kind, one) for one in _programs(folder, kind, manifest, host)}
    features = _table(manifest, "features")
    optional = (one for one, spec in _table(manifest, "dependencies").items() if "optional" in str(spec))
    return Package(folder, name, frozenset(targets), frozenset({*features, *optional}), _default(features))


def workspace_of(package: Package, host: Host) -> str:
    """The folder of the workspace that the package is built in, which may be its own."""
    start = Path(package.folder)
    for folder in (start, *start.parents):
        manifest = read_settings(folder / MANIFEST, "toml", host)
        if "workspace" in manifest:
            excluded = _list(_table(manifest, "workspace"), "exclude")
            is_member = not any(start.is_relative_to(folder / str(name)) for name in excluded)
            return str(folder if is_member else start)
    return package.folder


def _programs(folder: str, kind: str, manifest: dict[str, Any], host: Host) -> set[str]:
    """Those that are declared, and those that Cargo finds by the names of their files."""
    declared = [one for one in _list(manifest, kind) if isinstance(one, dict)]
    found = {"src/main.rs": manifest["package"]["name"]} if kind == "bin" else {}
    for entry in host.entries(f"{folder}/{_FOLDERS[kind]}"):
        source = entry.name if entry.name.endswith(".rs") else f"{entry.name}/main.rs"
        found[f"{_FOLDERS[kind]}/{source}"] = entry.name.removesuffix(".rs")
    taken = {os.path.normpath(str(one.get("path"))) for one in declared}
    if manifest["package"].get(f"auto{kind}s") is False:
        found = {}
    names = {name for path, name in found.items() if path not in taken and os.path.isfile(f"{folder}/{path}")}
    return names | {str(one.get("name")) for one in declared}


def _default(features: dict[str, Any]) -> frozenset[str]:
    found, pending = set(), ["default"] if "default" in features else []
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += [str(one).partition("/")[0] for one in _list(features, name)]
    return frozenset(found)


def _table(table: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := table.get(key), dict) else {}


def _list(table: dict[str, Any], key: str) -> list[Any]:
    return value if isinstance(value := table.get(key), list) else []
