"""Installed software, which is never offered."""

import os
from collections.abc import Iterator

from cleanfw._model.facts import Claim, Contradiction, Fact, Namespace, StrPath
from cleanfw._model.vocabulary import Category, Confidence, Provenance, Recovery


def installation(path: StrPath, detail: str) -> Iterator[Fact]:
    """Block `path` as one item, so that the thousands of markers in it are neither inspected nor listed."""
    yield Namespace(path, detail)
    yield Contradiction(path, detail)
    yield Claim(
        path,
        detail,
        category=Category.ENVIRONMENT,
        identity=os.path.basename(path),
        recovery=Recovery.NONE,
        owns_contents=True,
        provenance=Provenance.FILESYSTEM_METADATA,
        confidence=Confidence.OBSERVED,
    )
