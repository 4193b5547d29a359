"""Reading the YAML lockfiles and records of pnpm and Yarn, which run to megabytes."""

import json
import os
from typing import Any

from cleanfw import Host, IncompleteError

_MAX_DEPTH = 24


def read(path: str, host: Host) -> dict[str, Any]:
    return parse(host.read(path), path)


def parse(data: bytes, path: str) -> dict[str, Any]:
    """The last document in a file; pnpm may put one about its own version first."""
    try:
        document = json.loads(data) if data.startswith(b"{\n") else _last_document(data)
    except (ValueError, TypeError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise IncompleteError(f"{os.path.basename(path)} is not as its installer writes it")
    return document


def _last_document(data: bytes) -> Any:
    """Built from events, with text for every scalar: several times faster than `yaml.load`, and bounded."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(data)
    items: list[Any] = []
    outer: list[list[Any]] = []
    try:
        for event in iter(loader.get_event, None):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                items.append(event.value)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                outer.append(items)
                items = []
                if len(outer) > _MAX_DEPTH:
                    return None
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                value = (
                    items
                    if kind is yaml.SequenceEndEvent
                    else dict(zip(items[::2], items[1::2], strict=True))
                )
                items = outer.pop()
                items.append(value)
            elif kind is yaml.AliasEvent:
                return None
    except yaml.YAMLError:
        return None
    return items[-1] if items else None
