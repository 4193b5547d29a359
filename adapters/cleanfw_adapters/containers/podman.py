"""Podman's superseded builds. A scan reads the store's records, since even `podman images` writes to it."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cleanfw import (
    Adapter,
    Category,
    Command,
    Fact,
    Gap,
    Hazard,
    Host,
    IncompleteError,
    Managed,
    Namespace,
    Proof,
    Provenance,
)
from cleanfw.kit import Expand, Place, env, every, first, home, installation, setting, xdg
from cleanfw_adapters.containers._engines import REBUILD, REMOVAL_TIMEOUT, is_asked_for, unix_time

_SETTINGS = first(env("CONTAINERS_STORAGE_CONF"), xdg("config", "containers/storage.conf"))
_OWN = xdg("data", "containers/storage")
_CONFIGURED = first(
    setting(_SETTINGS, "toml", "storage", "graphroot", expand=Expand.VARIABLES),
    setting(
        every(_SETTINGS, home("/etc/containers/storage.conf")),
        "toml",
        "storage",
        "rootless_storage_path",
        expand=Expand.VARIABLES,
    ),
)
_SYSTEM = Place(lambda host: [Path("/var/lib/containers/storage")] * (host.home == Path("/root")))
_STORE = first(_CONFIGURED, _SYSTEM, _OWN)
"""The one that the user's `podman` works on."""
_PASSED = ("XDG_RUNTIME_DIR", "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF")
_BUILD_STEP = re.compile(r"(\|\d+ .*)?/bin/sh -c ", re.DOTALL)
_MAX_CONFIG = 4 << 20


class Image(NamedTuple):
    id: str
    names: list[str]
    former_names: list[str]
    layer: str
    created: float
    steps: tuple[tuple[str, str, str], ...]
    """When, by what and with which comment each was made. An ancestor's steps begin its descendant's."""

    @property
    def is_build(self) -> bool:
        """A commit's last step is a bare shell, and an import says what it is."""
        _, command, comment = self.steps[-1] if self.steps else ("", "", "")
        return bool(_BUILD_STEP.match(command)) and (not comment or comment.startswith("FROM "))


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Podman's superseded builds; protects its store",
        proofs=(Proof.PRODUCER_METADATA,),
        commands={"podman image prune, by id": (Hazard.DESTRUCTIVE,)},
        variables=tuple(dict.fromkeys((*_STORE.variables, *_PASSED))),
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return every(_CONFIGURED, _OWN)(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if not (records := _records(root, host)):
        return
    yield Namespace(root, "Podman's store; only Podman removes from it")
    for driver in (record.parent.name.removesuffix("-images") for record in records):
        for folder, what in ((driver, "images and containers"), ("volumes", "volumes")):
            if host.is_dir(root / folder):
                yield from installation(root / folder, f"Podman's {what}; only Podman removes them")


def cleanfw_managed(scope: Sequence[str], host: Host) -> Iterator[Fact]:
    for store in (path.resolve() for path in _STORE(host)):
        for record in _records(store, host) if is_asked_for(store, scope) and host.which("podman") else ():
            try:
                yield from list(_items(record, host))
            except (
                IncompleteError,
                KeyError,
                TypeError,
                ValueError,
                AttributeError,
                RecursionError,
            ) as error:
                cause = error if isinstance(error, IncompleteError) else "its records are not understood"
                detail = f"Podman's store at {store} is left out: {cause}"
                yield Gap(record / "images", detail, provenance=Provenance.MANAGER_METADATA)


def _records(store: Path, host: Host) -> list[Path]:
    """The list of images of each storage driver."""
    records = (store / f"{driver}-images/images.json" for driver in ("overlay", "vfs", "btrfs", "zfs"))
    return list(filter(host.is_file, records))


def _listed(record: Path, kind: str, host: Host) -> list[dict[str, Any]]:
    folder = record.parent.with_name(record.parent.name.replace("images", kind))
    files = filter(host.stat, (folder / f"{kind}.json", folder / f"volatile-{kind}.json"))
    return [row for file in files for row in json.loads(host.read(file)) or ()]


def _image(row: dict[str, Any], record: Path, host: Host) -> Image:
    if not re.fullmatch("[0-9a-f]{64}", row["id"]):
        raise ValueError(row["id"])
    config = record.parent / row["id"] / f"={base64.b64encode(('sha256:' + row['id']).encode()).decode()}"
    history = host.read_json(config, _MAX_CONFIG).get("history") if host.stat(config) else None
    steps = tuple(
        (one.get("created", ""), one.get("created_by", ""), one.get("comment", "")) for one in history or ()
    )
    names, former = row.get("names") or [], row.get("names-history") or []
    return Image(row["id"], names, former, row.get("layer", ""), unix_time(row["created"]), steps)


def _items(record: Path, host: Host) -> Iterator[Managed]:
    rows = _listed(record, "images", host)
    if all(row.get("names") for row in rows):
        return
    images = [_image(row, record, host) for row in rows]
    layers = {row["id"]: row for row in _listed(record, "layers", host)}
    used = {row["image"] for row in _listed(record, "containers", host)}
    names = {name for image in images for name in image.names}
    chains = {image.id: _chain(image.layer, layers) for image in images}
    inner = {image.steps[:length] for image in images for length in range(len(image.steps))}
    loose = [image for image in images if not image.names and image.id not in used]
    for image in (one for one in loose if one.steps not in inner):
        # Podman takes the ancestors that are left without a name or a child too.
        going = {one.id: one for one in loose if one.steps and one.steps == image.steps[: len(one.steps)]}
        if not all(one.is_build for one in going.values()):
            continue
        staying = set().union(*(chain for other, chain in chains.items() if other not in going))
        size = sum(layers[layer].get("diff-size", 0) for layer in chains[image.id] - staying)
        lost = min(names.intersection(image.former_names), default="")
        yield Managed(
            record / image.id,
            "a build that lost its name to another image"
            if lost
            else "has no name, so something may know it by its id",
            category=Category.IMAGE,
            identity=image.id,
            name=f"Podman image {image.id[:12]}" + f", formerly {lost}" * bool(lost),
            bytes=size,
            command=_removal(image, host),
            proof=Proof.PRODUCER_METADATA if lost else None,
            restore=REBUILD,
            last_used=image.created,
            provenance=Provenance.MANAGER_METADATA,
        )


def _chain(top: str, layers: dict[str, dict[str, Any]]) -> set[str]:
    chain = set()
    while top in layers and top not in chain:
        chain.add(top)
        top = layers[top].get("parent", "")
    return chain


def _removal(image: Image, host: Host) -> Command:
    """Unlike `podman rmi`, this spares an image that has got a name or a container since."""
    return Command(
        ("podman", "--remote=false", "image", "prune", "--force", f"--filter=id={image.id}"),
        hazards=(Hazard.DESTRUCTIVE,),
        env={name: value for name in _PASSED if (value := host.environ.get(name))},
        timeout=REMOVAL_TIMEOUT,
    )


def cleanfw_sample(home: Any) -> None:
    home.write(".local/share/containers/storage/overlay-images/images.json", "[]")
    home.write(".local/share/containers/storage/volumes/database/_data/rows")
