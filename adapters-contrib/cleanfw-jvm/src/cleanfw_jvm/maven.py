"""Maven's local repository, where downloads and the user's own `mvn install` results share one tree.

Nothing is recommended: Maven records a label for a download's origin, not whether it can be had again.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Contradiction,
    Fact,
    Gap,
    Host,
    IncompleteError,
    Namespace,
    Provenance,
    Recovery,
    Unproven,
)

if TYPE_CHECKING:
    from cleanfw.testing import Home

_OPTIONS = ("MAVEN_OPTS", "MAVEN_ARGS")
_RECORD = "_remote.repositories"
_MAX_FILE = 1 << 20
_CHECKSUM = r"\.(sha1|md5|sha256|sha512)$"
_BOOKKEEPING = (
    rf"{_RECORD}|maven-metadata-(?!local\.).*\.xml|.*\.lastUpdated"
    r"|(resolver-status|m2e-lastUpdated)\.properties"
)
_TIMESTAMP = r"\d{8}\.\d{6}-\d+"


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Maven's downloads for review; protects what mvn install put there",
        variables=_OPTIONS,
    )


def cleanfw_roots(host: Host) -> Iterator[Path]:
    yield host.home / ".m2/repository"
    options = " ".join(host.environ.get(name, "") for name in _OPTIONS)
    flags = re.findall(r"""-Dmaven\.repo\.local=("[^"]*"|'[^']*'|\S*)""", options)
    for named in (*(flag.strip("\"'") for flag in flags), _from_settings(host)):
        if named.startswith("/") and "${" not in named:
            yield Path(named)


def _from_settings(host: Host) -> str:
    settings = host.home / ".m2/settings.xml"
    if not host.stat(settings):
        return ""
    from xml.etree import ElementTree

    try:
        named = ElementTree.fromstring(host.read(settings, _MAX_FILE, follow=True)).findtext(
            "{*}localRepository"
        )
    except (IncompleteError, ElementTree.ParseError, ValueError, LookupError):
        return ""  # Maven cannot use such a file either
    values = {"user.home": str(host.home), **{f"env.{name}": value for name, value in host.environ.items()}}
    return re.sub(r"\$\{(.*?)\}", lambda found: values.get(found[1], found[0]), (named or "").strip())


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    top = str(root)
    folders: list[str] = []
    files: dict[str, list[os.DirEntry[str]]] = defaultdict(list)
    try:
        for entry in host.walk(top):
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            else:
                files[os.path.dirname(entry.path)].append(entry)
    except IncompleteError as error:
        yield Gap(root, str(error))
        return
    records = {
        folder: _origins(f"{folder}/{_RECORD}", host)
        for folder, entries in files.items()
        if folder != top and any(entry.name == _RECORD for entry in entries)
    }
    if not records:
        return  # a setting can point anywhere
    yield Namespace(root, "Maven's repository, where only recorded downloads are offered")
    mixed, filled = {top}, {top}
    for folder, entries in files.items():
        origins = records.get(folder, {})
        installed = any("" in labels for labels in origins.values())
        if installed:
            yield from _installed(folder, top)
        if installed or not all(_is_downloaded(entry, origins) for entry in entries):
            _mark_upwards(folder, mixed)
        elif origins:
            _mark_upwards(folder, filled)
    for folder in folders:
        if folder in filled and folder not in mixed and os.path.dirname(folder) in mixed:
            yield from _downloads(folder, top)


def _origins(record: str, host: Host) -> dict[str, set[str]]:
    """For each file, the labels of the repositories that it came from. An empty one means `mvn install`."""
    origins: dict[str, set[str]] = defaultdict(set)
    try:
        lines = host.read(record, _MAX_FILE).decode("latin-1").splitlines()
    except IncompleteError:
        return {}  # its files are then unaccounted for, and so stay
    for line in lines:
        name, arrow, label = line.strip().partition(">")
        if arrow and label.endswith("=") and not name.startswith("#"):
            origins[name].add(label[:-1])
            origins[re.sub(_TIMESTAMP, "SNAPSHOT", name)].add(label[:-1])  # Maven keeps a copy by that name
    return dict(origins)


def _is_downloaded(entry: os.DirEntry[str], origins: dict[str, set[str]]) -> bool:
    name = re.sub(_CHECKSUM, "", entry.name)
    return entry.is_file(follow_symlinks=False) and (
        name in origins or bool(re.fullmatch(_BOOKKEEPING, name))
    )


def _mark_upwards(folder: str, marked: set[str]) -> None:
    while folder not in marked:
        marked.add(folder)
        folder = os.path.dirname(folder)


def _installed(folder: str, top: str) -> Iterator[Fact]:
    identity, how = os.path.relpath(folder, top), Provenance.MANAGER_METADATA
    yield Claim(
        folder, "a Maven artifact", category=Category.PACKAGE, identity=identity, recovery=Recovery.NONE
    )
    yield Contradiction(folder, "installed by mvn install, so it may be the only copy", provenance=how)


def _downloads(folder: str, top: str) -> Iterator[Fact]:
    yield Claim(
        folder,
        "Maven records all of it as downloaded",
        category=Category.CACHE,
        identity=os.path.relpath(folder, top),
        restore="the next Maven build",
        recovery=Recovery.DOWNLOAD,
        provenance=Provenance.MANAGER_METADATA,
    )
    yield Unproven(folder, "downloaded by Maven, which does not record whether the source still has it")


def cleanfw_sample(home: "Home") -> None:
    home.write(".m2/settings.xml", "<settings/>\n")
    for group, label in (("org/example", "central"), ("org/mine", "")):
        home.write(f".m2/repository/{group}/lib/1.0/lib-1.0.jar")
        home.write(f".m2/repository/{group}/lib/1.0/{_RECORD}", f"lib-1.0.jar>{label}=\n")
