"""pacman's downloaded packages. pacman itself is never run: even `-Sc --print` deletes."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from attrs import evolve

from cleanfw import Adapter, Command, Fact, Host, IncompleteError, Namespace, Proof, Unproven
from cleanfw_adapters.system.archives import Listing, archive_claim, archives_in, evidence, unanswered
from cleanfw_adapters.system.indexes import read_index

_DEFAULT = Path("/var/cache/pacman/pkg")
_SUFFIXES = tuple(f".pkg.tar{ending}" for ending in ("", ".zst", ".xz", ".gz", ".bz2", ".lz4"))
_FIELD = re.compile(rb"^%(CSIZE|SHA256SUM)%\n(\w+)$", re.MULTILINE)
Settings = dict[str, dict[str, list[str]]]
"""By section and key. Each section but `options` is a repository."""


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="pacman archives that a repository still lists",
        proofs=(Proof.CACHE_FORMAT,),
        commands={"pacman-conf": ()},
        requires=("pacman-conf",),
    )


def cleanfw_roots(host: Host) -> list[Path]:
    try:
        return [Path(folder) for folder in _settings(host)["options"]["CacheDir"]]
    except IncompleteError:
        return [_DEFAULT]  # inspecting it says what went wrong


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    yield Namespace(root, "pacman's downloads")
    try:
        if not (archives := archives_in(str(root), _SUFFIXES, host)):
            return
        for path in archives:
            signatures = filter(host.is_file, [f"{path}.sig"])
            yield evolve(archive_claim(path, "pacman"), companions=signatures)
        settings = _settings(host)
        database = settings["options"]["DBPath"][0]
        if host.stat(lock := os.path.join(database, "db.lck")):
            yield from (Unproven(path, f"pacman holds the lock {lock}") for path in archives)
            return
        listed = _listings({os.path.basename(path) for path in archives}, database, settings, host)
        yield from evidence({path: listed[os.path.basename(path)] for path in archives}, host)
    except IncompleteError as error:
        yield unanswered(str(root), error)


def _settings(host: Host) -> Settings:
    output = host.run(Command(("pacman-conf",), privileged=True))
    settings: Settings = defaultdict(lambda: defaultdict(list))
    section = ""
    for line in os.fsdecode(output.stdout).splitlines():
        key, equals, value = line.partition(" = ")
        if equals:
            settings[section][key].append(value)
        elif line.startswith("["):
            section = line[1:-1]
    if output.status or not settings["options"]["DBPath"]:
        raise IncompleteError(f"pacman-conf failed: {output.complaint}")
    return settings


def _listings(
    names: Collection[str], database: str, settings: Settings, host: Host
) -> dict[str, list[Listing]]:
    """A repository's database is a tar archive of records, each of which starts with a file's name."""
    listed: dict[str, list[Listing]] = defaultdict(list)
    for repository, keys in settings.items():
        if keys["Server"] and os.path.isfile(index := os.path.join(database, "sync", f"{repository}.db")):
            for record in read_index(os.path.realpath(index), host).split(b"%FILENAME%\n")[1:]:
                if (name := os.fsdecode(record[: record.find(b"\n")])) in names:
                    fields = dict(_FIELD.findall(record))
                    size, digest = (fields.get(key, b"").decode() for key in (b"CSIZE", b"SHA256SUM"))
                    listed[name] += [Listing(size, digest, f"{server}/{name}") for server in keys["Server"]]
    return listed
