"""Runs the judges over a scan, and records what became of each candidate."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum

from cleanfw_docs.errors import DocsError, cause
from cleanfw_docs.judging import requests, rules
from cleanfw_docs.judging.assembler import Assembler, find_candidate
from cleanfw_docs.judging.command import Command
from cleanfw_docs.judging.entries import Entry
from cleanfw_docs.judging.proposals import parse_proposal, read_answer
from cleanfw_docs.judging.schema import Kind
from cleanfw_docs.reading import paths
from cleanfw_docs.scanning.scan import Scan
from cleanfw_docs.scanning.signals import BrokenReference, Candidate, Signal, Weight
from cleanfw_docs.settings import Settings

MAX_FAILURES = 3  # in a row; after that a judge is not asked again


class Status(StrEnum):
    PROPOSED = "proposed"
    CLEARED = "cleared"
    NEEDS_JUDGMENT = "needs-judgment"


@dataclass(frozen=True)
class Offer:
    """One item of a judge's array, not yet trusted in any way."""

    judge: str
    number: int
    item: object

    @property
    def path(self) -> str | None:
        path = self.item.get("path") if isinstance(self.item, dict) else None
        return path if isinstance(path, str) else None


@dataclass(frozen=True)
class Rejection:
    offer: Offer
    reason: str


@dataclass(frozen=True)
class Outcome:
    candidate: Candidate
    judge: str  # the last one that looked
    entries: tuple[Entry, ...]
    open_signals: tuple[Signal, ...]  # neither remedied nor dismissed
    note: str = ""  # why the rules' remedy could not be used

    @property
    def status(self) -> Status:
        if self.open_signals:
            return Status.NEEDS_JUDGMENT
        return Status.PROPOSED if self.entries else Status.CLEARED


@dataclass
class Review:
    scan: Scan
    outcomes: list[Outcome] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @property
    def entries(self) -> list[Entry]:
        return [entry for outcome in self.outcomes for entry in outcome.entries]

    @property
    def undecided(self) -> list[Candidate]:
        return [outcome.candidate for outcome in self.outcomes if outcome.open_signals]

    @property
    def is_incomplete(self) -> bool:
        return bool(self.rejections or self.failures or self.scan.unread)

    @property
    def has_problems(self) -> bool:
        weights = {signal.weight for outcome in self.outcomes for signal in outcome.open_signals}
        return Weight.PROBLEM in weights or bool(self.entries) or self.is_incomplete


def review(
    scan: Scan,
    settings: Settings,
    *,
    from_file: list[object] | None = None,
    run_commands: bool = False,
    announce: Callable[[str], None] = lambda message: None,
) -> Review:
    by_rules = _assemble(scan, settings, [], {})
    if from_file is None and not run_commands:
        return by_rules
    failures: list[str] = []

    def ask(
        name: str, words: tuple[str, ...], candidates: list[Candidate]
    ) -> tuple[list[Offer], dict[str, str]]:
        return _ask(name, Command(words, settings.timeout_seconds), scan, candidates, failures, announce)

    if from_file is None:
        offers, seen = ask("judge", settings.judge, by_rules.undecided)
    else:
        offers = [Offer("file", number, item) for number, item in enumerate(from_file, 1)]
        seen = {candidate.path: "file" for candidate in by_rules.undecided}
    result = _assemble(scan, settings, offers, seen)
    unsure = [o.candidate for o in result.outcomes if any(entry.proposal.escalate for entry in o.entries)]
    if unsure and run_commands and settings.second_judge:
        second_offers, second_seen = ask("second-judge", settings.second_judge, unsure)
        refused = _assemble(scan, settings, second_offers, second_seen).rejections
        # Where the second judge failed, the first one's proposal stands, to be confirmed.
        settled = second_seen.keys() - {_path(scan, rejection.offer) for rejection in refused}
        offers = [offer for offer in offers if _path(scan, offer) not in settled]
        offers += [offer for offer in second_offers if _path(scan, offer) in settled]
        result = _assemble(scan, settings, offers, seen | dict.fromkeys(settled, "second-judge"))
        result.rejections += refused
    result.failures += failures
    return result


def _path(scan: Scan, offer: Offer) -> str | None:
    candidate = find_candidate(scan, offer.path or "")
    return candidate.path if candidate else None


def _ask(
    name: str,
    command: Command,
    scan: Scan,
    candidates: list[Candidate],
    failures: list[str],
    announce: Callable[[str], None],
) -> tuple[list[Offer], dict[str, str]]:
    offers: list[Offer] = []
    seen: dict[str, str] = {}
    streak = 0
    for batch in requests.batches(scan, candidates):
        subject = batch[0].path + (f" and {len(batch) - 1} more" if batch[1:] else "")
        announce(f"Asking the {name} about {subject}")
        try:
            items = read_answer(command.ask(requests.judging_request(scan, batch)))
        except (DocsError, OSError) as error:
            failures.append(f"the {name} gave no usable answer on {subject}: {cause(error)}")
            streak += 1
            if streak == MAX_FAILURES:
                failures.append(f"the {name} failed {streak} times in a row, and was not asked again")
                break
        else:
            streak = 0
            offers += [Offer(name, number, item) for number, item in enumerate(items, len(offers) + 1)]
            seen |= {candidate.path: name for candidate in batch}
    return offers, seen


def _assemble(scan: Scan, settings: Settings, offers: list[Offer], seen: dict[str, str]) -> Review:
    """Outside judges go first, so that they can overrule the rules."""
    result = Review(scan)
    assembler = Assembler(scan, settings)
    accepted: dict[str, list[Entry]] = {path: [] for path in scan.candidates}
    for offer in offers:
        try:
            entry = assembler.add(parse_proposal(offer.item), offer.judge)
            accepted[entry.path].append(entry)
        except (DocsError, OSError) as error:
            result.rejections.append(Rejection(offer, cause(error)))
    failed = {_path(scan, rejection.offer) for rejection in result.rejections}
    for path, candidate in scan.candidates.items():
        entries, note = accepted[path], ""
        judge = entries[0].judge if entries else seen.get(path, "rules")
        overruled = bool(entries)
        for proposal in rules.propose(candidate, scan):
            if proposal.kind is Kind.REPLACE_TEXT:
                with contextlib.suppress(DocsError):  # mostly, a wider edit has the line already
                    entries.append(assembler.add(proposal, "rules"))
            elif not overruled:
                try:
                    entries.append(assembler.add(proposal, "rules"))
                except (DocsError, OSError) as error:
                    note = note or f"Cannot {proposal.kind}: {cause(error)}."
        # A rejected proposal that names no candidate could have been meant for any of them.
        answered = overruled or (judge != "rules" and not failed & {path, None})
        repaired = {id(entry.repairs) for entry in entries}
        others = [entry for entry in entries if not entry.repairs]
        unrepaired = (signal for signal in candidate.signals if id(signal) not in repaired)
        still_open = tuple(signal for signal in unrepaired if _is_open(signal, others, answered))
        entries.sort(key=lambda entry: entry.line)
        result.outcomes.append(
            Outcome(candidate, judge, tuple(entries), still_open, note if still_open else "")
        )
    gone = {entry.path for entry in result.entries if entry.candidate.is_directory}
    for position, outcome in enumerate(result.outcomes):
        if not outcome.entries and gone.intersection(paths.ancestors(outcome.candidate.path)):
            result.outcomes[position] = replace(outcome, open_signals=(), note="")
    return result


def _is_open(signal: Signal, entries: list[Entry], answered: bool) -> bool:
    if signal.weight is Weight.SUPPORTING or any(entry.span is None for entry in entries):
        return False
    if isinstance(signal, BrokenReference):  # a fact, which no judge can dismiss
        ranges = filter(None, (entry.proposal.lines for entry in entries))
        return not any(first <= signal.line <= last for first, last in ranges)
    return not answered and not any(entry.kind is Kind.INSERT_FRONTMATTER for entry in entries)
