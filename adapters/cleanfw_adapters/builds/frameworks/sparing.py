"""Turning a list of files that can go into the list of what stays around them."""

import os
from collections.abc import Collection

from cleanfw import Host


def folders_of(paths: Collection[str], top: str) -> set[str]:
    """`top`, and the folders in it that lead to `paths`."""
    leading = {top}
    for path in paths:
        if path.startswith(f"{top}/"):
            while (path := os.path.dirname(path)) not in leading:
                leading.add(path)
    return leading


def all_but(going: Collection[str], top: str, host: Host) -> list[str]:
    """The outermost paths in `top` that neither are one of the `going` files nor lead to one."""
    leading = folders_of(going, top)
    return [
        entry.path
        for entry in host.walk(top, lambda folder: folder.path in leading)
        if entry.path not in leading and entry.path not in going
    ]
