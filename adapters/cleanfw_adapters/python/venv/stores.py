"""The environments that Poetry and Hatch keep away from their projects. Only a hash names the project."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Host, Namespace, Proof
from cleanfw_adapters.python.venv import VARIABLES, projects


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="The Python environments that Poetry and Hatch keep outside their projects",
        finds=projects.HASHED_BY,
        searches_home=True,
        proofs=(Proof.PRODUCER_METADATA,),
        variables=VARIABLES,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return projects.STORES(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    from cleanfw_adapters.python.venv.environment import inspect

    environments = list(projects.stored_environments(str(root), host))
    if environments and projects.POETRY_CACHED.names(root, host):
        yield Namespace(root, "Poetry's environments")
    for environment in environments:
        yield from inspect(environment, host)
