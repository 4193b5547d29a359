"""uv's cache. uv declares editing it by hand unsafe, so only `uv cache clean` removes it."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Hazard, Host, Proof
from cleanfw_adapters.pip.settings import named_folder, toml_setting, variable_folders


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="uv's cache, through uv itself",
        proofs=(Proof.MANAGER_EFFECT_SET,),
        commands={"uv cache dir": (), "uv cache clean": (Hazard.DESTRUCTIVE,)},
        requires=("uv",),
    )


def cleanfw_roots(host: Host) -> Iterator[Path]:
    yield host.xdg("cache") / "uv"
    yield from variable_folders(host, "UV_CACHE_DIR")
    files = (host.xdg("config") / "uv/uv.toml", Path("/etc/xdg/uv/uv.toml"), Path("/etc/uv/uv.toml"))
    for file in (*variable_folders(host, "UV_CONFIG_FILE"), *files):
        yield from named_folder(toml_setting(file, host, "cache-dir"), host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    from cleanfw_adapters.uv.cache import inspect

    return inspect(str(root), host)
