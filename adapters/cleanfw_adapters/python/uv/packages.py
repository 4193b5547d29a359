"""The part of uv's cache that can go when the cache cannot be offered whole."""

import os
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from cleanfw import Claim, Disposable, Fact, Host


def packages_alone(whole: Claim, evidence: Disposable, host: Host, *, is_shared: bool) -> Iterator[Fact]:
    """The cache without its environments, as an item on the folder of unpacked wheels.

    It is offered if something starts one of those environments, or other programs share the cache's folder.
    """
    folders = host.folders(whole.path)
    environments = [path for path, folder in folders.items() if "pyvenv.cfg" in folder.files]
    tops = [entry.path for entry in host.entries(whole.path)]
    archives = max((top for top in tops if os.path.basename(top).startswith("archive-v")), default=None)
    # An environment that was installed with `--link-mode symlink` needs the unpacked wheels.
    has_links = any(folder.irregular and "/site-packages/" in path for path, folder in folders.items())
    if archives is None or has_links or not (environments or is_shared):
        return
    pointers = [top for top in tops if os.path.basename(top).startswith("environments-v")]
    staying = {*evidence.stays, *environments, *pointers}
    leading = {str(folder) for path in staying for folder in Path(path).parents}

    def going(path: str) -> list[str]:
        if path in leading and path not in staying:
            return [part for entry in host.entries(path) for part in going(entry.path)]
        return [] if path in staying else [path]

    if archives in staying or not going(archives):
        return
    companions = [part for top in tops if top != archives for part in going(top)]
    inside = {path for path in staying if path.startswith(f"{archives}/")}
    yield evolve(whole, path=archives, identity=os.path.basename(archives), companions=companions)
    spare = sorted(inside.intersection(evidence.spare))
    yield evolve(evidence, path=archives, spare=spare, leave=sorted(inside.difference(spare)))
