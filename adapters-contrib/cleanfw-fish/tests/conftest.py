import json
import os
import shutil
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from cleanfw_fish.cli import fish as group

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

SHADOWS = """
function rm
    set -l to_trash true
    for word in $argv
        if string match -q -- '-*' $word; and not string match -rq -- '^-[rR]$|^--recursive$' "$word"
            set to_trash false
            break
        end
    end
    if test $to_trash = true
        trash put $argv
        return
    end
    command rm $argv
end
function mkdir
    switch $argv[1]
        case '-*'
            command mkdir -p $argv
        case '*'
            command mkdir -pv $argv
    end
end
function cat; bat $argv; end
function ls; eza $argv; end
if status is-interactive
    alias grep='grep --color=auto'
    alias cp "cp -i"
    alias mv mv -i
end
functions -c help __original_help
function help; __original_help $argv; end
"""


class Config:
    """A throwaway fish configuration, and the commands run against it."""

    def __init__(self, root):
        self.root = root

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return path

    def add_shadows(self):
        self.write("conf.d/shadows.fish", SHADOWS)

    def settings(self, content):
        return self.write("../cleanfw/fish.toml", content)

    def run(self, *arguments):
        return CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)

    def functions(self, *arguments):
        listing = json.loads(self.run("list", "--json", *arguments).stdout)
        return {function["name"]: function for function in listing["functions"]}

    def problems(self, *arguments):
        return json.loads(self.run("check", "--json", *arguments).stdout)["problems"]

    def inferred(self, body):
        path = self.write("functions/f.fish", f"function f\n{body}\nend\n")
        return ", ".join(self.functions(path)["f"]["inferred"])

    def verdicts(self, tags, body):
        path = self.write("functions/f.fish", f"# CLASSIFICATION\n#   {tags}\nfunction f\n{body}\nend\n")
        return [problem["kind"] for problem in self.problems(path)]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    for name in ("CONFIG", "DATA", "CACHE", "STATE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(home / f".{name.lower()}"))
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def config(home):
    root = home / ".config" / "fish"
    root.mkdir(parents=True)
    return Config(root)


def _lacking(what):
    (pytest.fail if os.environ.get("CLEANFW_REQUIRE_TOOLS") else pytest.skip)(f"{what} is not installed")


@pytest.fixture
def tool():
    return lambda name: shutil.which(name) or _lacking(name)


@pytest.fixture
def fish_accepts(tool):
    fish = tool("fish")
    return lambda path: subprocess.run([fish, "-N", "-n", path], capture_output=True).returncode == 0


@pytest.fixture
def shipped_functions(tool):
    directory = Path(tool("fish")).resolve().parents[1] / "share" / "fish" / "functions"
    return sorted(directory.glob("*.fish")) or _lacking("fish's folder of functions")
