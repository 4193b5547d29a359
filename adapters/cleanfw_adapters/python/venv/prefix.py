"""Judging one of pixi's environments, which conda calls a prefix."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from attrs import evolve
from packaging.utils import canonicalize_name

from cleanfw import (
    Category,
    Claim,
    Content,
    Disposable,
    Fact,
    Host,
    IncompleteError,
    Proof,
    Provenance,
    Receipt,
    Recovery,
    Step,
    Unproven,
)
from cleanfw.kit import Differences, Manifest, Original, committed_versions, compare, naming, parse
from cleanfw_adapters.python.venv.contents import is_compiled, listed_files
from cleanfw_adapters.python.venv.declarations import MAX_FILE, source_place
from cleanfw_adapters.python.venv.demand import MAX_COMMITS, MAX_READINGS
from cleanfw_adapters.python.venv.packages import Package, installed_packages, place_of, same_version
from cleanfw_adapters.python.venv.scaffold import library_folders

_NOTES = ("pixi", "pixi_env_prefix", "history", ".pixi-environment-fingerprint")
Table = dict[str, Any]


def inspect(prefix: str, project: str, host: Host) -> list[Fact]:
    claim = Claim(
        prefix,
        "a pixi environment",
        category=Category.ENVIRONMENT,
        identity=os.path.basename(prefix),
        project=project,
        recovery=Recovery.DOWNLOAD,
        restore="install its packages again",
    )
    try:
        return list(_judge(claim, project, host))
    except (IncompleteError, OSError) as error:
        return [claim, Unproven(prefix, str(error))]
    except (ValueError, TypeError, KeyError, AttributeError):
        return [claim, Unproven(prefix, "pixi.lock or a package's record is malformed")]


def _judge(claim: Claim, project: str, host: Host) -> Iterator[Fact]:
    prefix, file = claim.path, f"{project}/pixi.lock"
    manifests = [
        path for name in ("pixi.toml", "pyproject.toml") if host.is_file(path := f"{project}/{name}")
    ]
    if not (manifests and host.is_file(file)):
        raise IncompleteError("no pixi.lock and manifest beside it say how to rebuild it")
    lock = parse(host.read_text(file, MAX_FILE), "yaml", "pixi.lock")
    if claim.identity not in lock["environments"]:
        raise IncompleteError("pixi.lock no longer has an environment of this name")
    paths = [entry.path for entry in host.entries(f"{prefix}/conda-meta") if entry.name.endswith(".json")]
    records = {path: host.read_json(path) for path in paths}
    files = _conda_files(prefix, records, host)
    of_conda = {os.path.dirname(f"{prefix}/{name}") for name in files if ".dist-info/" in name}
    wheels = installed_packages(library_folders(prefix, host), host, ignoring=of_conda)
    files |= {name: original for one in wheels for name, original in listed_files(prefix, one, host).items()}

    unlocked = _unlocked(list(records.values()), wheels, lock, file)
    sources = {one["name"]: place_of(one["url"], project) for one in records.values()}
    sources |= {one.name: one.source.place for one in wheels if one.source}
    gone = [name for name, place in sources.items() if place.startswith("/") and not os.path.exists(place)]
    details = [
        naming(unlocked, "package is not in pixi.lock", "packages are not in pixi.lock"),
        naming(gone, "package's local source is gone", "packages' local sources are gone"),
        naming(
            (one.name for one in wheels if one.local_tag),
            "package was compiled here",
            "packages were compiled here",
        ),
    ]
    if not any(details):
        versions = [
            *((one["name"], one["version"]) for one in records.values()),
            *((one.name, one.version) for one in wheels),
        ]
        step = Step(["pixi", "install", "--frozen", f"--environment={claim.identity}"])
        claim = evolve(claim, restore="", receipt=Receipt(project, (step,), packages=tuple(sorted(versions))))
    difference = _differences(prefix, files, host).obstacle(prefix)
    content = difference.content if difference else Content.VERIFIED
    obstacles = [
        *filter(None, [difference]),
        *(Unproven(prefix, one, content=content) for one in details if one),
    ]
    yield from (claim, *obstacles)
    if not obstacles:
        proof, provenance = Proof.PRODUCER_METADATA, Provenance.MANAGER_METADATA
        yield Disposable(
            prefix, "matches pixi.lock", proof=proof, provenance=provenance, lockfile=manifests[0]
        )


def _conda_files(prefix: str, records: dict[str, Table], host: Host) -> Manifest:
    files = {name: Original("") for name in ("CACHEDIR.TAG", *(f"conda-meta/{note}" for note in _NOTES))}
    for path, record in records.items():
        installed = os.lstat(path).st_mtime_ns
        files[path[len(prefix) + 1 :]] = Original("")
        for entry in record["paths_data"]["paths"]:
            name, digest = entry["_path"], entry.get("sha256_in_prefix") or entry.get("sha256")
            if entry.get("path_type") == "softlink":  # its digest in the prefix is that of the link's text
                text = os.readlink(link) if os.path.islink(link := f"{prefix}/{name}") else ""
                is_same = entry.get("sha256_in_prefix") in (
                    None,
                    hashlib.sha256(os.fsencode(text)).hexdigest(),
                )
                files[name] = Original("", link=text if is_same else "")
            elif digest and not is_compiled(name):
                files[name] = Original(digest, installed=installed)
    return files


def _differences(prefix: str, files: Manifest, host: Host) -> Differences:
    installed = min((one.installed for one in files.values() if one.installed), default=0)
    found = compare(prefix, files, host, installed=installed)
    added = frozenset(name for name in found.added if not is_compiled(name))
    deleted = frozenset(
        name for name in found.deleted if not name.startswith(("conda-meta/", "CACHEDIR.TAG"))
    )
    return evolve(found, added=added, deleted=deleted)


def _unlocked(records: list[Table], wheels: list[Package], lock: Table, file: str) -> list[str]:
    """The packages that neither today's lockfile nor a committed one names."""
    earlier = islice(committed_versions(file, depth=MAX_COMMITS), MAX_READINGS)
    with suppress(IncompleteError):
        while True:
            digests = {entry["sha256"] for entry in lock["packages"] if "sha256" in entry}
            records = [record for record in records if record.get("sha256") not in digests]
            entries = [entry for entry in lock["packages"] if "pypi" in entry]
            wheels = [
                one
                for one in wheels
                if not any(_names(entry, one, os.path.dirname(file)) for entry in entries)
            ]
            if not (records or wheels) or (content := next(earlier, None)) is None:
                break
            lock = parse(content.decode("utf-8-sig", "replace"), "yaml", "pixi.lock")
    return [*(record["name"] for record in records), *(wheel.name for wheel in wheels)]


def _names(entry: Table, wheel: Package, project: str) -> bool:
    if canonicalize_name(entry["name"]) != wheel.name or not wheel.installer.startswith("uv"):
        return False
    if wheel.source is None:
        return same_version(entry.get("version", ""), wheel.version)
    return source_place(entry["pypi"].removeprefix("direct+"), project) == wheel.source.place
