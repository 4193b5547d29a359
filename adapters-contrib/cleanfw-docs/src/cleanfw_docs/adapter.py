"""Shows docs that a rulebook has expired in `cleanfw scan`. It never gives disposal evidence."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import (
    API_VERSION,
    Adapter,
    Candidate,
    Category,
    Confidence,
    Fact,
    Gap,
    Host,
    Provenance,
    hookimpl,
)
from cleanfw_docs import RULEBOOK_NAME
from cleanfw_docs.errors import DocsError, cause


@hookimpl
def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=API_VERSION,
        summary=f"Docs whose time is up under a {RULEBOOK_NAME} rulebook",
        markers=(RULEBOOK_NAME,),
        nested=False,
    )


@hookimpl
def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    # Imported here, so that a scan that meets no rulebook pays nothing.
    from cleanfw_docs.scanning.expired import expired

    try:
        found = expired(root, host.now())
    except (DocsError, OSError) as error:
        # On the file alone: a typo here should not hold back the project's build output.
        yield Gap(root, f"cannot use this rulebook: {cause(error)}")
        return
    for path, detail in found.items():
        yield Candidate(
            path,
            f"{detail}; see `cleanfw docs check`",
            category=Category.DOCUMENT,
            provenance=Provenance.OPERATOR_CONFIGURATION,
            confidence=Confidence.OBSERVED,
        )
