"""What `check` says about a header, and what `fix` makes of it. `|` stands for a line end."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

LABEL = "# CLASSIFICATION|#   network|"
ONLINE = "function f|    curl x|end|"
OFFLINE = "function f|    echo x|end|"
CATEGORY = "# CATEGORY|#   a|"
COMPONENT = "# COMPONENT|#   b|"
DEPENDENCIES = "# DEPENDENCIES|#   c|#|#   d|"
STATUS = "# EXIT STATUS|#   0|"


def source(text):
    return text.replace("|", "\n").encode()


@pytest.mark.parametrize(
    ("before", "problems", "after"),
    [
        (ONLINE, "missing:2", LABEL + ONLINE),
        (f"#!/bin/fish|{ONLINE}", "missing:3", f"#!/bin/fish|{LABEL}{ONLINE}"),
        (f"# Licence||{ONLINE}", "missing:4", f"# Licence||{LABEL}{ONLINE}"),
        (f"# Fetches x.|{ONLINE}", "missing:3", f"# Fetches x.|#|{LABEL}{ONLINE}"),
        (STATUS + ONLINE, "missing:4", f"{LABEL}#|{STATUS}{ONLINE}"),
        (CATEGORY + ONLINE, "missing:4", f"{CATEGORY}#|{LABEL}{ONLINE}"),
        (f"{CATEGORY}#|{STATUS}{ONLINE}", "missing:7", f"{CATEGORY}#|{LABEL}#|{STATUS}{ONLINE}"),
        (f"{COMPONENT}#|{CATEGORY}{ONLINE}", "missing:7", f"{COMPONENT}#|{LABEL}#|{CATEGORY}{ONLINE}"),
        (
            f"{COMPONENT}#|{DEPENDENCIES}#|{STATUS}{ONLINE}",
            "missing:12",
            f"{COMPONENT}#|{DEPENDENCIES}#|{LABEL}#|{STATUS}{ONLINE}",
        ),
        (
            "if a|\tfunction f; curl x; end|end",
            "missing:2",
            "if a|\t# CLASSIFICATION|\t#   network|\tfunction f; curl x; end|end",
        ),
        (f"{CATEGORY}#|# Prose.|{ONLINE}", "missing:6", f"{CATEGORY}#|{LABEL}#|# Prose.|{ONLINE}"),
        (f"# CATEGORY|#|# a|{ONLINE}", "missing:5", f"# CATEGORY|#|# a|#|{LABEL}{ONLINE}"),
        (f"# I/O AND MORE|#   x|{ONLINE}", "missing:4", f"{LABEL}#|# I/O AND MORE|#   x|{ONLINE}"),
        (f"{LABEL}# No disk, network|{OFFLINE}", "stale:2", f"# No disk, network|{OFFLINE}"),
        (OFFLINE + ONLINE, "missing:5", OFFLINE + LABEL + ONLINE),
        (LABEL + OFFLINE, "stale:2", OFFLINE),
        (f"{CATEGORY}#|{LABEL}{OFFLINE}", "stale:5", CATEGORY + OFFLINE),
        (f"{CATEGORY}#|{LABEL}#|{STATUS}{OFFLINE}", "stale:5", f"{CATEGORY}#|{STATUS}{OFFLINE}"),
        (f"# CLASSIFICATION|#|{STATUS}{OFFLINE}", "empty:1", STATUS + OFFLINE),
        (f"# CLASSIFICATION|{ONLINE}", "empty:1 missing:3", LABEL + ONLINE),
        (f"{LABEL}#|{CATEGORY}{ONLINE}", "misplaced:1", f"{CATEGORY}#|{LABEL}{ONLINE}"),
        (f"{STATUS}#|{LABEL}{ONLINE}", "misplaced:4", f"{LABEL}#|{STATUS}{ONLINE}"),
        (f"{LABEL}|{ONLINE}", "misplaced:1", f"|{LABEL}{ONLINE}"),
        (f"function f|{LABEL}    curl x|end|", "misplaced:2", LABEL + ONLINE),
        (f"{LABEL}#|{LABEL}{ONLINE}", "malformed:4", LABEL + ONLINE),
        (f"# CLASSIFICATION: network|{ONLINE}", "malformed:1", LABEL + ONLINE),
        (f"# CLASSIFICATION|# network|{ONLINE}", "malformed:2", LABEL + ONLINE),
        (f"# CLASSIFICATION|#   network,|{ONLINE}", "malformed:2", LABEL + ONLINE),
        (f"# CLASSIFICATION|#   network destructive|{ONLINE}", "malformed:2 stale:2", LABEL + ONLINE),
        (f"# CLASSIFICATION|#   network, self-limiting()|{ONLINE}", "malformed:2", LABEL + ONLINE),
    ],
)
@pytest.mark.parametrize(("mark", "end"), [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")], ids=["lf", "bom-crlf"])
def test_fixable(config, before, problems, after, mark, end):
    path = config.write("f.fish", mark + source(before).replace(b"\n", end))
    assert [f"{p['kind']}:{p['line']}" for p in config.problems()] == problems.split()
    assert config.run("fix", "--yes").exit_code == 0
    assert path.read_bytes() == mark + source(after).replace(b"\n", end)
    assert config.problems() == []


@pytest.mark.parametrize(
    "text",
    [
        f"# Classification|#   Network|{ONLINE}",
        f"# Licence|#|{LABEL}{ONLINE}",
        "# CLASSIFICATION|#   network,|#   destructive|function f; curl x >y; end|",
        f"# CLASSIFICATION of things is hard|{OFFLINE}",
        f"# Classification|# Sorts files.|{OFFLINE}",
        "function f|    # CLASSIFICATION|    #   big or small|end|",
        f"# NOTES|#   CLASSIFICATION|{OFFLINE}",
        f"echo '|{LABEL}'; function f; end|",
    ],
)
def test_left_alone(config, text):
    path = config.write("f.fish", source(text))
    assert config.problems() == []
    config.run("fix", "--yes")
    assert path.read_bytes() == source(text)


@pytest.mark.parametrize(
    ("item", "kind"),
    [
        ("slow", "unknown"),
        ("manual(a, b)", "unknown"),
        ("uses-shadow", "malformed"),
        ("destructive(x)", "malformed"),
        ("needs:root", "malformed"),
    ],
)
def test_a_rewrite_keeps_what_it_does_not_understand(config, item, kind):
    path = config.write("f.fish", source(f"# CLASSIFICATION|#   blocking-prompt, {item}|{ONLINE}"))
    result = config.run("fix", "--yes")
    assert (result.exit_code, f"f.fish:2: {kind}" in result.stderr) == (1, True)
    assert path.read_bytes() == source(f"# CLASSIFICATION|#   network, {item}|{ONLINE}")


def test_what_is_left_is_reported_at_its_new_line(config):
    config.write("f.fish", source(f"{ONLINE}# CLASSIFICATION|#   slow|{OFFLINE}"))
    assert "f.fish:7: unknown" in config.run("fix", "--yes").stderr


def test_a_misspelt_tag_gets_a_suggestion(config):
    config.write("f.fish", source(f"# CLASSIFICATION|#   netwrok|{OFFLINE}"))
    assert "did you mean network?" in config.run("check").stdout


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (f"{LABEL}set -g x 1|", "above no function"),
        (f"{LABEL}# function old; curl x; end||{OFFLINE}", "above no function"),
        (f"{LABEL}#   Only when cold,  or destructive|{OFFLINE}", "text under the label"),
        (f"# CLASSIFICATION|#   uses-shadow(ls, destructive|{ONLINE}", "text under the label"),
        ("function a; end; function f; curl x; end|", "a line of its own"),
        ("echo 'a|b'; function f; curl x; end|", "a line of its own"),
    ],
)
def test_what_fix_cannot_place_is_reported(config, text, advice):
    path = config.write("f.fish", source(text))
    result = config.run("fix", "--yes")
    assert (result.exit_code, advice in result.stderr) == (1, True)
    assert path.read_bytes() == source(text)


def test_odd_bytes_and_mixed_line_ends_survive(config):
    above, below = b"# caf\xe9 \x0c \xe2\x80\xa8\r\n\n", b"function f\n  curl \xff\r\nend"
    path = config.write("f.fish", above + below)
    assert config.run("fix", "--yes").exit_code == 0
    assert path.read_bytes() == above + source(LABEL) + below


COMMENTS = [LABEL, CATEGORY, DEPENDENCIES, STATUS, "#|", "|", "# prose|", "# CLASSIFICATION|", "#   slow|"]
comments = st.lists(st.sampled_from(COMMENTS), max_size=5).map("".join)
functions = st.tuples(comments, st.just("function f|"), comments, st.sampled_from(["curl x|end|", "end|"]))


@given(st.lists(functions.map("".join), min_size=1, max_size=2).map("".join))
def test_fix_is_idempotent_and_touches_only_the_label(config, text):
    def the_rest(data):
        ours = (b"# CLASSIFICATION", b"#   network", b"#   slow", b"#")
        return [line for line in data.split(b"\n") if line not in ours and b"network, " not in line]

    path = config.write("f.fish", source(text))
    config.run("fix", "--yes")
    assert the_rest(path.read_bytes()) == the_rest(source(text))
    assert (b"slow" in path.read_bytes()) == ("slow" in text)
    assert {problem["kind"] for problem in config.problems()} <= {"unknown"}
