"""Code outside functions, and the files of plugins."""

import json

import pytest

ONLINE = "function f\n    curl x\nend\n"


def test_start_up_code_is_reported_but_neither_fails_nor_changes(config):
    text = "function later; rm -rf ~/x; end\ncurl -sL $url | source\n"
    path = config.write("conf.d/a.fish", "# CLASSIFICATION\n#   destructive\n" + text)
    config.write("config.fish", "set -x EDITOR vi\n")
    assert config.run("list").stdout.splitlines()[:3] == [
        "(start-up)  .config/fish/conf.d/a.fish:1",
        "     4  network      curl -sL $url",
        "     4  cannot tell  curl -sL $url | source",
    ]
    [found] = json.loads(config.run("list", "--json", "--tag", "network").stdout)["top_level"]
    assert (found["path"], found["start_up"], found["inferred"]) == (str(path), True, ["network"])
    assert [(p["kind"], p["line"], p["tag"]) for p in config.problems()] == [("start-up", 4, "network")]
    assert config.run("check", "--strict").exit_code == 0
    assert config.run("fix", "--yes").stdout == ""


def test_start_up_code_inherits_from_the_functions_that_it_calls(config):
    config.write("config.fish", "f\n")
    config.write("functions/f.fish", ONLINE)
    assert "network when fish starts, for `curl x` in f" in config.run("check").stdout


@pytest.mark.parametrize(
    ("record", "content"),
    [
        (
            "fish_variables",
            r"SETUVAR _fisher_a_2F_b_files:\x7e/x\x1e\x7e/\x2econfig/fish/functions/_b_x\x2efish",
        ),
        ("fish_variables", r"SETUVAR _fisher_a_2F_b_files:/Users/a/\x2econfig/fish/functions/_b_x\x2efish"),
        ("fish_plugins", "A/B.fish@v2\r\n"),
    ],
)
def test_what_fisher_installed_is_listed_but_left_alone(config, record, content):
    theirs, mine = config.write("functions/_b_x.fish", ONLINE), config.write("functions/by.fish", ONLINE)
    config.write(record, content)
    assert "Left alone: 1 file" in config.run("fix", "--yes").stderr
    assert (theirs.read_text() == ONLINE, mine.read_text() == ONLINE) == (True, False)
    assert config.run("check").exit_code == 0
    assert config.functions(theirs)["f"]["inferred"] == ["network"]


def test_fisher_s_record_wins_over_a_plugin_s_name_and_may_name_a_folder(config):
    theirs, mine = config.write("functions/b/x.fish", ONLINE), config.write("functions/b_mine.fish", ONLINE)
    config.write("fish_plugins", "a/b\n")
    config.write("fish_variables", r"SETUVAR _fisher_a_2F_b_files:\x7e/\x2econfig/fish/functions/b")
    config.run("fix", "--yes")
    assert (theirs.read_text() == ONLINE, mine.read_text() == ONLINE) == (True, False)
