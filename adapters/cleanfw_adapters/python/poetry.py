"""Poetry's cache: downloaded packages and index pages. Its environments belong to `installations`."""

import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Host, Namespace, Proof
from cleanfw_adapters.python.pip.hashed import is_response, offer_downloads
from cleanfw_adapters.python.pip.settings import named_folder, toml_setting, variable_folders

_ARTIFACT = r"([0-9a-f]{2}/){3}[0-9a-f]{58}/[^/]+-[^/]+\.(whl|zip|tar\.gz|tar\.bz2|tgz)"
_RELEASE = r"([0-9a-f]{2}/){8}[0-9a-f]{64}"


def cleanfw_adapter() -> Adapter:
    return Adapter(api_version=1, summary="Poetry's downloads", proofs=(Proof.CACHE_FORMAT,))


def cleanfw_roots(host: Host) -> list[Path]:
    return [
        host.xdg("cache") / "pypoetry",
        *variable_folders(host, "POETRY_CACHE_DIR"),
        *named_folder(toml_setting(_settings(host), host, "cache-dir"), host),
    ]


def environment_folders(host: Host) -> list[Path]:
    """Where Poetry keeps the environments that do not lie in their projects."""
    return [
        *(cache / "virtualenvs" for cache in cleanfw_roots(host)),
        *variable_folders(host, "POETRY_VIRTUALENVS_PATH"),
        *named_folder(toml_setting(_settings(host), host, "virtualenvs", "path"), host),
    ]


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    restore = "Poetry downloads them again"
    facts = [
        *offer_downloads(f"{root}/artifacts", "Poetry's cached packages", restore, _is_artifact, host),
        *offer_downloads(f"{root}/cache", "Poetry's cached index pages", restore, _is_index_page, host),
    ]
    if facts:
        yield Namespace(root, "Poetry's cache")
    yield from facts


def _settings(host: Host) -> Path:
    return (host.path_variable("POETRY_CONFIG_DIR") or host.xdg("config") / "pypoetry") / "config.toml"


def _is_artifact(name: str, _path: str, _host: Host) -> bool:
    return re.fullmatch(_ARTIFACT, name) is not None


def _is_index_page(name: str, path: str, host: Host) -> bool:
    match = re.fullmatch(r"repositories/[^/]+/(_http_?/)?(.+)", name)
    return match is not None and bool(re.fullmatch(_RELEASE, match[2]) or is_response(match[2], path, host))
