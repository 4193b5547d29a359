"""Python environments: recommended when they hold what their project asked for, and nothing else."""

import os
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Host, Namespace, Proof
from cleanfw_adapters.python.venv import projects
from cleanfw_adapters.python.venv.seeds import APP_DATA, inspect_seeds

_MARKER = "pyvenv.cfg"
_INDEX_VARIABLES = (
    *("PIP_CONFIG_FILE", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_NO_INDEX", "PIP_CERT"),
    *("UV_CONFIG_FILE", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_*", "UV_EXTRA_INDEX_URL"),
    *("NETRC", "REQUESTS_CA_BUNDLE", "XDG_CONFIG_DIRS"),
)


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Python environments that hold what their project asked for",
        markers=(_MARKER,),
        nested=False,
        finds=projects.HASHED_BY,
        searches_home=True,
        proofs=(Proof.PRODUCER_METADATA, Proof.CACHE_FORMAT),
        variables=(*dict.fromkeys((*APP_DATA.variables, *projects.STORES.variables)), *_INDEX_VARIABLES),
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return [*APP_DATA(host), *projects.STORES(host)]


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name != _MARKER and APP_DATA.names(root, host):
        yield from inspect_seeds(str(root), host)
        return
    if root.name == _MARKER:
        # A stored environment is judged with its store, once the walk has met every project.
        environments = [] if projects.is_stored(str(root.parent), host) else [os.fspath(root.parent)]
    else:
        environments = list(projects.stored_environments(str(root), host))
        if environments and projects.POETRY_CACHED.names(root, host):
            yield Namespace(root, "Poetry's environments")
    for environment in environments:
        from cleanfw_adapters.python.venv.environment import inspect

        yield from inspect(environment, host)
