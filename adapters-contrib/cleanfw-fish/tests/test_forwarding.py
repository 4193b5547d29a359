"""Arguments that a helper hands on to a command."""

import pytest

GIT = "function _g; git -C ~/x $argv; end"


@pytest.mark.parametrize(
    ("helpers", "body", "expected"),
    [
        (GIT, "_g reset --hard", "destructive"),
        (GIT, "_g fetch", "network"),
        (GIT, "_g status", ""),
        ("alias _g 'git -C ~/x'", "_g add -p", "blocking-prompt"),
        (GIT + "; function _h; _g $argv; end", "_h push -f", "destructive, network"),
        ("function _g -a dir; git -C $dir $argv[2..]; end", "_g ~/x clean -fd", "destructive"),
        ("function _g; set -l d $argv[1]; set -e argv[1]; git -C $d $argv; end", "_g x pull", "network"),
        ("function _g; set -l rest $argv[2..-1]; git $rest; end", "_g pull status", ""),
        ("function _run; echo $argv; $argv; end", "_run rm -rf ~/x", "destructive"),
        ("function _run; sudo $argv; end", "_run rm -rf $argv", "destructive"),
        ("function _run; eval $argv; end", "_run 'curl x'", "network"),
        ("function _run; $argv; end", "set -l t (mktemp); _run rm -f $t", ""),
        ("function _keep; set -l t (mktemp); cp $argv $t; end", "_keep -f x", ""),
        ("function _say; echo git $argv; end", "_say reset --hard", ""),
        ("function _g; test $argv[1] = reset; and return; git $argv; end", "_g reset --hard", ""),
        ("function _g; argparse hard -- $argv; git $argv; end", "_g reset --hard", ""),
        ("function _wipe; rm -rf $argv; end", "_wipe ~/x", ""),
        ("function _g; _g x $argv; _g y $argv; end", "_g z", ""),
    ],
)
def test_what_the_caller_s_arguments_cause(config, helpers, body, expected):
    config.write("conf.d/helpers.fish", helpers)
    assert config.inferred(body) == expected


def test_list_shows_the_way_and_says_where_it_cannot_tell(config):
    config.write("g.fish", f"{GIT}\nfunction a; _g reset --hard; end\nfunction b; _g status; end\n")
    config.write("h.fish", "function c; _g $argv; end\nfunction d; mystery; end\n")
    doubted = [name for name, function in config.functions().items() if function["cannot_tell"]]
    assert doubted == ["_g", "c", "d"]
    output = config.run("list").stdout
    assert "2  destructive  via _g: git -C ~/x reset --hard (g.fish:1)" in output
    assert "1  cannot tell  via _g: git -C ~/x $argv" in output
    assert "Cannot tell for 3 other functions" in config.run("list", "--tag", "destructive").stdout


@pytest.mark.parametrize(("body", "expected"), [("_ask", []), ("_ask --yes", ["stale"])])
def test_a_helper_s_escape_hatch_helps_only_a_caller_that_uses_it(config, body, expected):
    config.write("conf.d/a.fish", "function _ask; contains -- --yes $argv; or read -P ok a; end")
    assert config.verdicts("blocking-prompt", body) == expected


def test_arguments_that_multiply_are_not_followed_for_ever(config):
    helpers = (f"function h{n}; h{n + 1} {'$argv ' * 50}; end" for n in range(5))
    config.write("conf.d/a.fish", "\n".join([*helpers, "function h5; git $argv; end"]))
    assert config.inferred("h4 fetch") == "network"
    assert config.verdicts("network", "h0 fetch") == ["unverifiable"]
