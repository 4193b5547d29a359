"""uv's cache. uv declares editing it by hand unsafe, so only `uv cache clean` removes it."""

import os
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Hazard, Host, Proof
from cleanfw_adapters.python._old_settings import named_folder, toml_setting, variable_folders


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="uv's cache, through uv itself",
        proofs=(Proof.MANAGER_EFFECT_SET,),
        commands={"uv --version": (), "uv cache dir": (), "uv cache clean": (Hazard.DESTRUCTIVE,)},
        requires=("uv",),
    )


def cleanfw_roots(host: Host) -> Iterator[Path]:
    yield host.xdg("cache") / "uv"
    yield from named_folder(host.environ.get("UV_CACHE_DIR"), host)
    files = (host.xdg("config") / "uv/uv.toml", Path("/etc/xdg/uv/uv.toml"), Path("/etc/uv/uv.toml"))
    for file in (*variable_folders(host, "UV_CONFIG_FILE"), *files):
        yield from named_folder(toml_setting(file, host, "cache-dir"), host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    from cleanfw_adapters.python.uv.cache import inspect

    links = [folder for folder in cleanfw_roots(host) if os.path.islink(folder)]
    return inspect(str(root), host, is_linked_to=str(root) in map(os.path.realpath, links))
