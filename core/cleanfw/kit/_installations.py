"""Installed software, which is never offered."""

import os
from collections.abc import Iterator

from cleanfw._model.facts import Claim, Contradiction, Fact, Namespace, StrPath
from cleanfw._model.vocabulary import Category, Confidence, Provenance, Recovery
from cleanfw._plugins.host import Host
from cleanfw.kit._places import Place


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


def protected(place: Place, detail: str, host: Host) -> Iterator[Fact]:
    """Block settings or credentials, which may be single files. State these from `cleanfw_screen`."""
    for path in filter(host.stat, place(host)):
        # Dotfile managers put links in their place, and both ends are needed.
        ends = {os.path.realpath(path), os.path.join(os.path.realpath(path.parent), path.name)}
        for end in sorted(set(map(os.path.normpath, ends))):
            if not host.home.is_relative_to(end):
                yield Namespace(end, detail)
