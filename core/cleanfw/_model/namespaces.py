"""The rules that controlled namespaces set on an item."""

from cleanfw._model.facts import Namespace
from cleanfw._model.limits import Limits
from cleanfw._model.paths import within
from cleanfw._model.vocabulary import Ownership, Verdict


def apply_namespaces(
    limits: Limits, part: str, owner: str, trusted: bool, ownership: Ownership, owns_contents: bool
) -> Ownership:
    around = []
    for adapter, space, is_trusted in limits.stated(Namespace):
        if within(part, space.path):
            if not any(within(part, excluded) for excluded in space.excludes):
                around.append((adapter, space, is_trusted))
        elif within(space.path, part) and adapter != owner and not (owns_contents and is_trusted):
            detail = f"holds {space.path}, which {adapter} controls"
            limits.impose(Verdict.BLOCKED, detail, space.provenance, space.confidence, adapter)
    if not around:
        return ownership

    # An untrusted adapter cannot carve a namespace of its own out of another's.
    depth = max((len(space.path) for _, space, is_trusted in around if is_trusted), default=0)
    for adapter, space, _ in around:
        if len(space.path) < depth:
            continue
        if adapter != owner or ownership is not Ownership.AUTHORITATIVE:
            place = (
                f"{adapter} controls it"
                if part == space.path
                else f"lies in {space.path}, which {adapter} controls"
            )
            detail = f"{place}: {space.detail}"
            limits.impose(Verdict.BLOCKED, detail, space.provenance, space.confidence, adapter)
    if ownership is Ownership.AUTHORITATIVE:
        masters = {adapter for adapter, space, _ in around if len(space.path) >= depth}
        if masters != {owner}:
            return Ownership.CONFLICTING if owner in masters and trusted else Ownership.UNKNOWN
    return ownership
