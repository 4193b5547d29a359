"""Flatpak's runtimes that no application uses. Each is removed by its exact name, and never with app data."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from cleanfw import (
    Adapter,
    Category,
    Command,
    Fact,
    Hazard,
    Host,
    IncompleteError,
    Managed,
    Proof,
    Recovery,
    Unproven,
)
from cleanfw.kit import env, first, home, read_settings, xdg
from cleanfw_adapters.system.archives import unanswered

_INSTALLATIONS = {
    "--user": first(env("FLATPAK_USER_DIR"), xdg("data", "flatpak")),
    "--system": first(env("FLATPAK_SYSTEM_DIR"), home("/var/lib/flatpak")),
}
_ROW = re.compile(r"^ *\d+\.\t(.*)\tr$", re.MULTILINE)
_SIZE = re.compile(r"(\d{1,9}(?:\.\d+)?)\D*?([kMGT]?)B")
_QUERY_TIMEOUT = 30.0
_REMOVAL_TIMEOUT = 600.0


class Runtime(NamedTuple):
    ref: str
    """`name/architecture/branch`."""
    origin: str
    size: str


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Flatpak runtimes that no application uses",
        proofs=(Proof.MANAGER_EFFECT_SET,),
        commands={
            "flatpak list": (),
            "flatpak uninstall --unused, answering no": (),
            "flatpak uninstall RUNTIME": (Hazard.DESTRUCTIVE,),
        },
        requires=("flatpak",),
        variables=tuple(name for place in _INSTALLATIONS.values() for name in place.variables),
    )


def cleanfw_managed(scope: Sequence[str], host: Host) -> Iterator[Fact]:
    for which, place in _INSTALLATIONS.items():
        top = Path(os.path.realpath(place(host)[0]))
        record = top / "repo/config"
        if any(record.is_relative_to(path) or Path(path).is_relative_to(record) for path in scope):
            try:
                if host.entries(top / "runtime"):
                    for runtime in _unused(which, host):
                        yield from _facts(runtime, which, record, host)
            except IncompleteError as error:
                yield unanswered(f"{record}/runtimes", error)


def _unused(which: str, host: Host) -> list[Runtime]:
    # With no terminal Flatpak prints its plan and answers no. `--noninteractive` would answer yes.
    plan = host.run(_command(host, "uninstall", which, "--unused"))
    rows = [{cell.strip() for cell in row.split("\t")} for row in _ROW.findall(os.fsdecode(plan.stdout))]
    if not rows and not plan.status:
        return []
    listing = host.run(_command(host, "list", which, "--runtime", "--all", "--columns=ref,origin,size"))
    if not rows or listing.status:
        raise IncompleteError(f"flatpak failed: {(listing if listing.status else plan).complaint}")
    lines = (line.split("\t") for line in os.fsdecode(listing.stdout).splitlines())
    installed = [Runtime(*cells) for cells in lines if len(cells) == len(Runtime._fields)]
    found = []
    for row in rows:
        # The plan shows architectures only if it has several.
        alike = [one for one in installed if row.issuperset(one.ref.split("/")[::2])]
        found += [one for one in alike if len(alike) == 1 or row.issuperset(one.ref.split("/"))]
    return found


def _facts(runtime: Runtime, which: str, record: Path, host: Host) -> Iterator[Fact]:
    address, ref = f"{record}/runtimes/{runtime.ref}", f"runtime/{runtime.ref}"
    size = _SIZE.match(runtime.size)
    status = host.stat(record.parents[1] / ref / "active")
    yield Managed(
        address,
        "a runtime that no application uses",
        category=Category.PACKAGE,
        identity=ref,
        name=f"Flatpak runtime {runtime.ref}",
        bytes=int(float(size[1]) * 1000 ** " kMGT".index(size[2] or " ")) if size else 0,
        command=_command(host, "uninstall", which, "--noninteractive", "--no-related", ref, removes=True),
        proof=Proof.MANAGER_EFFECT_SET,
        restore=f"flatpak install {which} {runtime.origin} {ref}",
        recovery=Recovery.DOWNLOAD,
        last_used=status and status.st_mtime,
    )
    url = read_settings(record, "ini", host).get(f'remote "{runtime.origin}"', {}).get("url") or ""
    if not url or (url.startswith("file:") and not os.path.isfile(f"{unquote(url[5:])}/refs/heads/{ref}")):
        yield Unproven(address, "its remote is gone, so it may be the only copy")
    elif which == "--system":
        yield Unproven(address, "other users' applications may need it")


def _command(host: Host, *argv: str, removes: bool = False) -> Command:
    moved = {
        name: str(path)
        for name in ("FLATPAK_USER_DIR", "FLATPAK_SYSTEM_DIR")
        if (path := host.path_variable(name))
    }
    return Command(
        ("flatpak", *argv),
        hazards=[Hazard.DESTRUCTIVE] * removes,
        env=moved,
        timeout=_REMOVAL_TIMEOUT if removes else _QUERY_TIMEOUT,
        privileged=removes and "--system" in argv and not moved,
    )
