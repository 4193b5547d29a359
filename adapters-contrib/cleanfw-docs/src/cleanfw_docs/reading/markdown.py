"""What a Markdown file refers to, and what can be referred to in it."""

import html
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from cleanfw_docs.reading import frontmatter
from cleanfw_docs.reading.text import Span, Text

Form = Literal["link", "html", "code", "unused"]

_RIGID = ("table_open", "html_block", "fence", "code_block")
_INDENTING_MARKER = re.compile(r"""(?:!!!|\?\?\?\+?) *[\w"]|===[!+]* +["']|: {3}|\[\^\S+\]:""")
_HTML_TARGET = re.compile(
    r"""<(?:a|img|source|video|audio)\b[^<>]*?\s(?:href|src)\s*=\s*(?:"([^"]*)"|'([^']*)')""",
    re.IGNORECASE,
)
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|\{/\*.*?(?:\*/\}|\Z)", re.DOTALL)
_HTML_HEADING = re.compile(r"<h[1-6]\b[^<>]*>(.{1,500}?)</h[1-6]>", re.IGNORECASE | re.DOTALL)
_LAX_HEADING = re.compile(r"^[ \t]*#{1,6} *([^#\s].*)", re.MULTILINE)
_TERM = re.compile(r"^([^:\n].{0,199})\n: ", re.MULTILINE)  # of a definition list
_EXPLICIT_ID = re.compile(
    r"""\b(?:id|name)\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s"'<>{}]+))"""
    r"|\{[^{}#\n]{0,200}#+([^\s{}*]+)[^{}\n]{0,200}\}"  # {#id}, {: .class #id }
    r"|\[#([^\s\[\]]+)\]$"
    r"|^\(([^\s()]+)\)=$|^:name: *(\S+)",
    re.MULTILINE | re.IGNORECASE,
)
_HEADING_ATTRIBUTES = re.compile(r"\{[:/* ]*[#.][^{}]*\}\s*$")
_OWN_ID = re.compile(r"\{:? *#[^\s{}]+ *\}\s*$")
# Markup and emoji, on whose slugs even versions of one renderer differ.
_UNCERTAIN_TITLE = re.compile(r"[<{]|&\w+;|!\[|:\w+:|[\u2190-\u2bff\U0001f000-\U0001faff]")
_WRITTEN = re.compile(
    r"(?<![`\\])(?P<ticks>`+)(?!`)(?P<code>.{1,2000}?)(?<!`)(?P=ticks)(?!`)"
    r"|<!--.{0,2000}?-->"
    r"|\][(:]\s*(?:<(?P<angled>[^<>\n]*)>|(?P<bare>(?:[^\s()\\]|\\.|\([^\s()]*\))+))"
    r"""|\s(?i:href|src)\s*=\s*(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)')""",
    re.DOTALL,
)
_WEB_LINK = re.compile(r"\[[^\[\]<]*\]\(https?://[^\s()]*\)")
_INCLUDE = re.compile(
    r"""(?:--8<--|\binclude[\w-]*[}:]?|^import \w+ from|\{!) *["']?([\w./-]+\.mdx?)\b""", re.MULTILINE
)
# Hugo's and Jekyll's ways to write a link's target, which are not links until the site is built.
_TEMPLATE_LINK = re.compile(
    r"""(?:\][(:] *|(?:href|src)=")(?:\{\{[<%] *(?:rel)?ref +"(?P<hugo>[^"\s]+)" *[>%]\}\}"""
    r"|(?:\{\{ *site\.baseurl *\}\}/?)?\{% *link +(?P<jekyll>[^\s{]+) *%\}"
    r"""|\{\{ *["'](?P<filtered>[^"'\s]+)["'] *\| *(?:relative|absolute)_url *\}\}"""
    r"|\{\{ *site\.baseurl *\}\}(?P<based>/[^\s(){}#\"]*)(?![^\s)#\"]))(?P<fragment>#[^\s(){}\"]+)?"
)
_SILENCER = re.compile(r"(?:<!--|\{/\*) *hygiene: *ignore *(?:-->|\*/\})", re.IGNORECASE)
_CODE_PATH = re.compile(r"[\w.@+-]+(?:/[\w.@+-]+)+/?|[\w.@+-]+/")
# Includes, shortcodes, components and API directives: content that arrives at build time.
_BUILD_TIME = re.compile(
    r"--8<--|\{\{ ?#|\{!|^#+ .*\{[{%]|<!-- ?@include|\[!INCLUDE|^[ \t]*::: +\w+[.-]\w|^::: +\w+$"
    r"|^import .*\.mdx?\b|^[ \t]*<[A-Z][a-z]\w*[^<>]*/>[ \t]*$|^\{\{(?! ?[<%]).*\}\}$"
    r"|\{(?:include|eval-rst|auto\w+)\}|mdx-code-block",
    re.MULTILINE,
)
_TAG = re.compile(r"(?:\{\{ ?[<%]|\{%)-?\s*(/? ?\w[\w/.-]*)([^{}]{0,1000})\}\}?")
_PASTING_TAG = re.compile(r"include|import|read|render|embed|^for$")
_HEADLESS_TAGS = ("ref", "relref", "link", "figure", "img", "image", "youtube", "assign", "else", "elsif")


@dataclass(frozen=True)
class Reference:
    target: str
    form: Form  # `unused` is a link definition that no link names
    line: int
    span: Span | None  # where the target is written, if that could be pinned down


@dataclass(frozen=True)
class Heading:
    title: str
    level: int
    line: int
    has_own_id: bool


@dataclass(frozen=True)
class Page:
    text: Text
    front: frontmatter.FrontMatter
    references: tuple[Reference, ...]
    headings: tuple[Heading, ...]
    lax_titles: tuple[str, ...]  # headings to some renderers only, or with an uncertain slug
    ids: frozenset[str]
    fenced_lines: frozenset[int]
    joined_lines: frozenset[int]  # those that go on with a table, or a block of HTML or code
    silenced_lines: frozenset[int]
    has_build_time_content: bool
    includes: tuple[str, ...]  # Markdown files that a site generator would paste in


def parse(text: Text, *, mdx: bool = False) -> Page:
    front = frontmatter.parse(text)
    source = "\n" * front.line_count + "\n".join(text.lines[front.line_count :])
    parser = _parser(mdx)
    environment: dict[str, Any] = {}
    tokens = parser.parse(source, environment)
    locator = _Locator(text)
    references, headings, lax_titles, prose = [], [], [], []
    fenced: set[int] = set()
    labels = set()
    for position, token in enumerate(tokens):
        if token.map is None:
            continue
        if token.type in ("fence", "code_block"):
            fenced.update(range(token.map[0] + 1, token.map[1] + 1))
            # To MyST, a fence that opens with a brace is a directive, which may have a name.
            prose.append(token.info + "\n" + token.content * token.info.startswith("{"))
        if token.type not in ("inline", "html_block"):
            continue
        prose.append(token.content)
        if token.type == "html_block":
            visible = _HTML_COMMENT.sub("", token.content)
            references += [locator.find(token, found, "html") for found in _html_targets(visible)]
            continue
        references += _template_links(token.content, token.map[0] + 1)
        opener = tokens[position - 1]
        is_heading = opener.type == "heading_open"
        # Inline parsing is the slow part, and most blocks cannot hold a reference.
        if not is_heading and not re.search(r"[\[<]|/\S{0,200}`", _WEB_LINK.sub("", token.content)):
            continue
        children = parser.inline.parse(token.content, parser, environment, [])
        labels |= {child.meta["label"] for child in children if "label" in child.meta}
        references += [locator.find(token, *found) for found in _inline_targets(children)]
        if is_heading:
            title = _title(children)
            written, own_ids = _OWN_ID.subn("", token.content)
            headings.append(Heading(title, int(opener.tag[1]), token.map[0] + 1, bool(own_ids)))
            if _UNCERTAIN_TITLE.search(written):
                lax_titles += [title, re.sub(r":\w+:|\{.*\}", "", title)]
            if _UNCERTAIN_TITLE.search(token.content):
                lax_titles.append(token.content)
    for token in tokens:
        if token.type == "definition" and not token.meta["id"].startswith("^"):
            form: Form = "link" if token.meta["id"] in labels else "unused"
            labels.discard(token.meta["id"])  # only the first definition of a label counts
            references.append(locator.find(token, token.meta["url"], form))
    body = "\n".join(prose)
    for title in _HTML_HEADING.findall(body) + _LAX_HEADING.findall(body) + _TERM.findall(body):
        lax_titles.append(html.unescape(re.sub(r"<[^<>]*>", "", title)))
    for _, arguments in _TAG.findall(body):  # a tab or a box may turn its title into an anchor
        lax_titles += re.findall(r'"([^"]+)"', arguments)
    references = [locator.settled(found) for found in references if not found.target.startswith("{{")]
    return Page(
        text,
        front,
        tuple(sorted(references, key=lambda reference: reference.line)),
        tuple(headings),
        tuple(lax_titles),
        frozenset("".join(groups) for groups in _EXPLICIT_ID.findall(body)),
        frozenset(fenced),
        frozenset(n for t in tokens if t.map and t.type in _RIGID for n in range(t.map[0] + 2, t.map[1] + 1)),
        frozenset(_silenced(tokens)),
        bool(_BUILD_TIME.search(body)) or _has_pasting_tag(body),
        tuple(_INCLUDE.findall(source)),
    )


def _has_pasting_tag(body: str) -> bool:
    """Whether a shortcode may bring headings. One within a sentence, or around its text, does not."""
    tags = list(_TAG.finditer(body))
    closed = {re.sub("^(/ ?|end)", "", tag[1]) for tag in tags if tag[1].startswith(("/", "end"))}
    for tag in tags:
        is_block = not body[body.rfind("\n", 0, tag.start()) + 1 : tag.start()].strip()
        is_plain = tag[1] in (*closed, *_HEADLESS_TAGS) or tag[1].startswith(("/", "end"))
        if _PASTING_TAG.search(tag[1]) or (is_block and not is_plain):
            return True
    return False


def _silenced(tokens: list[Token]) -> Iterator[int]:
    """The lines of a block that holds the comment, or that follows it."""
    follows = False
    for token in tokens:
        if token.map is None:
            continue
        if follows or (token.type in ("inline", "html_block") and _SILENCER.search(token.content)):
            yield from range(token.map[0] + 1, token.map[1] + 1)
        follows = token.type != "fence" and bool(_SILENCER.fullmatch(token.content.strip()))


def _template_links(block: str, first_line: int) -> Iterator[Reference]:
    """They get no span, so that nothing rewrites them as if they were plain links."""
    for found in _TEMPLATE_LINK.finditer(block):
        before = block[: found.start()]
        if before.count("`") % 2 == 0 and "raw %}" not in before:
            rooted = found["jekyll"] or found["filtered"] or found["based"] or ""
            target = found["hugo"] or "/" + rooted.lstrip("/")
            yield Reference(target + (found["fragment"] or ""), "link", first_line + before.count("\n"), None)


def _title(children: list[Token]) -> str:
    shown = (child.content for child in children if child.type.startswith(("text", "code_")))
    return _HEADING_ATTRIBUTES.sub("", "".join(shown)).strip()


def _html_targets(markup: str) -> list[str]:
    return [html.unescape(double or single) for double, single in _HTML_TARGET.findall(markup)]


def _inline_targets(children: list[Token]) -> Iterator[tuple[str, Form]]:
    in_link = False
    for child in children:
        if child.type in ("link_open", "link_close"):
            in_link = child.type == "link_open"
        if child.type in ("link_open", "image") and "label" not in child.meta:
            yield str(child.attrGet("href") or child.attrGet("src") or ""), "link"
        elif child.type == "html_inline" and not child.content.startswith("<!--"):
            yield from ((target, "html") for target in _html_targets(child.content))
        elif child.type == "code_inline" and not in_link and _CODE_PATH.fullmatch(child.content):
            yield child.content, "code"


class _Locator:
    """Finds targets in the source, since markdown-it gives positions for blocks only."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._block: Span | None = None
        self._written: dict[tuple[bool, str], deque[Span]] = defaultdict(deque)
        self._rivals: dict[Span, deque[Span]] = {}

    def find(self, block: Token, target: str, form: Form) -> Reference:
        assert block.map is not None
        self._enter(self._text.span(block.map[0] + 1, block.map[1]))
        if spans := self._written[form == "code", target]:
            span = spans.popleft()
            self._rivals[span] = spans
            return Reference(target, form, self._text.line_at(span.start), span)
        return Reference(target, form, block.map[0] + 1, None)

    def settled(self, reference: Reference) -> Reference:
        """A target that is written more often than it is linked may have been found in the wrong place."""
        is_unsure = reference.span is not None and self._rivals[reference.span]
        return replace(reference, span=None) if is_unsure else reference

    def _enter(self, block: Span) -> None:
        if block == self._block:  # the cells of a table row share their lines
            return
        self._block = block
        self._written.clear()
        for found in _WRITTEN.finditer(self._text.content, block.start, block.end):
            if group := found.lastgroup:
                key = (group == "code", unescapeAll(found[group]))
                self._written[key].append(Span(*found.span(group)))


def _indented_body(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Admonitions, tabs and footnotes indent their bodies, which CommonMark would call code."""
    begin = state.bMarks[start] + state.tShift[start]
    if not _INDENTING_MARKER.match(state.src, begin, state.eMarks[start]):
        return False
    if silent:
        return True
    marker = state.push("inline", "", 0)
    marker.content, marker.map = state.src[begin : state.eMarks[start]], [start, start + 1]
    indent = state.sCount[start] + 4
    stop = start + 1
    while stop < end and (state.isEmpty(stop) or state.sCount[stop] >= indent):
        stop += 1
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, stop
    state.level += 1  # so that the parser's bound on nesting holds here too
    state.md.block.tokenize(state, start + 1, stop)
    state.level -= 1
    state.blkIndent, state.lineMax = outer
    state.line = stop
    return True


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        """Keep targets as they are written."""
        return url


@cache
def _parser(mdx: bool) -> MarkdownIt:
    parser = _Parser("commonmark", {"store_labels": True, "inline_definitions": True})
    parser.enable("table")
    parser.core.ruler.disable(["inline", "text_join"])
    parser.block.ruler.before("fence", "indented_body", _indented_body, {"alt": ["paragraph"]})
    return parser.disable("code") if mdx else parser
