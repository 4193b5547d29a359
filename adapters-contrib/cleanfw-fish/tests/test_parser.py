import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleanfw_fish.calls import calls_in
from cleanfw_fish.parser import MAX_DEPTH, parse
from cleanfw_fish.syntax import ParseError


def names(text):
    return [call.name for call in calls_in(parse(text).jobs)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a | \\\n  b", "a b"),
        ("a |\n  # why\n  b &&\n\n c", "a b c"),
        ("a \\\n  # why\n  b\nc", "a c"),
        ("a \\\r\n  b\r\nc\r\n", "a c"),
        ("\ufeffa", "a"),
        ("a (b (c)) \"$(d) (e)\" '(f)' \\(g\\)", "c b d a"),
        ("a (b # )\n)", "b a"),
        ("a x#y; b # c", "a b"),
        ("a http://x?y&z & b", "a b"),
        ("a $x[1 (b)] {c; d}", "b a"),
        ("a 'it\\'s' \"\\\"; b\"", "a"),
        ("not X=(a) time command b", "a b"),
        ("a 2>| b &| c >?d 2>&1 &>>e", "a b c"),
        ("if a; and b; c; else if d; e; else; f; end", "a b c d e f"),
        ("switch (a); case -h --help; b; end", "a case b"),
        ("'if' a; b; \"end\"", "a b"),
        ("echo end; echo function", "echo echo"),
        ("function --help; a", "function a"),
        ("function f; a; end; b", "function b"),
        ("{$prefix}/bin/a", "$prefix/bin/a"),
        # fish 4
        ("{ a; b } | c", "a b c"),
        ("a && {b; {c}}", "a b c"),
        ("if { a; or b }; c {d,e}; end", "a b c"),
        ("a <?b |& c", "a c"),
    ],
)
def test_finds_the_commands(text, expected):
    assert names(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ("a\nfunction f\n b\n", 2, "has no `end`"),
        ("a\nend\n", 2, "closes nothing"),
        ("a\nb 'c\nd\n", 2, "closing '"),
        ('a "b\n', 1, 'closing "'),
        ("a (b\n", 1, "closing )"),
        ("a b)\n", 1, "closes nothing"),
        ("a b[\n", 1, "closing ]"),
        ("a {b\n", 1, "closing }"),
        ("a |\n", 2, "expected a command"),
        ("a | and b\n", 1, "expected a command"),
        ("a >\n", 1, "expected a word"),
        ("x=1\n", 1, "assigns with `set`"),
        ("begin; end a\n", 1, "takes no arguments"),
        ("for x; end\n", 1, "valid `for`"),
        ("switch a\n b\nend\n", 2, "nothing but `case`"),
        ("begin\nelse\nend\n", 2, "does not belong"),
    ],
)
def test_refuses_what_fish_refuses(text, line, reason, config, fish_accepts):
    with pytest.raises(ParseError, match=re.escape(reason)) as caught:
        parse(text)
    assert caught.value.line == line
    assert not fish_accepts(config.write("bad.fish", text))


@pytest.mark.parametrize(
    ("opening", "closing"), [("a (", ")"), ("set x (test (", "))"), ('a "$(', ')"'), ("if a; ", "; end")]
)
def test_nesting_is_bounded(opening, closing, config):
    def nested(depth):
        return f"{opening * depth}curl x{closing * depth}"

    assert config.inferred(nested((MAX_DEPTH - 2) // (opening.count("(") or 1))) == "network"
    with pytest.raises(ParseError, match="nested more than"):
        parse(nested(5000))


PIECES = [*" \n;|&<>(){}[]'\"\\$#=", "a", "end", "if ", "else", "function ", "switch ", "case ", "not ", "\r"]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_parses_or_is_refused_at_one_of_its_lines(text):
    lines = []
    try:
        lines += [call.line for call in calls_in(parse(text).jobs)]
    except ParseError as error:
        lines.append(error.line)
    assert all(1 <= line <= text.count("\n") + 1 for line in lines)
