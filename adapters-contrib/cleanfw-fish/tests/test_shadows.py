import re

import pytest


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("rm -f $x", "self-limiting(rm), destructive"),
        ("rm -rf $x", "self-limiting(rm), destructive"),
        ("rm -r -v $x", "self-limiting(rm), destructive"),
        ("rm -r $x", "uses-shadow(rm)"),
        ("rm --recursive $x", "uses-shadow(rm)"),
        ("rm $x", "uses-shadow(rm)"),
        ("rm -rf (mktemp -d)", "self-limiting(rm)"),
        ("command rm $x", "bypasses-shadow(rm), destructive"),
        ("command -- rm $x", "bypasses-shadow(rm), destructive"),
        ("sudo rm $x", "destructive"),
        ("command -q rm", ""),
        ("mkdir -p x", "self-limiting(mkdir)"),
        ("mkdir x", "uses-shadow(mkdir)"),
        ("cat x | grep y | wc", "self-limiting(cat,grep)"),
        ("set -l x (cat y)", "self-limiting(cat)"),
        ("begin; cat x; end >>y", "self-limiting(cat)"),
        ("cat x | grep y", "uses-shadow(grep), self-limiting(cat)"),
        ("cat x 2>/dev/null", "uses-shadow(cat)"),
        ("cat x >&2", "uses-shadow(cat)"),
        ("grep -qi x y", "self-limiting(grep)"),
        ("ls -l | wc", "uses-shadow(ls)"),
        ("command ls; command cat x", "bypasses-shadow(cat,ls)"),
        ("__original_help $argv", "bypasses-shadow(help)"),
        ("cp a b", "uses-shadow(cp), blocking-prompt"),
        ("cp -f a b", "uses-shadow(cp), destructive, blocking-prompt"),
        ("cp -n a b", "uses-shadow(cp)"),
        ("mv -f a b", "uses-shadow(mv), destructive"),
        ("command mv a b", "bypasses-shadow(mv)"),
        ("command sed x; egrep x | wc", ""),
    ],
)
def test_calls_to_shadows(config, body, expected):
    config.add_shadows()
    assert config.inferred(body) == expected


@pytest.mark.parametrize(
    ("path", "definition", "body", "expected"),
    [
        ("functions/tool.fish", "function tool; command tool -x $argv; end", "tool", "uses-shadow(tool)"),
        ("functions/tool.fish", "function tool --wraps=tool; other; end", "tool", "uses-shadow(tool)"),
        ("functions/tool.fish", "function tool; other; end", "tool", ""),
        ("config.fish", "alias vim nvim", "command vim", "bypasses-shadow(vim)"),
        ("conf.d/a.fish", "type -q z; and alias cd=z", "builtin cd", "bypasses-shadow(cd)"),
        ("conf.d/a.fish", "functions --copy x old_x; function x; end", "old_x", "bypasses-shadow(x)"),
        ("conf.d/a.fish", "alias rm 'rm -i'", "rm -v x", "uses-shadow(rm), destructive, blocking-prompt"),
        ("conf.d/a.fish", "alias rm 'rm -i'", "rm -f x", "uses-shadow(rm), destructive"),
        ("conf.d/a.fish", "alias cp 'cp -v'", "cp a b", "uses-shadow(cp)"),
        ("conf.d/a.fish", "alias grep 'grep --color=always'", "grep x | wc", "uses-shadow(grep)"),
        ("conf.d/a.fish", "if not command -q seq; function seq; end; end", "seq 3", ""),
        ("conf.d/a.fish", "type -q seq; or alias seq jot", "seq 3", ""),
        ("conf.d/a.fish", "function again; fish -c again; end", "again", ""),
        ("conf.d/a.fish", "abbr ls eza", "command ls", ""),
        ("tests/mocks.fish", "function ls; end", "command ls", ""),
        ("functions/prompt_pwd.fish", "function prompt_pwd; end", "prompt_pwd", ""),
    ],
)
def test_discovery(config, path, definition, body, expected):
    config.write(path, definition)
    assert config.inferred(body) == expected


@pytest.mark.parametrize(
    ("tags", "body", "expected"),
    [
        ("self-limiting(ls)", "ls | wc", ["stale", "note"]),
        ("self-limiting(rm)", "rm -r x", ["stale", "note"]),
        ("bypasses-shadow(mkdir)", "mkdir -p x", ["stale", "missing"]),
        ("uses-shadow(ls)", "command ls", ["stale", "missing"]),
        ("bypasses-shadow(sed)", "command sed x", ["stale"]),
        ("bypasses-shadow(ls)", "command $argv", ["unverifiable"]),
        ("uses-shadow(ls)", "some-program", ["stale"]),
        ("bypasses-shadow(ls, cat)", "command cat; command ls", []),
        ("uses-shadow(rm), destructive", "rm x", []),
        ("self-limiting(rm), destructive", "rm -rf (mktemp -d)", ["stale"]),
    ],
)
def test_declared_shadow_tags(config, tags, body, expected):
    config.add_shadows()
    assert config.verdicts(tags, body) == expected


def test_a_bare_call_is_a_note_that_only_strict_fails_and_fix_never_writes(config):
    config.add_shadows()
    path = config.write("functions/f.fish", "function f\n    ls\nend\n")
    result = config.run("check", path)
    assert (result.exit_code, "f.fish:2: note" in result.stdout) == (0, True)
    assert config.run("check", "--strict", path).exit_code == 1
    assert config.run("fix", "--yes", path).stdout == ""


def test_a_shadow_in_a_file_that_does_not_parse_keeps_its_tags(config):
    config.write("conf.d/broken.fish", "alias ls eza\nif true\n")
    assert config.verdicts("bypasses-shadow(ls,cat)", "command ls; command cat") == ["unverifiable", "stale"]
    assert "broken.fish:2" in config.run("check", config.root / "functions").stderr


def test_configurations_do_not_share_shadows(config):
    config.write("one/functions/ls.fish", "function ls; eza; end")
    config.write("one/functions/a.fish", "function a; command ls; end")
    config.write("two/functions/b.fish", "function b; command ls; end")
    functions = config.functions()
    assert (functions["a"]["inferred"], functions["b"]["inferred"]) == (["bypasses-shadow(ls)"], [])


def test_a_function_named_config_does_not_hide_the_configuration(config):
    config.add_shadows()
    config.write("functions/config.fish", "function config; git status; end")
    assert config.inferred("command ls") == "bypasses-shadow(ls)"


CAPTURED = "set x (cat $argv)"


@pytest.mark.parametrize(
    ("definition", "body", "verdict"),
    [
        ("alias cat 'bat -p --paging=never'", CAPTURED, "written"),
        ("alias cat 'bat --color=always'", CAPTURED, "removed"),
        ("alias cat 'bat --color always'", CAPTURED, "removed"),
        ("alias cat 'bat -f'", CAPTURED, "removed"),
        ("alias cat 'cat -n'", CAPTURED, "kept"),
        ("alias cat ccat", CAPTURED, "kept"),
        ("alias cat 'bat $options'", CAPTURED, "kept"),
        ("alias cat bat", "cat x", "kept"),
        ("function cat; command cat $argv | lolcat; end", CAPTURED, "kept"),
        ("function cat; echo ---; command cat $argv; end", CAPTURED, "kept"),
        (
            "function cat; if isatty stdout; glow $argv; else; command cat $argv; end; end",
            CAPTURED,
            "written",
        ),
        ("function cat; if isatty stdin; glow $argv; else; command cat $argv; end; end", CAPTURED, "kept"),
        ("function cat; _show $argv; end; function _show; bat $argv; end", CAPTURED, "written"),
        ("alias grep rg", "grep x y | wc", "kept"),
        ("alias grep 'grep -i --color=auto'", "grep -q x y", "kept"),
        ("alias mkdir 'mkdir -pv'", "mkdir -p x", "kept"),
        ("alias rm trash", "rm -f (mktemp)", "removed"),
        (
            "function rm; contains -- -f $argv; and command rm $argv; or trash $argv; end",
            "rm -v (mktemp)",
            "removed",
        ),
        (
            "function rm; argparse f -- $argv; set -q _flag_f; and command rm $argv; end",
            "rm -f (mktemp)",
            "kept",
        ),
        ("function rm; while true; end; end", "rm -f (mktemp)", "kept"),
        ("function rm; rm $argv; end", "rm -f (mktemp)", "kept"),
    ],
)
def test_self_limiting_is_written_only_where_it_is_seen(config, definition, body, verdict):
    config.write("conf.d/a.fish", definition)
    tag = f"self-limiting({re.search(r'cat|grep|mkdir|rm', definition)[0]})"
    assert (tag in config.inferred(body)) == (verdict == "written")
    assert ("stale" in config.verdicts(tag, body)) == (verdict == "removed")


@pytest.mark.parametrize(
    ("definition", "body", "is_destructive"),
    [
        ("alias rm trash", "rm -rf $x", False),
        ("function rm; echo removing; command rm $argv; end", "rm -r $x", True),
    ],
)
def test_the_trash_is_read_from_the_shadow(config, definition, body, is_destructive):
    config.write("conf.d/a.fish", definition)
    assert ("destructive" in config.inferred(body)) == is_destructive


def test_a_prompt_in_a_shadow_keeps_the_caller_s_tag(config):
    assert config.verdicts("blocking-prompt", "mkdir x") == ["stale"]
    config.write("conf.d/a.fish", "function mkdir; read -P ok a; command mkdir $argv; end")
    assert config.verdicts("blocking-prompt", "mkdir x") == ["note"]


def test_a_shadow_may_come_from_code_that_is_loaded_at_start_up(config):
    assert config.verdicts("bypasses-shadow(sed)", "command sed") == ["stale"]
    config.write("config.fish", "source /usr/share/distribution/config.fish")
    assert config.verdicts("bypasses-shadow(sed)", "command sed") == ["unverifiable"]
    assert config.verdicts("bypasses-shadow(sed)", "echo") == ["stale"]
