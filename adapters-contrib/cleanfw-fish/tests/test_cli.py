import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

import cleanfw
import cleanfw_fish
from cleanfw_fish import layout
from cleanfw_fish.definitions import MAX_CALLS
from cleanfw_fish.files import MAX_FILE_BYTES, Unwritable, replace_text

ONLINE = "function f\n    curl x\nend\n"
TAGGED = "# CLASSIFICATION\n#   network\n" + ONLINE


def start(*arguments, prefix=(), **options):
    packages = (str(Path(module.__file__).parents[1]) for module in (cleanfw, cleanfw_fish))
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(packages)}
    command = [*prefix, sys.executable, "-c", "from cleanfw_fish.cli import fish; fish()", *arguments]
    return subprocess.Popen(command, env=environment, **options)


def on_terminal(*arguments, typed):
    controller, terminal = pty.openpty()
    os.write(controller, typed)
    process = start(*arguments, stdin=terminal, stdout=terminal, stderr=subprocess.DEVNULL)
    status = process.wait(timeout=60)
    output = os.read(controller, 65536)
    os.close(controller)
    os.close(terminal)
    return status, output


def test_check_reports_path_and_line(config):
    config.write("functions/f.fish", ONLINE)
    result = config.run("check")
    assert result.exit_code == 1
    assert result.stdout.splitlines() == [
        ".config/fish/functions/f.fish:2: missing: f: network, for `curl x`",
        "Checked 1 function in 1 file: 1 problem. `cleanfw fish fix` can correct 1.",
    ]


@pytest.mark.parametrize("path", ["~/.config/fish/", ".config/fish/f.fish/", ".config/../.config/fish"])
def test_ways_to_name_a_path(config, path):
    config.write("f.fish", TAGGED)
    assert config.run("check", path, config.root).stdout == "Checked 1 function in 1 file: 0 problems.\n"


@pytest.mark.parametrize(("arguments", "cause"), [((), "no fish configuration"), (("x",), "does not exist")])
def test_nothing_there(config, arguments, cause):
    config.root.rmdir()
    result = config.run("check", *arguments)
    assert (result.exit_code, cause in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"function f\n    curl x\n", "has no `end`"),
        (ONLINE.encode("utf-16"), "UTF-16"),
        (ONLINE.replace("\n", "\r").encode(), "CR alone"),
        (b"#" * (MAX_FILE_BYTES + 1), "larger than"),
        (b"a\n" * (MAX_CALLS + 1), "commands in one body"),
        (b"sudo " * 100, "wrap each other"),
    ],
    ids=["syntax", "utf-16", "cr", "size", "commands", "wrappers"],
)
@pytest.mark.parametrize("command", ["check", "list", "fix --yes"])
def test_an_unreadable_file_is_incomplete_and_untouched(config, content, cause, command):
    path = config.write("bad.fish", content)
    result = config.run(*command.split())
    assert result.exit_code == 1
    assert "bad.fish:1: incomplete" in result.output
    assert cause in result.output
    assert path.read_bytes() == content


def test_special_files_and_loops_do_not_hang(config):
    os.mkfifo(config.root / "pipe.fish")
    (config.root / "dangling.fish").symlink_to("nowhere")
    (config.root / "loop").symlink_to(config.root)
    assert [problem["kind"] for problem in config.problems()] == ["incomplete"] * 2


def test_the_walk_is_bounded(config, monkeypatch):
    monkeypatch.setattr(layout, "MAX_FILES", 1)
    config.write("a.fish", "")
    config.write("b.fish", "")
    assert "name a smaller folder" in config.problems()[0]["message"]


def test_the_code_is_never_run(config, home):
    config.write("config.fish", "touch ~/ran\nfunction f\n    echo (touch ~/ran) >x\nend\n")
    assert config.run("fix", "--yes").exit_code == 0
    assert not (home / "ran").exists()


@pytest.mark.parametrize("command", ["check", "list", "fix --dry-run"])
def test_control_characters_are_escaped(config, command):
    config.write("a\x1b]0;\udcff.fish", "function b\x1b]0]\n    curl '\x1b]0'\nend\n")
    output = config.run(*command.split()).output
    assert ("\x1b" in output, "a\\x1b]0;\\xff.fish" in output) == (False, True)


@pytest.mark.parametrize(("arguments", "status"), [((), 2), (("--dry-run",), 0), (("-n", "--yes"), 0)])
def test_fix_shows_the_diff_but_writes_nothing_unasked(config, arguments, status):
    path = config.write("f.fish", ONLINE)
    result = config.run("fix", *arguments)
    assert (result.exit_code, path.read_text()) == (status, ONLINE)
    assert "+# CLASSIFICATION\n+#   network\n function f\n" in result.stdout


@pytest.mark.parametrize(
    ("typed", "status", "text"), [(b"y\n", 0, TAGGED), (b"\n", 1, ONLINE), (b"\x04", 130, ONLINE)]
)
def test_fix_asks_at_a_terminal(config, typed, status, text):
    path = config.write("f.fish", ONLINE)
    assert on_terminal("fix", typed=typed)[0] == status
    assert path.read_text() == text


def test_no_color(config, monkeypatch):
    config.write("f.fish", ONLINE)
    assert b"\x1b[" in on_terminal("check", typed=b"")[1]
    monkeypatch.setenv("NO_COLOR", "1")
    assert b"\x1b[" not in on_terminal("check", typed=b"")[1]


def test_fix_writes_through_a_link_and_keeps_the_mode(config, home):
    target = config.write("../../dotfiles/f.fish", ONLINE)
    target.chmod(0o750)
    link = config.root / "f.fish"
    link.symlink_to(target)
    (config.root / "same.fish").symlink_to(target)
    assert config.run("fix", "--yes").stderr == "Changed 1 file.\n"
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, TAGGED, 0o750)
    assert os.listdir(home / "dotfiles") == ["f.fish"]


def test_fix_keeps_extended_attributes_but_not_the_time(config):
    path = config.write("f.fish", ONLINE)
    os.utime(path, (0, 0))
    try:
        os.setxattr(path, "user.note", b"mine")
    except (AttributeError, OSError):
        pytest.skip("no extended attributes here")
    config.run("fix", "--yes")
    assert (path.read_text(), os.getxattr(path, "user.note")) == (TAGGED, b"mine")
    assert path.stat().st_mtime > 0


def test_fix_does_not_split_hard_links(config, home):
    path = config.write("f.fish", ONLINE)
    os.link(path, home / "twin")
    result = config.run("fix", "--yes")
    assert (result.exit_code, "hard links" in result.stderr, path.read_text()) == (1, True, ONLINE)


def test_an_edit_made_meanwhile_is_not_lost(config):
    path = config.write("f.fish", "edited")
    with pytest.raises(Unwritable, match="changed after it was read"):
        replace_text(path, ONLINE, TAGGED)
    assert (path.read_text(), os.listdir(config.root)) == ("edited", ["f.fish"])


@pytest.mark.parametrize(
    ("locked", "mode", "cause"),
    [("a/f.fish", 0o444, "read-only"), ("a", 0o555, "skipped: Permission denied"), ("a", 0, "incomplete")],
)
def test_a_locked_file_does_not_stop_the_others(config, tool, locked, mode, cause):
    first, second = config.write("a/f.fish", ONLINE), config.write("b/f.fish", ONLINE)
    prefix = [tool("setpriv"), "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    (config.root / locked).chmod(mode)
    process = start("fix", "--yes", prefix=prefix, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.communicate(timeout=60)[1].decode()
    (config.root / locked).chmod(0o755)
    assert (process.returncode, first.read_text(), second.read_text()) == (1, ONLINE, TAGGED)
    assert cause in errors
