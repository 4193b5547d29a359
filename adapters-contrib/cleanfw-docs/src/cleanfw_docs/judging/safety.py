"""The safety tier. An entry is `auto` only when this module finds nothing to ask about."""

import re
from collections.abc import Iterator
from dataclasses import replace

from cleanfw_docs.judging.entries import Entry
from cleanfw_docs.judging.schema import Kind
from cleanfw_docs.reading import frontmatter
from cleanfw_docs.reading.text import Span
from cleanfw_docs.scanning.library import Doc
from cleanfw_docs.scanning.lifecycle import Lifecycle
from cleanfw_docs.scanning.links import tells_of_the_past
from cleanfw_docs.scanning.markers import is_tracker_item
from cleanfw_docs.scanning.names import is_found_by_name
from cleanfw_docs.scanning.repairs import respell
from cleanfw_docs.scanning.resolver import Status, Target, literal_path
from cleanfw_docs.scanning.roles import Role, is_archived, is_dated, is_prompt, is_required
from cleanfw_docs.scanning.scan import Scan
from cleanfw_docs.scanning.signals import BrokenReference, Completed
from cleanfw_docs.scanning.sites import PLAIN, Renderer
from cleanfw_docs.settings import Settings

_PUBLISHING_KEYS = {"slug", "permalink", "url", "id", "draft", "published", "layout", "template", "unlisted"}
# Relative paths in markup that is not read as a link.
_UNREAD_TARGET = re.compile(
    r"""(?:\b(?:srcset|poster)|<(?:iframe|embed|script|link|object|track)\b[^<>]*\s(?:src|href|data))"""
    r"""=["'](?!\w+:|/)|^import .*["']\.\.?/""",
    re.MULTILINE,
)


def assess(entry: Entry, scan: Scan, settings: Settings) -> Entry:
    doc = scan.library.get(entry.path)
    losses: list[str] = []
    concerns: list[str] = []
    if entry.kind in (Kind.DELETE, Kind.EXTRACT_THEN_DELETE):
        concerns += _deletion(entry, scan)
    else:
        assert doc is not None
        if entry.kind is Kind.REPLACE_TEXT:
            repaired, target = _repaired(entry, doc, scan)
            entry = replace(entry, repairs=repaired)
            if repaired:
                concerns += _repair_doubts(repaired, target, doc)
        losses += _losses(entry, doc, scan)
        concerns += _side_effects(entry, doc, scan)
    if entry.span is None and (obstacle := scan.mentions.obstacle(entry.path)):
        concerns.append(obstacle)
    kept = (settings.keep_pattern(scan.project.top / path) for path in entry.files)
    if entry.span is None and (pattern := next(filter(None, kept), None)):
        concerns.append(f"your cleanfw settings keep {pattern}")
    is_settled = entry.kind is Kind.DELETE and scan.is_expired(entry.path)
    if not is_settled and (entry.proposal.escalate or entry.proposal.confidence == "low"):
        concerns.append("the judge was not sure")
    is_destructive = bool(losses) or entry.kind in (Kind.DELETE, Kind.EXTRACT_THEN_DELETE)
    return replace(entry, is_destructive=is_destructive, concerns=(*losses, *concerns))


def _deletion(entry: Entry, scan: Scan) -> Iterator[str]:
    lifecycle = entry.candidate.first(Lifecycle)
    assert lifecycle is not None
    if entry.kind is Kind.EXTRACT_THEN_DELETE:
        yield "the extract has to be written and read"
    elif lifecycle.rule.extract:
        yield "its rule asks for an extract first"
    if lifecycle.served != "scanner-proven":
        yield "that it has served is a judge's opinion"
    if entry.git_state != "clean":
        yield f"Git could not bring it back (its state is {entry.git_state})"
    yield from _linked(entry, scan)


def _linked(entry: Entry, scan: Scan) -> Iterator[str]:
    for link in scan.links.from_outside(entry.path)[:1]:
        yield f"{link.source.path}:{link.reference.line} links to it"
    if source := scan.repair_targets.get(entry.path):
        yield f"the repair of a link in {source} leads to it"


def _losses(entry: Entry, doc: Doc, scan: Scan) -> Iterator[str]:
    if entry.needs_prose:
        yield "it rewrites prose"
    elif entry.kind is Kind.DELETE_RANGE:
        yield "it deletes text that exists nowhere else"
    elif entry.kind is Kind.REPLACE_TEXT and entry.repairs is None:
        yield "it is not simply the repair of one broken reference"
    elif entry.canonical and not _is_copy(entry, doc, scan):
        yield f"the text is not identical in {entry.canonical}"


def _side_effects(entry: Entry, doc: Doc, scan: Scan) -> Iterator[str]:
    edit = entry.proposal.edit
    if edit is None:
        if entry.span and entry.destination:
            yield "whoever reads the doc will have to follow a link for this text"
            yield from _cut(entry.span, doc, scan)
        return
    if edit.kind is Kind.REPLACE_TEXT:
        return
    if is_tracker_item(doc):
        yield "it has an id and a status, so a task tracker may manage it"
    if edit.kind is Kind.INSERT_FRONTMATTER:
        yield from _new_key(entry, edit.key, doc)
        return
    yield from _readers(entry, doc, scan)
    if (lifecycle := entry.candidate.first(Lifecycle)) and lifecycle.served == "not-served":
        yield f"the rulebook holds it: {lifecycle.detail}"
    if entry.destination:
        path = entry.destination.relative_to(scan.project.top).as_posix()
        if not is_archived(path):
            yield f"{path} is not in an archive directory"
        if scan.project.ignored([path]):
            yield f"Git ignores {path}"
        is_stuck = any(r.span is None and literal_path(doc.path, r.target) for r in doc.page.references)
        if is_stuck or doc.page.includes or _UNREAD_TARGET.search(doc.text.content):
            yield "some of its own links or includes cannot be rewritten"
    index = scan.project.index
    if entry.canonical and index and entry.path in index.staged and entry.canonical not in index.staged:
        yield f"Git does not track {entry.canonical}"
    if entry.canonical and entry.canonical != entry.path and scan.will_expire(entry.canonical):
        yield f"the rulebook lets {entry.canonical} expire"
    if entry.canonical and "#" in edit.canonical_ref:
        reference = respell("#" + edit.canonical_ref.partition("#")[2], entry.path, entry.canonical)
        if scan.links.resolver.resolve(doc, reference, "link").status is Status.NO_ANCHOR:
            yield f"{edit.canonical_ref} names no heading"
    if entry.span is not None:
        yield from _cut(entry.span, doc, scan)
    elif edit.kind is Kind.DELETE_RANGE:
        yield from _linked(entry, scan)
    else:
        yield from _fixed_links(entry, scan)


def _new_key(entry: Entry, key: str, doc: Doc) -> Iterator[str]:
    if frontmatter.normal_key(key) in _PUBLISHING_KEYS:
        yield f"{key} changes how the page is published"
    if doc.site.renderer is Renderer.MDBOOK and not doc.page.front.fence:
        yield "mdBook shows front matter as text"
    if is_prompt(doc.path) or is_required(doc.path):
        yield "a tool or a forge may read its front matter"
    if entry.judge == "rules" and (completed := entry.candidate.first(Completed)) and completed.doubt:
        yield completed.doubt


def _readers(entry: Entry, doc: Doc, scan: Scan) -> Iterator[str]:
    """Who may miss text that is taken from its place, because they do not get there by a link."""
    is_whole = entry.span is None
    if is_whole and is_found_by_name(entry.path):
        yield "a tool or a forge may look for it under this name"
    elif (is_whole or entry.canonical or is_prompt(doc.path)) and (loader := scan.mentions.loader(doc.path)):
        yield loader
    if not is_whole:
        return
    if entry.kind is Kind.MOVE_TO_ARCHIVE and is_dated(entry.path):
        yield "it is one of a dated series"
    if entry.canonical:
        if doc.site is not PLAIN:
            yield "its site publishes it at an address of its own"
        elif all(link.reference.form == "code" for link in scan.links.from_outside(entry.path)):
            yield "no link leads to it, so what uses it is not known"


def _repair_doubts(signal: BrokenReference, target: str, doc: Doc) -> Iterator[str]:
    new = literal_path(doc.path, target)
    if signal.reference.form == "code":
        yield "a path in backticks may be meant as it is written"
    elif not signal.is_renamed or new != literal_path(doc.path, signal.repair or ""):
        yield "Git did not clearly see the old target renamed to this one"
    elif Target.parse(target).fragment != Target.parse(signal.reference.target).fragment:
        yield "it changes the anchor too"
    else:
        beside = (other.target for other in doc.page.references if other.line == signal.line)
        if any(new in (other, literal_path(doc.path, other)) for other in beside):
            yield "the line names both the old path and the new one"


def _fixed_links(entry: Entry, scan: Scan) -> Iterator[str]:
    for link in scan.links.from_outside(entry.path):
        source, reference = link.source.path, link.reference
        is_plain = reference.form == "code" or literal_path(source, reference.target) == entry.path
        if reference.span is None or not is_plain or scan.rulebook.excludes(source):
            yield f"the link at {source}:{reference.line} has to be checked by hand"
            return
        if reference.form == "code" and (entry.canonical or link.source.role is Role.LIVE):
            line = link.source.text.lines[reference.line - 1]
            if entry.canonical or tells_of_the_past(link) or "archiv" in line.lower():
                yield f"the path in backticks at {source}:{reference.line} may be meant as it is written"
                return


def _cut(span: Span, doc: Doc, scan: Scan) -> Iterator[str]:
    """What breaks when a part of a doc is taken out."""
    first, last = doc.text.line_at(span.start), doc.text.line_at(span.end - 1)
    if first <= doc.page.front.line_count or doc.page.joined_lines & {first, last + 1}:
        yield "it cuts through front matter, a table, or a block of code or HTML"
    levels = {heading.line: heading.level for heading in doc.page.headings}
    taken = [level for line, level in levels.items() if first <= line <= last]
    following = next((n for n, line in enumerate(doc.text.lines[last:], last + 1) if line.strip()), None)
    if taken and following and levels.get(following, 7) > min(taken):
        yield "it takes a heading and leaves some of the text under it"
    if re.search(r"(?m)^ *\[[^\]]+\]:", doc.text.content) and re.search(
        r"(?<!\[[ xX])\](?!\()", doc.text.at(span)
    ):
        yield "it may part a link from its definition"
    headings = scan.links.resolver.anchors(doc, doc.site).lines
    for link in scan.links.to(doc.path):
        fragment = Target.parse(link.reference.target).fragment
        line = headings.get(fragment.lower())
        target_goes = first <= line <= last if line else bool(fragment) and fragment in doc.text.at(span)
        link_goes = link.source is doc and first <= link.reference.line <= last
        if fragment and target_goes != link_goes:
            yield f"it parts the link at {link.source.path}:{link.reference.line} from its anchor"
            return


def _repaired(entry: Entry, doc: Doc, scan: Scan) -> tuple[BrokenReference | None, str]:
    """The broken reference whose target alone the edit changes, and the new target, if that is good."""
    assert entry.span is not None
    for signal in entry.candidate.signals:
        if not isinstance(signal, BrokenReference) or (old := signal.reference.span) is None:
            continue
        if old.end < entry.span.start or entry.span.end < old.start:
            continue
        # The edit may hold the bracket or quote beside the target, as long as it keeps it.
        around = Span(min(old.start, entry.span.start), max(old.end, entry.span.end))
        if around.end - around.start > old.end - old.start + 1:
            continue
        content = doc.text.content
        new = (
            content[around.start : entry.span.start]
            + entry.replacement
            + content[entry.span.end : around.end]
        )
        before, after = content[around.start : old.start], content[old.end : around.end]
        if not new.startswith(before) or not new.endswith(after):
            continue
        target = new[len(before) : len(new) - len(after)]
        is_one_target = re.fullmatch(r"""[^\s()<>\[\]"'`\\|]+""", target)
        resolution = scan.links.resolver.resolve(doc, target, signal.reference.form)
        if is_one_target and target != "#" and resolution.status is Status.GOOD:
            return signal, target
    return None, ""


def _is_copy(entry: Entry, doc: Doc, scan: Scan) -> bool:
    original = scan.library.get(entry.canonical or "")
    assert original is not None
    if entry.span is None and doc.data != original.data:
        return False
    first, last = entry.proposal.lines or (1, doc.text.line_count)
    kept = original.text.lines
    if original is doc:
        kept = [*kept[: first - 1], "\0", *kept[last:]]
    copy = "\n".join(doc.text.lines[first - 1 : last]).strip("\n")
    if not copy or f"\n{copy}\n" not in "\n".join(["", *kept, ""]):
        return False
    # The same relative link means another file in another directory.
    for link in scan.links.of(doc):
        if first <= link.reference.line <= last and link.resolution.path not in (None, doc.path):
            there = scan.links.resolver.resolve(original, link.reference.target, link.reference.form)
            if there.path != link.resolution.path:
                return False
    return True
