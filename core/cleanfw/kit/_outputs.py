"""Build folders of which only the files that the producer lists can go."""

import os
import re
from collections.abc import Collection, Iterator

from cleanfw._model.facts import Claim, Disposable, Fact, StrPath
from cleanfw._model.vocabulary import Proof
from cleanfw._plugins.host import Host
from cleanfw.kit._layouts import foreign

_WORD = re.compile(r"(?:\\.|[^\s\\])+")
_RULE = re.compile(r"^([^\s#].*?) ?:(?:[ \t]+(.*))?$", re.MULTILINE)


def listed_output(
    claim: Claim,
    evidence: str,
    going: Collection[str],
    host: Host,
    *,
    own: str = "(?!)",
    held: Collection[str] = (),
    lockfile: StrPath | None = None,
) -> Iterator[Fact]:
    """Offer the `going` files in the claimed folder, and nothing else there.

    What stays is the producer's if its relative name matches `own`, and is reported as foreign if not.
    `held` are files that stay for a reason which the caller states.
    """
    leading = {claim.path}
    for path in (*going, *held):
        while path.startswith(f"{claim.path}/") and (path := os.path.dirname(path)) not in leading:
            leading.add(path)
    staying = []
    for path, folder in host.folders(claim.path).items():
        if path in leading:
            staying += [file for name in folder.files if (file := f"{path}/{name}") not in going]
        elif os.path.dirname(path) in leading:
            staying.append(path)
    is_own, start = re.compile(own, re.DOTALL).fullmatch, len(claim.path) + 1
    spare = {path for path in staying if path in held or not is_own(path[start:])}
    yield claim
    yield from (foreign(path, claim.detail) for path in spare if path not in held)
    yield Disposable(
        claim.path,
        evidence,
        proof=Proof.PRODUCER_METADATA,
        spare=sorted(spare),
        leave=sorted(set(staying) - spare),
        lockfile=lockfile,
    )


def read_rules(path: StrPath, host: Host) -> dict[str, list[str]]:
    """What each target depends on, by a compiler's dependency list or a generated makefile."""
    rules: dict[str, list[str]] = {}
    for targets, inputs in _RULE.findall(os.fsdecode(host.read(path)).replace("\\\n", " ")):
        for target in _words(targets):
            rules.setdefault(target, []).extend(_words(inputs))
    return rules


def _words(text: str) -> list[str]:
    if "\\" not in text and "$" not in text:
        return text.split()
    return [re.sub(r"\\([ #:])|\$(\$)", r"\1\2", word) for word in _WORD.findall(text)]
