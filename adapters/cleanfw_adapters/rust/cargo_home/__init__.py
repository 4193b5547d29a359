"""Cargo's home: crates that the registry still lists can go, and everything else there is protected."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Gap, Host, IncompleteError, Namespace, Proof


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Cargo's downloaded crates; protects its programs, credentials and Git sources",
        proofs=(Proof.CACHE_FORMAT,),
    )


def cleanfw_roots(host: Host) -> Iterator[Path]:
    yield host.home / ".cargo"
    if moved := host.path_variable("CARGO_HOME"):
        yield moved


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    yield Namespace(root, "Cargo's programs, settings, credentials and Git sources")
    if host.is_dir(root / "registry"):
        from cleanfw_adapters.rust.cargo_home.registry import registry_facts

        try:
            yield from registry_facts(str(root), host)
        except IncompleteError as error:
            yield Gap(root / "registry", str(error))
