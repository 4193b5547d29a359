from hypothesis import given, settings
from hypothesis import strategies as st

from cleanfw_docs.editing.relink import rebase
from cleanfw_docs.reading import markdown
from cleanfw_docs.reading.text import Text, decode
from cleanfw_docs.scanning.resolver import literal_path

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
PIECES = [
    "[a]",
    "(b.md)",
    "](",
    "`",
    "```",
    "\n",
    "\r\n",
    "\r",
    "    ",
    "> ",
    "- ",
    "!!! x",
    "[r]: c.md",
    "[r]",
]
PIECES += ["---", "# ", "<a href='d.md'>", "<!--", "-->", "|", "\\", "é", "\f", ":   ", "\t"]
names = st.text("ab é#(%:", min_size=1, max_size=3).map("n{}".format)
docs = st.lists(names, min_size=1, max_size=3).map(lambda parts: "/".join(parts) + ".md")


@quick
@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]), st.binary())
def test_any_bytes_survive_decoding(mark, data):
    assert decode(mark + data).encode() == mark + data


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_a_reference_is_where_the_parser_says(content):
    text = Text(content)
    for reference in markdown.parse(text).references:
        assert 1 <= reference.line <= text.line_count
        if reference.span and "\\" not in content:
            assert text.at(reference.span) == reference.target


@quick
@given(docs, docs)
def test_a_moved_doc_still_links_to_the_same_file(new, target):
    written = "".join(f"%{byte:02X}" if byte != 47 else "/" for byte in target.encode())
    moved = rebase(Text(f"[x]({written})"), "start.md", new, whole=True)
    (reference,) = markdown.parse(moved).references
    assert literal_path(new, reference.target) == target
