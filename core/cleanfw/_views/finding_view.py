"""One finding as text."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from cleanfw._model.findings import Finding
from cleanfw._model.text import counted, printable
from cleanfw._model.units import format_size
from cleanfw._model.vocabulary import Category, Content, Recovery, Verdict
from cleanfw._views.layout import COLOURS, age, bold, dim, sentence, tilde, way_back, wrapped

if TYPE_CHECKING:
    from cleanfw._removal.plan import PlanItem

_VERDICTS = {
    Verdict.RECOMMENDED: "proven disposable",
    Verdict.MANUAL_ONLY: "not proven, so you decide",
    Verdict.BLOCKED: "never removed",
}
CONTENTS = {
    Content.VERIFIED: "nothing of yours found",
    Content.UNVERIFIED: "not checked for your changes",
    Content.CHANGED: "holds your changes",
    Content.UNKNOWN: "unknown, maybe an only copy",
}


def title_of(item: "Finding | PlanItem", home: Path) -> str:
    """Its path, unless a name says more."""
    if isinstance(item, Finding) and item.packages:
        return f"{printable(item.adapter)}: {counted(len(item.packages), 'unneeded package')}"
    if not item.name:
        return tilde(item.path, home)
    if item.category is Category.TRASH:
        return f"{sentence(item.name, home)} (in the trash)"
    keeper = f"{printable(item.adapter)}: " * (item.category is Category.MODEL)
    return keeper + sentence(item.name, home)


def shared_note(finding: Finding) -> str:
    shared = finding.bytes - finding.reclaimable_bytes
    if shared * 100 <= finding.bytes:
        return ""
    other = "the projects that use it" if finding.category is Category.CACHE else "a store or another copy"
    return f"{format_size(shared)} more is shared with {other}, and is freed only when both go"


def details(finding: Finding, home: Path, columns: int, *, verbose: bool = False) -> list[str]:
    """Everything about one finding. The vocabulary's codes are shown only if `verbose`."""
    has_way_back = finding.restore or finding.recovery is not Recovery.NONE
    is_blocked, title = finding.verdict is Verdict.BLOCKED, title_of(finding, home)
    sizes = [format_size(finding.reclaimable_bytes), shared_note(finding)]
    if finding.kept_back_bytes:
        sizes.append(f"{format_size(finding.kept_back_bytes)} more in it stays")
    maker = "" if finding.adapter == "core" else f", found by {printable(finding.adapter)}"
    fields = {
        "Because": sentence(finding.reason, home),
        "Content": "" if is_blocked else CONTENTS[finding.content],
        "To prove": printable(finding.next_step),
        "Path": "" if title == (path := tilde(finding.path, home)) else path,
        "Kind": finding.category.replace("-", " ") + maker,
        "Size" if is_blocked else "Frees": "; ".join(filter(None, sizes)),
        "Last use": f"{finding.last_used.astimezone():%Y-%m-%d} ({age(finding.last_used)})"
        if finding.last_used
        else "",
        "Get back": way_back(finding.restore, finding.recovery) if has_way_back and not is_blocked else "",
        "With it": ", ".join(tilde(path, home) for path in finding.companions),
        "Packages": printable(" ".join(finding.packages)),
    }
    if verbose:
        fields["Codes"] = (
            f"category {finding.category}, ownership {finding.ownership}, content {finding.content}"
        )
        fields["Hazards"] = ", ".join(sorted(finding.hazards))
    verdict = click.style(str(finding.verdict), fg=COLOURS[finding.verdict], bold=True)
    first, *more = wrapped(f"{finding.verdict}: {_VERDICTS[finding.verdict]}", columns, f"  {'Verdict':<9} ")
    lines = [bold(title), first.replace(finding.verdict, verdict, 1), *more]
    for label, value in fields.items():
        lines += wrapped(value, columns, f"  {label:<9} ") if value else []
    return lines + _evidence(finding, home, columns, verbose)


def _evidence(finding: Finding, home: Path, columns: int, verbose: bool) -> list[str]:
    codes: dict[str, list[str]] = {}
    for one in finding.evidence:
        codes.setdefault(one.detail, []).append(
            f"{printable(one.adapter)}: {one.provenance}, {one.confidence}"
        )
    lines = []
    for detail, sources in codes.items():
        if detail != finding.reason or verbose:
            text = "the reason above" if detail == finding.reason else sentence(detail, home)
            lines += wrapped(text, columns, "  - ")
            lines += [dim(f"    {source}") for source in sources if verbose]
    return ["", "Evidence" if verbose else "Further evidence", *lines] if lines else []
