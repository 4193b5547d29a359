"""Build output that its producer lists or stamps, so that anything else in it can be told apart."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Gap, Host, IncompleteError, Proof


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="What CMake compiled and what Next.js built",
        markers=("CMakeCache.txt", ".next"),
        nested=False,
        proofs=(Proof.PRODUCER_METADATA,),
    )


def cleanfw_inspect(root: Path, host: Host) -> list[Fact]:
    try:
        return list(_facts(root, host))
    except IncompleteError as error:
        return [Gap(root, str(error))]


def _facts(marker: Path, host: Host) -> Iterator[Fact]:
    if marker.name == ".next":
        from cleanfw_adapters.builds.frameworks.nextjs import next_facts

        return next_facts(str(marker), host)
    from cleanfw_adapters.builds.frameworks.cmake import cmake_facts

    return cmake_facts(str(marker.parent), host)
