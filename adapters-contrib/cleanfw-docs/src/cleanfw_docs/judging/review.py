"""Runs the judges over a scan, and records what became of each candidate."""

import contextlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum

from cleanfw_docs.errors import DocsError, cause
from cleanfw_docs.judging import requests, rules
from cleanfw_docs.judging.assembler import Assembler, find_candidate
from cleanfw_docs.judging.command import Command
from cleanfw_docs.judging.entries import Entry
from cleanfw_docs.judging.memory import Memory, signal_key
from cleanfw_docs.judging.proposals import parse_proposal, read_answer
from cleanfw_docs.judging.schema import Kind
from cleanfw_docs.reading import paths
from cleanfw_docs.scanning.lifecycle import Lifecycle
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
    is_awaited: bool = False  # the user asked for a judge's word on it, and there is none
    is_fine: bool = False  # a judge saw it and proposed nothing, in this run or an earlier one

    @property
    def status(self) -> Status:
        if self.open_signals or (self.is_awaited and not self.entries):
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
        return [outcome.candidate for outcome in self.outcomes if outcome.status is Status.NEEDS_JUDGMENT]

    @property
    def for_a_judge(self) -> list[Candidate]:
        """What is undecided or was asked for, except what a judge has already let pass."""
        return [o.candidate for o in self.outcomes if (o.open_signals or o.is_awaited) and not o.is_fine]

    @property
    def is_incomplete(self) -> bool:
        return bool(self.rejections or self.failures or self.scan.unread)

    @property
    def has_problems(self) -> bool:
        weights = {signal.weight for outcome in self.outcomes for signal in outcome.open_signals}
        weights |= {signal.weight for entry in self.entries for signal in entry.candidate.signals}
        is_judged = any(entry.judge != "rules" for entry in self.entries)
        return Weight.PROBLEM in weights or is_judged or self.is_incomplete


def review(
    scan: Scan,
    settings: Settings,
    memory: Memory,
    *,
    from_file: list[object] | None = None,
    run_commands: bool = False,
    announce: Callable[[str], None] = lambda message: None,
) -> Review:
    def assemble(offers: list[Offer], seen: dict[str, str]) -> Review:
        return _assemble(scan, settings, memory, offers, seen)

    by_rules = assemble([], {})
    if from_file is None and not run_commands:
        return by_rules
    failures: list[str] = []

    def ask(
        name: str, words: tuple[str, ...], candidates: list[Candidate]
    ) -> tuple[list[Offer], dict[str, str]]:
        return _ask(name, Command(words, settings.timeout_seconds), scan, candidates, failures, announce)

    if from_file is None:
        offers, seen = ask("judge", settings.judge, by_rules.for_a_judge)
    else:
        offers = [Offer("file", number, item) for number, item in enumerate(from_file, 1)]
        seen = dict.fromkeys(_seen_by_file(by_rules, memory, offers), "file")
    result = assemble(offers, seen)
    unsure = [o.candidate for o in result.outcomes if any(entry.proposal.escalate for entry in o.entries)]
    if unsure and run_commands and settings.second_judge:
        second_offers, second_seen = ask("second-judge", settings.second_judge, unsure)
        refused = assemble(second_offers, second_seen).rejections
        # Where the second judge failed, the first one's proposal stands, to be confirmed.
        settled = second_seen.keys() - {_path(scan, rejection.offer) for rejection in refused}
        offers = [offer for offer in offers if _path(scan, offer) not in settled]
        offers += [offer for offer in second_offers if _path(scan, offer) in settled]
        result = assemble(offers, seen | dict.fromkeys(settled, "second-judge"))
        result.rejections += refused
    result.failures += failures
    return result


def _seen_by_file(by_rules: Review, memory: Memory, offers: list[Offer]) -> Collection[str]:
    """A file answers the project's last export, so its silence clears only what that showed."""
    scan = by_rules.scan
    if memory.last_export is None:
        return [candidate.path for candidate in by_rules.for_a_judge]
    if any((path := _path(scan, offer)) and path not in memory.last_export for offer in offers):
        return []  # it answers something else
    return memory.shown_as_they_are(scan)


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
    lacking: set[str] = set()  # docs of which a part went unanswered
    for batch in requests.batches(requests.materials(scan, candidates)):
        subject = batch[0]["path"] + (f" and {len(batch) - 1} more" if batch[1:] else "")
        announce(f"Asking the {name} about {subject}")
        try:
            items = read_answer(command.ask(requests.judging_request(scan, batch)))
        except (DocsError, OSError) as error:
            failures.append(f"the {name} gave no usable answer on {subject}: {cause(error)}")
            lacking.update(material["path"] for material in batch)
            streak += 1
            if streak == MAX_FAILURES:
                failures.append(f"the {name} failed {streak} times in a row, and was not asked again")
                break
        else:
            streak = 0
            offers += [Offer(name, number, item) for number, item in enumerate(items, len(offers) + 1)]
            seen |= {material["path"]: name for material in batch}
    return offers, {path: judge for path, judge in seen.items() if path not in lacking}


def _assemble(
    scan: Scan, settings: Settings, memory: Memory, offers: list[Offer], seen: dict[str, str]
) -> Review:
    """What the rulebook proves expired goes first, then the outside judges, and then the other rules."""
    result = Review(scan)
    assembler = Assembler(scan, settings)
    accepted: dict[str, list[Entry]] = {path: [] for path in scan.candidates}

    def take(offer: Offer) -> None:
        try:
            entry = assembler.add(parse_proposal(offer.item), offer.judge)
            accepted[entry.path].append(entry)
        except (DocsError, OSError) as error:
            result.rejections.append(Rejection(offer, cause(error)))

    expired = dict.fromkeys(filter(scan.is_expired, scan.candidates))
    for offer in offers:
        if _path(scan, offer) in expired:
            take(offer)  # a judge may still ask for an extract
    for path in expired:
        if not accepted[path]:
            with contextlib.suppress(DocsError, OSError):  # tried again below, where the reason is noted
                deletion = next(rules.propose(scan.candidates[path], scan))
                accepted[path].append(assembler.add(deletion, "rules"))
    for offer in offers:
        if _path(scan, offer) not in expired:
            take(offer)
    result.rejections.sort(key=lambda rejection: rejection.offer.number)
    failed = {_path(scan, rejection.offer) for rejection in result.rejections}
    for path, candidate in scan.candidates.items():
        entries, note = accepted[path], ""
        judge = entries[0].judge if entries else seen.get(path, "rules")
        overruled = bool(entries)  # the rules then add only repairs of links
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
        is_passed = not overruled and judge != "rules" and not failed & {path, None}
        earlier = None if overruled or is_passed else memory.verdict(scan, candidate)
        keys = set(map(signal_key, candidate.signals))
        dismissed = keys if overruled or is_passed else set(earlier.signals if earlier else ())
        is_fine = is_passed or (earlier is not None and keys <= dismissed)
        repaired = {id(entry.repairs) for entry in entries}
        others = [entry for entry in entries if not entry.repairs]
        unrepaired = (signal for signal in candidate.signals if id(signal) not in repaired)
        still_open = tuple(signal for signal in unrepaired if _is_open(signal, others, dismissed))
        entries.sort(key=lambda entry: entry.line)
        result.outcomes.append(
            Outcome(
                candidate,
                earlier.judge if earlier and is_fine else judge,
                tuple(entries),
                still_open,
                note if still_open else "",
                is_awaited=path in scan.requested and not overruled and not is_fine,
                is_fine=is_fine,
            )
        )
    gone = {entry.path for entry in result.entries if entry.candidate.is_directory}
    for position, outcome in enumerate(result.outcomes):
        if not outcome.entries and gone.intersection(paths.ancestors(outcome.candidate.path)):
            result.outcomes[position] = replace(outcome, open_signals=(), note="", is_awaited=False)
    return result


def _is_open(signal: Signal, entries: list[Entry], dismissed: set[str]) -> bool:
    if signal.weight is Weight.SUPPORTING or any(entry.span is None for entry in entries):
        return False
    if isinstance(signal, BrokenReference):  # a fact, which no judge can dismiss
        ranges = filter(None, (entry.proposal.lines for entry in entries))
        return not any(first <= signal.line <= last for first, last in ranges)
    if isinstance(signal, Lifecycle) and signal.served == "scanner-proven":  # so is this
        return True
    is_frozen = any(entry.kind is Kind.INSERT_FRONTMATTER for entry in entries)
    return signal_key(signal) not in dismissed and not is_frozen
