"""Everything that is shown to a person. Text from files and judges is escaped here."""

import difflib
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from cleanfw import printable
from cleanfw_docs.editing.files import Change
from cleanfw_docs.judging.entries import Entry
from cleanfw_docs.judging.review import Outcome, Review, Status
from cleanfw_docs.reading import paths
from cleanfw_docs.reading.text import decode
from cleanfw_docs.scanning.signals import Signal, Weight

MAX_REMOVED_LINES_SHOWN = 40
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def say(text: str = "", colour: str | None = None, *, err: bool = False) -> None:
    safe = "\t".join(map(printable, text.split("\t")))
    click.echo(click.style(safe, fg=colour) if colour and not os.environ.get("NO_COLOR") else safe, err=err)


def warn(text: str) -> None:
    say(f"warning: {text}", "yellow", err=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def show_warnings(review: Review) -> None:
    for warning in (*review.scan.warnings, *review.failures):
        warn(warning)
    for rejection in review.rejections:
        offer = rejection.offer
        about = f" ({offer.path})" if offer.path else ""
        warn(f"rejected proposal {offer.number}{about} from the {offer.judge}: {rejection.reason}")


def show_findings(review: Review, root_argument: str, *, lists_unverified: bool) -> None:
    shown = [outcome for outcome in review.outcomes if outcome.status is not Status.CLEARED]
    for outcome in shown:
        _show_outcome(outcome)
    scan, tiers = review.scan, [entry.tier for entry in review.entries]
    listed = scan.unverified if lists_unverified else ()
    for link in listed:
        say(f"{link.path}:{link.line}: unverified: {link.target}: {link.reason}")
    if shown or listed:
        say()
    found = f"findings in {len(shown):,}" if shown else "nothing to fix"
    if shown and not review.has_problems:
        found = f"nothing to fix, and {len(shown):,} worth a look"
    say(f"Checked {counted(scan.doc_count, 'doc')}: {found}.")
    if scan.unverified:
        listing = "" if lists_unverified else "; --unverified lists them"
        say(f"{counted(len(scan.unverified), 'link')} could not be verified offline{listing}.")
    if fine := sum(outcome.is_fine and outcome.status is Status.CLEARED for outcome in review.outcomes):
        say(f"A judge found {counted(fine, 'doc')} fine; --again sets that aside.")
    if tiers:
        split = f"{tiers.count('auto')} auto, {tiers.count('confirm')} to confirm"
        say(f"{counted(len(tiers), 'edit')} ready ({split}): cleanfw docs apply{root_argument}")
    if undecided := len(review.undecided):
        say(
            f"{counted(undecided, 'doc')} need{'s' * (undecided == 1)} judgment: edit by hand,"
            " or ask a judge (see `cleanfw docs export --help`)."
        )


def _show_outcome(outcome: Outcome) -> None:
    repairs = {id(entry.repairs): entry for entry in outcome.entries if entry.repairs}
    if not outcome.candidate.signals:
        say(f"{outcome.candidate.path}: " + ("judged at your request" if outcome.entries else "not judged"))
    findings = outcome.candidate.findings
    for signal in findings:
        advice = " (advice)" if signal.weight is Weight.ADVICE else ""
        say(f"{outcome.candidate.path}:{signal.line}: {signal.name}{advice}: {signal.detail}")
        if id(signal) in repairs:
            show_remedy(repairs[id(signal)])
        elif signal in outcome.open_signals:
            _show_open(signal)
        elif signal not in outcome.candidate.signals:  # it stands for several
            for tier, count in sorted(Counter(entry.tier for entry in repairs.values()).items()):
                say(f"    {tier}: Repair {counted(count, 'link')}.", "green" if tier == "auto" else "yellow")
            if joined := [other for other in outcome.open_signals if other not in findings]:
                _show_open(joined[0], f"Line {joined[0].line}: " * (joined[0].line != signal.line))
    for entry in outcome.entries:
        if not entry.repairs:
            show_remedy(entry)
    if outcome.note:
        say(f"    {outcome.note}", "yellow")


def _show_open(signal: Signal, where: str = "") -> None:
    say(f"    needs judgment: {where}{signal.hint}".removesuffix(": "), "yellow")


def show_remedy(entry: Entry) -> None:
    say(f"    {entry.tier}: {entry.proposal.op}", "yellow" if entry.concerns else "green")
    if entry.proposal.gloss:
        say(f"      {entry.proposal.gloss}")
    if entry.concerns:
        say(f"      Asks first because {'; '.join(entry.concerns)}.")


def show_changes(changes: list[Change], top: Path, *, is_move: bool) -> None:
    def name(change: Change) -> str:
        return str(change.path.relative_to(top) if change.path.is_relative_to(top) else change.path)

    lines: list[str] = []
    if is_move:
        old, new, *changes = changes
        lines += [f"rename {name(old)} => {name(new)}", *_diff(name(old), name(new), old.before, new.after)]
    for change in changes:
        if change.after is None and not paths.is_markdown(change.path.name):
            lines.append(f"delete {name(change)}")
            continue
        diff = list(_diff(name(change), name(change), change.before, change.after))
        if change.after is None and (hidden := len(diff) - 3 - MAX_REMOVED_LINES_SHOWN) > 0:
            diff[-hidden:] = [f"... and {counted(hidden, 'more line')}"]
        lines += diff or [f"delete {name(change)}"] * (change.after is None)
    for line in lines:
        say(line, _DIFF_COLOURS.get(line[:1]))


def _diff(old_name: str, new_name: str, before: bytes | None, after: bytes | None) -> Iterator[str]:
    return difflib.unified_diff(
        decode(before or b"").lines,
        decode(after or b"").lines,
        "/dev/null" if before is None else old_name,
        "/dev/null" if after is None else new_name,
        n=2,
        lineterm="",
    )
