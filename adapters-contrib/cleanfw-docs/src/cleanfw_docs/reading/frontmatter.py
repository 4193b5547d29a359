"""YAML (`---`) and TOML (`+++`) front matter."""

import json
import re
from dataclasses import dataclass, field

import yaml

from cleanfw_docs.errors import DocsError
from cleanfw_docs.reading.text import Span, Text, parse_toml

MAX_LINES = 2_000
_KEY = re.compile(r"""["']?([\w -]+?)["']?\s*[:=]\s*(.*)""")


@dataclass(frozen=True)
class Field:
    value: str  # a list gives its first item, and a table nothing
    line: int
    values: tuple[str, ...] = ()  # all the items of a list


@dataclass(frozen=True)
class FrontMatter:
    fence: str = ""
    line_count: int = 0  # with both fences
    fields: dict[str, Field] = field(default_factory=dict)

    def get(self, key: str) -> str:
        found = self.fields.get(normal_key(key))
        return found.value if found else ""


def normal_key(key: str) -> str:
    """`superseded_by`, `Superseded-By` and `supersededBy` are one key."""
    return re.sub(r"[-_ ]", "", key.lower())


def parse(text: Text) -> FrontMatter:
    fence = text.lines[0].rstrip() if text.lines else ""
    if fence not in ("---", "+++"):
        return FrontMatter()
    ends = (n for n, line in enumerate(text.lines[1:MAX_LINES], 1) if line.rstrip() == fence)
    end = next(ends, None)
    if end is None:
        return FrontMatter()
    body = text.lines[1:end]
    written = {
        normal_key(found[1]): Field(found[2].strip("\"' "), number)
        for number, line in enumerate(body, 2)
        if not line[:1].isspace() and (found := _KEY.match(line))
    }
    try:
        source = "\n".join(body)
        # BaseLoader builds only text, lists and tables, whatever tags the document has.
        loaded = yaml.load(source, yaml.BaseLoader) if fence == "---" else parse_toml(source, "")
    except (yaml.YAMLError, DocsError, RecursionError):
        # An unquoted colon in a title is common, and should not hide the other keys.
        return FrontMatter(fence, end + 1, written) if written else FrontMatter()
    if not isinstance(loaded, dict):
        return FrontMatter() if loaded else FrontMatter(fence, end + 1)
    fields = {}
    for key, value in loaded.items():
        name = normal_key(str(key))
        first = value[0] if isinstance(value, list) and value else value
        plain = "" if isinstance(first, dict | list) else str(first).strip()
        items = tuple(v for v in (value if isinstance(value, list) else [value]) if isinstance(v, str))
        fields[name] = Field(plain, written[name].line if name in written else 1, items)
    return FrontMatter(fence, end + 1, fields)


def with_field(text: Text, key: str, value: str) -> Text:
    front = parse(text)
    if normal_key(key) in front.fields:
        raise DocsError(f"the front matter already has {key}")
    if not front.fence and re.match(r'\s*(---|\+\+\+|;;;|\{\s*")', text.content):
        raise DocsError(f"it opens with what may be front matter in another form; add {key} by hand")
    quoted = json.dumps(value, ensure_ascii=False)
    if front.fence == "+++":
        # At the top, since the end may be inside a table.
        line, position = f"{key} = {quoted}\n", text.span(1, 1).end
    else:
        line = f"{key}: {value if re.fullmatch(r'[A-Za-z0-9][A-Za-z0-9./-]*', value) else quoted}\n"
        position = text.span(front.line_count, front.line_count).start if front.fence else 0
    new = text.splice((Span(position, position), line if front.fence else f"---\n{line}---\n\n"))
    if _values(parse(new)) != _values(front) | {normal_key(key): value.strip()}:
        raise DocsError(f"one more line would spoil its front matter; add {key} by hand")
    return new


def _values(front: FrontMatter) -> dict[str, str]:
    return {key: found.value for key, found in front.fields.items()}
