import re
from pathlib import Path

import pytest


def test_extra_tags(config):
    config.settings('\ufeffextra-tags = ["Slow", "manual"]\r\n')
    assert config.verdicts("slow, manual(intro), other", "") == ["unknown"]
    assert list(config.functions("--tag", "manual")) == ["f"]


def test_commands(config):
    config.settings("""
        [commands]
        deploy = ["network"]
        "deploy purge" = ["Destructive"]
        http = []
    """)
    assert config.inferred("sudo deploy x") == "network"
    assert config.inferred("deploy -v purge") == "destructive"
    assert config.verdicts("network", "http") == ["stale"]


def test_shadows(config):
    config.write("config.fish", "function tool; other; end\nfunction unused; end\n")
    config.settings("""
        [shadows.tool]
        self-limiting = "any-flag"
        except-flags = ["-v"]
        forced-prompt = true
        bypass = ["real-tool"]

        [shadows.cd]
        defined-elsewhere = true

        [shadows.absent]
        forced-prompt = true
    """)
    assert config.inferred("tool -x") == "self-limiting(tool)"
    assert config.inferred("tool -v") == "uses-shadow(tool), blocking-prompt"
    assert config.inferred("real-tool; builtin cd; absent") == "bypasses-shadow(cd,tool)"
    assert config.verdicts("self-limiting(cd)", "cd x") == []


@pytest.mark.parametrize("pattern", ["ls.fish", "functions/l*", "functions/", "~/.config/fish/functions"])
def test_excluded_files_still_define_shadows(config, pattern):
    config.write("functions/ls.fish", "function ls; command ls -F $argv; end")
    config.write("config.fish", "function f; command ls; end")
    config.settings(f'exclude = ["{pattern}"]')
    assert [(p["function"], p["tag"]) for p in config.problems()] == [("f", "bypasses-shadow(ls)")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("extra_tags = []", "unknown key extra_tags (the keys are extra-tags,"),
        ('extra-tags = "slow"', "extra-tags: expected a list"),
        ("exclude = [1]", "exclude: expected a string"),
        ('extra-tags = ["a, b"]', "one tag name"),
        ("commands = 1", "commands: expected a table"),
        ('commands.x = ["slow"]', "expected one of destructive, network"),
        ('commands." " = []', "a key is empty"),
        ("shadows.rm = 1", "expected a table"),
        ('shadows.rm.self-limiting = "often"', "self-limiting: expected one of never, always"),
        ('shadows.rm.forced-prompt = "no"', "forced-prompt: expected true or false"),
        ("exclude = [", "Invalid value"),
    ],
)
def test_bad_settings_stop_everything(config, content, cause):
    path = config.write("f.fish", "function f; curl x; end")
    config.settings(content)
    result = config.run("fix", "--yes")
    assert (result.exit_code, path.read_text()) == (2, "function f; curl x; end")
    assert cause in result.stderr
    assert "fish.toml" in result.stderr


def test_the_manual_s_example_is_valid(config):
    manual = (Path(__file__).parents[1] / "README.md").read_text()
    config.settings(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert config.inferred("deploy") == "network"
