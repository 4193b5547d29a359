"""Images that no container uses. Commits and imports may be the only copy of some work, and are left out."""

import re
from collections.abc import Iterator
from typing import Any

from attrs import evolve

from cleanfw import Category, Managed, Proof, Recovery
from cleanfw_adapters.containers._engines import REBUILD, unix_time
from cleanfw_adapters.containers.docker.client import Client, size_of

MAX_IMAGES = 5000
_BUILT = "buildkit.dockerfile.v0"


def images(rows: list[dict[str, Any]], client: Client) -> Iterator[Managed]:
    usage = {row["ID"]: row for row in rows[:MAX_IMAGES] if re.fullmatch("sha256:[0-9a-f]{64}", row["ID"])}
    details = client.ask("image", "inspect", *usage) if usage else []
    parents = {image.get("Parent") for image in details}
    for image in details:
        row = usage[image["Id"]]
        is_alone = row["Containers"] == "0" and image["Id"] not in parents and not image.get("Parent")
        if is_alone and (item := _item(image, size_of(row["UniqueSize"]), client)):
            yield item


def _item(image: dict[str, Any], size: int, client: Client) -> Managed | None:
    tags, digests = image["RepoTags"] or [], image["RepoDigests"] or []
    comment, digits = image.get("Comment", ""), image["Id"].removeprefix("sha256:")
    # Docker removes an image that has several names only by force.
    if len(tags) > 1 or len({digest.partition("@")[0] for digest in digests}) > 1:
        return None
    tagged = max(unix_time(image["Metadata"].get("LastTagTime") or "1970-01-01T00:00:00Z"), 0)
    item = Managed(
        client.socket / "images" / digits,
        "was built here, and no container uses it",
        category=Category.IMAGE,
        identity=" ".join([image["Id"], *tags]),
        name=f"Docker image {tags[0] if tags else digits[:12]}",
        bytes=size,
        command=client.removal("image", "rm", "--no-prune", image["Id"]),
        restore=REBUILD,
        last_used=tagged or unix_time(image.get("Created") or "1970-01-01T00:00:00Z"),
    )
    if digests and not comment.startswith("Imported from"):
        detail, pull = "no container uses it; its registry may still have it", f"docker pull {digests[0]}"
        restore = f"{pull} && docker tag {digests[0]} {tags[0]}" if tags else pull
        return evolve(item, detail=detail, restore=restore, recovery=Recovery.DOWNLOAD)
    if comment != _BUILT or image.get("Container"):
        return None
    if tags:
        return item
    if not tagged:
        return evolve(item, detail="was built without a name, so something may know it by its id")
    return evolve(item, detail="a build that lost its name to another image", proof=Proof.MANAGER_EFFECT_SET)
