"""What the commands print, and how they end."""

import base64
import os
import pty
import re
import shutil
import subprocess

import pytest
from rich.cells import cell_len

from support import npm_registry
from support.cli import COMMAND, cleanfw, cleanfw_json
from support.projects import age, bytecode, python_repository, trashed


@pytest.fixture
def cache(home):
    made = python_repository(home, "p")
    age(home.path, 100)
    return made


def on_terminal(home, *arguments, typed="", env=None):
    controller, terminal = pty.openpty()
    env = {**home.environ, "TERM": "xterm", **(env or {})}
    child = subprocess.Popen(
        [*COMMAND, *arguments], env=env, stdin=terminal, stdout=terminal, stderr=terminal
    )
    os.close(terminal)
    os.write(controller, typed.encode())
    shown = b""
    with (
        open(controller, "rb", buffering=0) as screen,
        pytest.raises(OSError),
    ):  # how a terminal says "closed"
        while True:
            shown += screen.read(4096)
    return child.wait(), shown.decode()


@pytest.mark.parametrize("columns", [50, 80])
def test_the_report_fits_one_screen(home, columns):
    for number in range(12):
        project = f"src/{'日本語のプロジェクト' * 3}-{number}"
        for package in range(20):
            bytecode(home, f"{project}/p{package}")
        python_repository(home, project)
        home.write(f"Downloads/{'a long name ' * 9}{number}.iso")
    age(home.path, 100)
    lines = cleanfw(home, "scan", "~", env={"COLUMNS": str(columns), "LINES": "24"}).stdout.splitlines()
    assert len(lines) <= 23
    assert max(map(cell_len, lines)) <= columns
    text = "\n".join(lines)
    for wanted in (
        "252 recommended items",
        "(21 items)",
        "█",
        "3mo ago",
        "bytecode",
        "Left for you to review",
        "~/Downloads/* (12 items)",
        "cleanfw clean ~",
    ):
        assert wanted in text
    assert cleanfw(home, "scan", "--all", "~").stdout.count("__pycache__") == 252


@pytest.mark.parametrize("columns", [50, 80])
def test_a_long_file_name_keeps_its_start_and_its_suffix(home, columns):
    home.write(f"Downloads/editor-{'1.2.3-linux-' * 9}.tar.gz")
    shown = cleanfw(home, "scan", "~", env={"COLUMNS": str(columns)}).stdout
    assert re.search(r"…/editor-\S+…\.tar\.gz\s", shown)


def test_colour_is_for_terminals_and_honours_no_color(home, cache):
    colour = re.compile(r"\x1b\[\d+m")
    assert colour.search(on_terminal(home, "scan", home.path)[1])
    assert not colour.search(on_terminal(home, "scan", home.path, env={"NO_COLOR": "1"})[1])
    assert "\x1b" not in cleanfw(home, "scan", home.path).stdout


@pytest.mark.parametrize("arguments", [("scan",), ("scan", "--json"), ("clean", "--yes")])
def test_a_closed_pipe_is_not_an_error(home, cache, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, *arguments, home.path], env=home.environ, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert cache.exists() == (arguments[0] == "scan")


def test_closed_standard_streams_do_not_stop_a_clean(home, cache):
    cleanfw(home, "clean", "--yes", "~", prefix=("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"))
    assert not cache.exists()


def test_names_are_shown_as_text_and_given_losslessly(home):
    cache = bytecode(home, "caf\udce9 \x1b[31m[red]\n")
    age(home.path, 1)
    for command in (("scan", "~"), ("explain", cache), ("clean", "--dry-run", "~")):
        assert r"caf\xe9 \x1b[31m[red]\n" in cleanfw(home, *command).stdout
    finding = cleanfw_json(home, "explain", cache)
    assert "caf\ufffd" in finding["path"]
    assert base64.b64decode(finding["path_bytes"]) == bytes(cache)


def test_explain_shows_the_verdict_the_evidence_and_the_next_step(home, cache):
    shown = cleanfw(home, "explain", "pkg/__pycache__/", cwd="p").stdout
    for wanted in (
        "recommended",
        "with its source",
        "cleanfw clean ~/p/pkg/__pycache__",
    ):
        assert wanted in shown
    assert shown.count("with its source") == 1
    assert "documented_format" not in shown
    assert "documented_format" in cleanfw(home, "explain", "--verbose", cache).stdout


def test_explain_on_a_project_shows_the_findings_inside(home, cache):
    own, _, inside = cleanfw(home, "explain", "p").stdout.partition("Inside it")
    assert "blocked" in own
    assert "~/p/pkg/__pycache__" in inside
    assert "cleanfw clean ~/p" in inside


def test_an_excluded_folder_is_relative_to_here_and_outlasts_the_question(home):
    spared, other = bytecode(home, "src/a"), bytecode(home, "src/b")
    home.write(".config/cleanfw/config.toml", 'keep = ["~/gone/*"]')
    age(home.path, 1)
    assert "clean --exclude ~/src/a ~" in cleanfw(home, "scan", "--exclude", "a/", "~", cwd="src").stdout
    cleanfw(home, "plan", "~", "-o", "plan.toml")
    status, shown = on_terminal(home, "apply", "--exclude", "~/src/a", home / "plan.toml", typed="y\n")
    assert (status, "was not searched" in shown, spared.exists(), other.exists()) == (1, True, True, False)
    assert "~/gone/* names nothing" in cleanfw(home, "clean", "--yes", "~").stderr
    assert not spared.exists()


def test_json_and_a_plain_report_load_no_drawing_library(home, cache):
    for arguments in (("clean", "--dry-run", "--json"), ("scan",)):
        imports = cleanfw(home, *arguments, "~", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        assert re.search(r"\| +click$", imports, re.MULTILINE)
        assert not re.search(r"\| +(rich|textual)", imports)


def test_a_trashed_item_is_listed_by_its_original_path(home):
    payload = trashed(home, "x.bin", days=50)
    age(home.path, 50)
    cleanfw(home, "plan", "~", "-o", "plan.toml")
    for shown in (
        cleanfw(home, "scan", "~").stdout,
        on_terminal(home, "apply", home / "plan.toml", typed="n\n")[1],
        cleanfw(home, "remove", "--permanent", "--yes", payload).stdout,
    ):
        assert "x.bin (in the trash)" in shown
        assert "Trash/files" not in shown


def test_the_network_is_offered_and_used_only_with_the_flag(home):
    with npm_registry.serving(home) as server:
        tree = npm_registry.project(home, "app", "npm", "extra")
        shutil.rmtree(home / ".npm")
        server.requests.clear()
        shown = cleanfw(home, "clean", "--yes", "~/app").stdout
        assert "cleanfw clean --allow-network ~/app" in shown
        assert "may prove" in shown
        assert (tree.exists(), server.requests) == (True, [])
        cleanfw(home, "plan", "--allow-network", "~/app", "-o", "plan.toml")
        assert "cleanfw restore" in cleanfw(home, "apply", "--yes", "--allow-network", "plan.toml").stdout
    assert not tree.exists()


def test_nothing_goes_without_consent(home, cache):
    before = home.snapshot()
    assert "--yes" in cleanfw(home, "clean", "~", status=2).stderr
    assert "Would delete 1 item" in cleanfw(home, "clean", "--dry-run", "~").stdout
    assert on_terminal(home, "clean", home.path, typed="\n")[0] == 0
    assert on_terminal(home, "clean", home.path, typed="\x04")[0] == 130
    assert home.snapshot() == before
    status, shown = on_terminal(home, "clean", home.path, typed="y\n")
    assert (status, "Deleted 1 item" in shown, cache.exists()) == (0, True, False)


def test_plan_then_apply(home, cache):
    planned = cleanfw_json(home, "plan", "~", "-o", "plan.toml")
    assert [item["path"] for item in planned["items"]] == [str(cache)]
    cleanfw(home, "apply", "plan.toml", status=2)
    run = cleanfw_json(home, "apply", "--yes", "plan.toml")
    assert (run["freed_bytes"], cache.exists()) == (planned["reclaimable_bytes"], False)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("scan", "missing"), "No such file"),
        (("scna",), "Did you mean 'scan'"),
        (("scan", "--older-than", "soon", "~"), "not a duration"),
        (("scan", "--only", "nope", "~"), "adapters list"),
        (("plan", "~"), "-o FILE"),
        (("explain", ""), "empty path"),
        (("scan", "--exclude", "", "~"), "name a folder"),
        (("plan", "--free", "120%", "~"), "from 0 to 100"),
    ],
)
def test_bad_input_names_the_cause(home, arguments, said):
    assert said in cleanfw(home, *arguments, status=2).stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('kepe = ["~/p"]', "did you mean 'keep'"),
        ("keep = [1]", "'keep'"),
        ('keep = ["$PROJECTS/p"]', "names a variable"),
        ('trash-retention = "soon"', "'trash-retention'"),
        ("keep = [", "not valid TOML"),
        ("schema = 2", "upgrade"),
    ],
)
def test_a_bad_setting_is_named_and_nothing_is_removed(home, cache, text, said):
    home.write(".config/cleanfw/config.toml", text)
    assert said in cleanfw(home, "clean", "--yes", "~", status=2).stderr
    assert cache.exists()


def test_config_commands_leave_the_users_file_alone(home, cache):
    defaults = cleanfw_json(home, "config", "show")
    cleanfw(home, "config", "init")
    assert cleanfw_json(home, "config", "show") == defaults
    settings = home.write(".config/cleanfw/config.toml", '# mine\nkeep = ["~/x"]\n')
    cleanfw(home, "config", "init", status=2)
    cleanfw(home, "config", "keep", "pkg", "*.iso", cwd="p")
    assert cleanfw_json(home, "config", "show")["keep"] == ["~/x", "~/p/pkg", "*.iso"]
    assert cleanfw_json(home, "explain", cache)["verdict"] == "manual-only"
    cleanfw(home, "config", "keep", "--remove", "~/p/pkg")
    assert cleanfw_json(home, "explain", cache)["verdict"] == "recommended"
    assert settings.read_text() == '# mine\nkeep = ["~/x"]\n'
