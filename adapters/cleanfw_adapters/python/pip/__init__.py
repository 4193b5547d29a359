"""pip's cache: HTTP responses, and wheels built from a source archive that can be downloaded again."""

import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Disposable,
    Fact,
    Host,
    IncompleteError,
    Namespace,
    Proof,
    Recovery,
    Unproven,
)
from cleanfw_adapters.python.pip.hashed import is_response, offer_downloads
from cleanfw_adapters.python.pip.settings import named_folder, settings_text, variable_folders

_HTTP = ("http", "http-v2")
_WHEEL_FOLDER = r"([0-9a-f]{2}/){3}[0-9a-f]{50}"
_SETTING = r"(?im)^[ \t]*cache[-_]dir[ \t]*[=:](.*)"
_MAX_ORIGIN = 1 << 16


def cleanfw_adapter() -> Adapter:
    return Adapter(api_version=1, summary="pip's downloads and built wheels", proofs=(Proof.CACHE_FORMAT,))


def cleanfw_roots(host: Host) -> Iterator[Path]:
    yield host.xdg("cache") / "pip"
    yield from variable_folders(host, "PIP_CACHE_DIR")
    files = [host.xdg("config") / "pip/pip.conf", host.home / ".pip/pip.conf"]
    chosen = variable_folders(host, "PIP_CONFIG_FILE")
    if chosen != [Path("/dev/null")]:  # pip's switch for reading no settings at all
        for file in (*chosen, *files, Path("/etc/pip.conf"), Path("/etc/xdg/pip/pip.conf")):
            if text := settings_text(file, host):
                for value in re.findall(_SETTING, text):
                    yield from named_folder(value.strip(), host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    facts = list(_built_wheels(f"{root}/wheels", host))
    for name in _HTTP:
        restore = "pip downloads them again"
        facts += offer_downloads(f"{root}/{name}", "pip's cached downloads", restore, is_response, host)
    # A setting alone does not make a folder pip's.
    if facts or root == (host.xdg("cache") / "pip").resolve():
        yield Namespace(root, "pip's cache")
    yield from facts


def _built_wheels(top: str, host: Host) -> Iterator[Fact]:
    def is_entry(path: str) -> bool:
        return re.fullmatch(_WHEEL_FOLDER, path[len(top) + 1 :]) is not None

    try:
        found = list(host.walk(top, lambda entry: not is_entry(entry.path))) if host.is_dir(top) else []
    except IncompleteError:
        return  # the walk reports what it cannot read
    for entry in found:
        if not (entry.is_dir(follow_symlinks=False) and is_entry(entry.path)):
            continue
        try:
            obstacle = _obstacle(entry.path, host)
        except IncompleteError as error:
            obstacle = str(error)
        yield Claim(
            entry.path,
            "a wheel that pip built",
            category=Category.CACHE,
            identity=entry.name,
            restore="pip downloads the source and builds it again",
            recovery=Recovery.DOWNLOAD,
        )
        if obstacle:
            yield Unproven(entry.path, obstacle)
        else:
            yield Disposable(entry.path, "a wheel built from a downloaded archive", proof=Proof.CACHE_FORMAT)


def _obstacle(folder: str, host: Host) -> str:
    entries = host.entries(folder)
    for entry in entries:
        is_pips = entry.name == "origin.json" or entry.name.endswith(".whl")
        if not (is_pips and entry.is_file(follow_symlinks=False)):
            return f"holds {entry.name}, which pip did not put there"
    wheels = [entry.name for entry in entries if entry.name.endswith(".whl")]
    if len(wheels) > 1:
        return f"holds both {wheels[0]} and {wheels[1]}, where pip builds one wheel"
    if not host.is_file(f"{folder}/origin.json"):
        return "a wheel of unknown origin; it may be the last usable build"
    origin = host.read_json(f"{folder}/origin.json", _MAX_ORIGIN)
    if "archive_info" not in origin or not str(origin.get("url")).startswith(("https://", "http://")):
        return "a wheel built from a local or version-controlled source; it may be the last usable build"
    return ""
