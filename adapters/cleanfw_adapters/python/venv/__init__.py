"""Python environments: recommended when uv or Poetry can rebuild exactly what is in them."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Host, Proof
from cleanfw_adapters.python._old_settings import variable_folders

_MARKER = "pyvenv.cfg"


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Python environments that match uv.lock or poetry.lock",
        markers=(_MARKER,),
        nested=False,
        proofs=(Proof.PRODUCER_METADATA, Proof.CACHE_FORMAT),
    )


def cleanfw_roots(host: Host) -> list[Path]:
    defaults = [host.xdg("cache") / "virtualenv", host.xdg("data") / "virtualenv"]
    return [*defaults, *variable_folders(host, "VIRTUALENV_OVERRIDE_APP_DATA")]


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name == _MARKER:
        from cleanfw_adapters.python.venv.environment import inspect

        return inspect(str(root.parent), host)
    from cleanfw_adapters.python.venv.seeds import inspect_seeds

    return inspect_seeds(str(root), host)
