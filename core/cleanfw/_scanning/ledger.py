"""Dividing the scanned space among findings, so that each byte is counted once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from cleanfw._disk.tree import Size, size
from cleanfw._model.findings import Finding
from cleanfw._model.paths import nearest, outermost, parent
from cleanfw._scanning.examination import Examination
from cleanfw._scanning.items import Item, needed_by


class Ledger:
    """Where findings nest, the inner one has the bytes.

    The recommended among `findings` are taken to go, so a cache keeps back only what other trees need.
    """

    def __init__(self, examination: Examination, findings: Iterable[Finding]) -> None:
        self._examination = examination
        items = list(map(examination.item, findings))
        self._needed = needed_by(
            examination.dependents.needs, (item.path for item in items if item.is_recommended)
        )
        owners = {part: item.path for item in items if has_files(item.finding) for part in item.parts}
        self._inner: dict[str, list[str]] = defaultdict(list)
        for part, owner in owners.items():
            if (outer := nearest(parent(part), owners)) and owners[outer] != owner:
                self._inner[owners[outer]].append(part)

    def size(self, findings: Iterable[Finding]) -> Size:
        """The space in these together, and what removing all of them would free."""
        plain, entangled = self._split(findings)
        measured = self._measure(entangled)
        return Size(plain + measured.allocated, plain + measured.reclaimable)

    def increments(self, groups: Iterable[Iterable[Finding]]) -> Iterator[Size]:
        """What each group adds to those before it.

        A file with links in several groups is allocated to the first, and is freed by the last.
        """
        so_far: list[Item] = []
        before = Size(0, 0)
        for group in groups:
            plain, entangled = self._split(group)
            so_far += entangled
            now = self._measure(so_far) if entangled else before
            yield Size(plain + now.allocated - before.allocated, plain + now.reclaimable - before.reclaimable)
            before = now

    def _split(self, findings: Iterable[Finding]) -> tuple[int, list[Item]]:
        """The bytes of those that stand alone, and the others, which must be measured together."""
        plain, entangled = 0, []
        for finding in findings:
            item = self._examination.item(finding)
            is_shared = finding.reclaimable_bytes != finding.bytes
            serves_trees = item.disposable is not None and item.disposable.serves_trees
            if has_files(finding) and (is_shared or serves_trees or item.path in self._inner):
                entangled.append(item)
            else:
                plain += finding.bytes
        return plain, entangled

    def _measure(self, items: Iterable[Item]) -> Size:
        parts: list[str] = []
        without: list[str] = []
        for item in items:
            parts += item.parts
            spared = item.spared(self._needed if item.is_recommended else ())
            inner = self._inner.get(item.path)
            without += outermost({*spared, *inner}) if inner else spared
        tree = self._examination.tree
        return size(tree.rows_of(parts), tree.rows_of(without))


def has_files(finding: Finding) -> bool:
    """A manager's item, or a set of packages, has a size but lies outside the scanned space."""
    return not (finding.managed or finding.packages)
