"""Cargo's home: what it can download or check out again can go, and everything else there is protected."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import (
    Adapter,
    Candidate,
    Category,
    Fact,
    Gap,
    Host,
    IncompleteError,
    Lock,
    Namespace,
    Proof,
    Provenance,
)
from cleanfw.kit import env, every, home
from cleanfw_adapters.rust.cargo_home.checkouts import checkout_facts
from cleanfw_adapters.rust.cargo_home.registry import registry_facts

_HOMES = every(home(".cargo"), env("CARGO_HOME"))


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Cargo's crates and Git checkouts; protects its programs and credentials",
        proofs=(Proof.CACHE_FORMAT,),
        variables=_HOMES.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return _HOMES(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    locks = (Lock(root / ".package-cache"), Lock(root / ".package-cache-mutate"))
    yield Namespace(root, "Cargo's programs, settings, credentials and Git sources")
    for lock in filter(host.is_file, (one.path for one in locks)):
        yield Candidate(lock, "Cargo's lock", category=Category.LOCK, provenance=Provenance.DOCUMENTED_FORMAT)
    for name, facts in (("registry", registry_facts), ("git", checkout_facts)):
        try:
            yield from facts(f"{root}/{name}", locks, host) if host.is_dir(root / name) else ()
        except IncompleteError as error:
            yield Gap(root / name, str(error))
