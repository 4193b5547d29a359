"""pixi's environments, in `.pixi/envs`: conda packages, and Python packages beside them."""

from collections.abc import Iterable
from pathlib import Path

from cleanfw import Adapter, Fact, Host, Proof


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="pixi's environments that match pixi.lock",
        markers=("conda-meta",),
        nested=False,
        proofs=(Proof.PRODUCER_METADATA,),
    )


def cleanfw_inspect(root: Path, host: Host) -> Iterable[Fact]:
    if root.parts[-4:-2] != (".pixi", "envs") or not host.is_file(root / "pixi"):
        return ()
    from cleanfw_adapters.python.venv.prefix import inspect

    return inspect(str(root.parent), str(root.parents[3]), host)
