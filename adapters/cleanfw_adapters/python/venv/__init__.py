"""Python environments: recommended when they hold what their project asked for, and nothing else."""

from collections.abc import Iterable
from pathlib import Path

from cleanfw import Adapter, Fact, Host, Proof
from cleanfw_adapters.python.venv.projects import STORES, is_stored
from cleanfw_adapters.python.venv.seeds import APP_DATA, inspect_seeds

_MARKER = "pyvenv.cfg"
VARIABLES = (
    *STORES.variables,
    *("PIP_CONFIG_FILE", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_NO_INDEX", "PIP_CERT"),
    *("UV_CONFIG_FILE", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_*", "UV_EXTRA_INDEX_URL"),
    *("NETRC", "REQUESTS_CA_BUNDLE", "XDG_CONFIG_DIRS"),
)
"""What judging an environment reads."""


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Python environments that hold what their project asked for",
        markers=(_MARKER,),
        nested=False,
        proofs=(Proof.PRODUCER_METADATA, Proof.CACHE_FORMAT),
        variables=tuple(dict.fromkeys((*APP_DATA.variables, *VARIABLES))),
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return APP_DATA(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterable[Fact]:
    if root.name != _MARKER:
        return inspect_seeds(str(root), host)
    if is_stored(str(root.parent), host):
        return ()  # `venv-stores` judges it, once the walk has met every project
    from cleanfw_adapters.python.venv.environment import inspect

    return inspect(str(root.parent), host)
