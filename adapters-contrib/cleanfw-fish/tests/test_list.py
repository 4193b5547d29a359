import base64
import json

import pytest


@pytest.fixture
def config(config):
    config.add_shadows()
    config.write("functions/top_level.fish", "function top_level\n    echo\n    middle\nend\n")
    config.write("functions/middle.fish", "function middle\n    _wipe; top_level\nend\n")
    config.write("functions/_wipe.fish", "function _wipe\n    rm -rf $argv\nend\n")
    config.write("functions/fetch.fish", "# CLASSIFICATION\n#   network\nfunction fetch\n    curl x\nend\n")
    config.write("functions/gone.fish", "function gone\n    command rm (mktemp)\n    eval $argv\nend\n")
    return config


def test_json(config):
    path = config.root / "functions/fetch.fish"
    assert json.loads(config.run("list", "--json", path).stdout) == {
        "schema": 1,
        "functions": [
            {
                "name": "fetch",
                "path": str(path),
                "line": 3,
                "declared": ["network"],
                "inferred": ["network"],
                "evidence": [{"tag": "network", "line": 4, "basis": "direct", "code": "curl x", "chain": []}],
                "cannot_tell": [],
            }
        ],
        "top_level": [],
        "incomplete": [],
    }


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("--tag network", "fetch"),
        ("--tag NETWORK --tag bypasses-shadow", "fetch gone"),
        ("--tag destructive", "_wipe middle top_level"),
        ("--tag self-limiting(rm)", "_wipe"),
        ("--tag self-limiting(cat)", ""),
        ("--shadow rm", "_wipe gone"),
        ("--shadow rm --tag bypasses-shadow", "gone"),
        ("--shadow rm --tag destructive", "_wipe"),
    ],
)
def test_filters(config, filters, expected):
    assert list(config.functions(config.root / "functions", *filters.split())) == expected.split()


def test_json_gives_a_name_that_is_not_utf8_losslessly(config):
    path = config.write("caf\udce9.fish", "function f; end")
    function = config.functions(path)["f"]
    assert function["path"].endswith("caf\ufffd.fish")
    assert base64.b64decode(function["path_bytes"]) == bytes(path)


def test_says_when_a_name_is_not_shadowed(config):
    assert config.run("list", "--shadow", "rm,sed").stderr == "warning: nothing here shadows sed\n"


def test_an_unknown_filter_names_the_choices(config):
    result = config.run("list", "--tag", "netwrok")
    assert (result.exit_code, "blocking-prompt" in result.stderr) == (2, True)


def test_shows_the_chain_of_an_inherited_hazard_but_no_shadow_tag(config):
    assert config.run("list", config.root / "functions/top_level.fish").stdout.splitlines() == [
        "top_level  .config/fish/functions/top_level.fish:1",
        "     3  destructive (inherited)  via middle > _wipe: rm -rf $argv (_wipe.fish:2)",
        "1 function in 1 file.",
    ]


def test_shows_what_cannot_be_verified(config):
    assert "3  cannot tell          eval $argv" in config.run("list").stdout


def test_an_inherited_hazard_is_allowed_but_not_required(config):
    assert config.inferred("middle") == ""
    assert config.verdicts("destructive", "middle") == []
    assert config.verdicts("network", "middle") == ["stale"]
    assert config.verdicts("self-limiting(rm)", "_wipe") == ["stale"]
    assert config.verdicts("network", "gone") == ["unverifiable"]


def test_an_alias_is_a_helper(config):
    config.write("config.fish", "alias gp 'git push'\n")
    assert config.verdicts("network", "gp") == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [("confirm", []), ("yes | confirm", []), ("set -q _flag_yes; or confirm", ["stale"])],
)
def test_a_helper_s_prompt_can_be_avoided(config, body, expected):
    config.write("functions/confirm.fish", "function confirm; read -P ok a; end")
    assert config.inferred(body) == ""
    assert config.verdicts("blocking-prompt", body) == expected
