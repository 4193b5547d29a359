"""`schedule`, with a stand-in for systemctl: no test reaches a real systemd or crontab."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cleanfw import Adapter, AdapterInfo
from cleanfw._cli.job_variables import carried
from cleanfw._views import schedule as texts
from support.cli import cleanfw
from support.projects import age, bytecode
from support.tools import needs

AWKWARD = 'it\'s 100%h of "$HOME" ${x} \\% \\\\ ; é'
UNITS = ".config/systemd/user"


def program(home, name, script):
    home.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


@pytest.fixture
def calls(home):
    """What systemctl was asked. It fails whatever $FAIL names."""
    program(
        home, "systemctl", 'echo "$*" >> "$HOME/calls"; [ "$3" != "$FAIL" ] || { echo no bus >&2; exit 1; }'
    )
    for name in ("nice", "mkdir", "chmod", "git"):
        (home / "bin" / name).symlink_to(shutil.which(name))
    home.environ["PATH"] = str(home / "bin")
    log = home.write("calls", "")
    return lambda: [line.removeprefix("--user --no-ask-password ") for line in log.read_text().splitlines()]


def verify(home, *units):
    """systemd's own reading of the units."""
    needs("systemd-analyze")
    (home / "run").mkdir(exist_ok=True)
    environ = {**home.environ, "XDG_RUNTIME_DIR": str(home / "run")}
    argv = [shutil.which("systemd-analyze"), "--user", "--man=no", "verify", *units]
    done = subprocess.run(argv, env=environ, capture_output=True, text=True)
    assert (done.returncode, [line for line in done.stderr.splitlines() if "cleanfw" in line]) == (0, [])
    dump = subprocess.run(argv, env={**environ, "SYSTEMD_LOG_LEVEL": "debug"}, capture_output=True)
    return os.fsdecode(dump.stdout)


def command_in(dump):
    """The command that systemd would run: its dump is quoted for a shell, and still holds `$$` for `$`."""
    line = re.search(r"Command Line: (.*)", dump)[1]
    words = subprocess.run(["sh", "-c", f"printf '%s\\0' {line}"], capture_output=True, check=True).stdout
    return [word.replace("$$", "$") for word in os.fsdecode(words).split("\0")[:-1]]


def as_cron_runs(line):
    command = re.split(r"(?<!\\)%", line.split(" ", 5)[5])[0]
    return command.replace("\\\\", "\\").replace("\\%", "%")


@pytest.fixture
def caches(home):
    """Bytecode that a job must take, then some that is too new, and some that is kept."""
    caches = [bytecode(home, f"{AWKWARD}/{name}") for name in ("old", "new", "kept")]
    age(home / AWKWARD, 40)
    age(caches[1].parent, 20)
    home.environ["XDG_CONFIG_HOME"] = str(home / f"{AWKWARD} config")
    home.write(f"{AWKWARD} config/cleanfw/config.toml", 'keep = ["kept"]\n')
    return caches


def test_the_installed_timer_passes_systemd_and_takes_only_old_things(home, calls, caches):
    cleanfw(home, "schedule", AWKWARD, env={"API_TOKEN": "hunter2", "CARGO_HOME": str(home / "c")})
    assert calls()[-3:] == ["daemon-reload", "enable cleanfw.timer", "restart cleanfw.timer"]
    dump = verify(home, *(home / f"{AWKWARD} config/systemd/user").iterdir())
    assert "Nice: 19" in dump
    assert "IOSchedulingClass: idle" in dump
    assert "hunter2" not in dump
    environ = dict(re.findall(r"\tEnvironment: (\w+)=(.*)", dump))
    assert environ["CARGO_HOME"] == str(home / "c")
    argv = command_in(dump)
    assert (argv[-1], environ["HOME"]) == (str(home / AWKWARD), str(home.path))
    subprocess.run(argv, env=environ, cwd=home.path, check=True)
    assert [cache.exists() for cache in caches] == [False, True, True]


def test_an_awkward_interpreter_path_survives(home):
    python = home / AWKWARD / "python"
    python.parent.mkdir()
    python.symlink_to(sys.executable)
    job = texts.Job((str(python), "-c", "import sys; print(sys.argv[1])", AWKWARD), {}, "weekly")
    dump = verify(home, *(home.write(f"{UNITS}/{name}", text) for name, text in texts.units(job).items()))
    assert home.run(*command_in(dump)) == f"{AWKWARD}\n"


def test_a_line_break_in_a_path_adds_no_setting(home, calls):
    name = os.fsdecode(b"x\nExecStartPost=y \xff")
    (home / name).mkdir()
    cleanfw(home, "schedule", name)
    assert "x\\x0aExecStartPost=y \\xff" in (home / UNITS / texts.SERVICE).read_text()
    assert verify(home, home / UNITS / texts.SERVICE).count("Command Line:") == 1
    assert "one line" in cleanfw(home, "schedule", "--cron", name, status=2).stderr


def test_print_shows_the_options_and_changes_nothing(home, calls):
    before = home.snapshot()
    options = ["--run", "Weekly", "--older-than", "2 weeks", "--free", "1.5 GB", "--skip", "cargo"]
    shown = cleanfw(home, "schedule", "--print", *options).stdout
    assert "clean --yes --older-than 14d --free 1536M --skip=cargo\n" in shown
    assert "OnCalendar=weekly" in shown
    assert home.snapshot() == before


def test_replace_and_remove(home, calls):
    cleanfw(home, "schedule", home.path)
    cleanfw(home, "schedule", "--older-than", "0", home.path)
    assert "--older-than 0d" in (home / UNITS / texts.SERVICE).read_text()
    cleanfw(home, "schedule", "--remove")
    assert calls()[-2:] == ["disable --now cleanfw.timer", "daemon-reload"]
    assert os.listdir(home / UNITS) == []
    assert "No timer is installed" in cleanfw(home, "schedule", "--remove").stdout


@pytest.mark.parametrize("kind", ["foreign", "edited", "masked"])
def test_a_unit_that_is_not_ours_is_left_alone(home, calls, kind):
    cleanfw(home, "schedule", home.path)
    unit = home / UNITS / texts.TIMER
    unit.write_text("[Timer]\n" if kind == "foreign" else unit.read_text().replace("daily", "monthly"))
    if kind == "masked":
        unit.unlink()
        unit.symlink_to(os.devnull)
    before, asked = home.snapshot(), len(calls())
    for arguments in (["--remove"], ["--run", "hourly", home.path]):
        assert "nothing was changed" in cleanfw(home, "schedule", *arguments, status=1).stderr
    assert home.snapshot() | {"calls": ""} == before | {"calls": ""}
    assert calls()[asked:] == ["show-environment"]


def test_a_failed_install_puts_back_what_was_there(home, calls):
    assert "no bus" in cleanfw(home, "schedule", home.path, env={"FAIL": "enable"}, status=1).stderr
    assert os.listdir(home / UNITS) == []
    cleanfw(home, "schedule", home.path)
    cleanfw(home, "schedule", "--run", "hourly", home.path, env={"FAIL": "restart"}, status=1)
    assert "OnCalendar=daily" in (home / UNITS / texts.TIMER).read_text()


@pytest.mark.parametrize("arguments", [["absent"], [""], ["--only", "nope"], ["--remove", "--print"]])
def test_a_job_that_could_never_work_is_refused(home, calls, arguments):
    cleanfw(home, "schedule", *arguments, status=2)
    assert (calls(), (home / UNITS).exists()) == ([], False)


def test_without_a_session_it_prints_a_cron_line_that_works(home, calls, caches):
    done = cleanfw(home, "schedule", AWKWARD, env={"FAIL": "show-environment"})
    assert "nothing was installed" in done.stderr
    assert calls() == ["show-environment"]
    subprocess.run(["/bin/sh", "-c", as_cron_runs(done.stdout)], env={"HOME": str(home.path)}, check=True)
    assert [cache.exists() for cache in caches] == [False, True, True]


def test_on_termux_it_prints_a_line_that_works(home, calls, caches):
    (home / "bin/systemctl").unlink()
    (home / "bin/sh").symlink_to("/bin/sh")
    program(home, "termux-job-scheduler", 'for script; do :; done; "$script"')
    line = cleanfw(home, "schedule", AWKWARD, env={"TERMUX_VERSION": "1", "PREFIX": str(home.path)}).stdout
    assert "--period-ms 86400000" in line
    home.run("/bin/sh", "-c", line)
    assert [cache.exists() for cache in caches] == [False, True, True]


@settings(max_examples=40)
@given(st.text(alphabet="a %$'\"\\`;#*é", min_size=1, max_size=8))
def test_any_word_survives_cron(word):
    line = texts.cron_line(texts.Job(("printf", "%s", word), {}, "daily"))
    assert subprocess.run(["sh", "-c", as_cron_runs(line)], capture_output=True, text=True).stdout == word


def declaring(*variables):
    adapter = Adapter(api_version=1, summary="", variables=variables)
    return [
        AdapterInfo(name="tool", distribution="cleanfw-tool", version="1", state="active", adapter=adapter)
    ]


def test_a_job_gets_what_adapters_declare_and_no_secret():
    safe = {"HOME": "/h", "tool_private": "corp.example", "TOOL_DIR": "~/x", "TOOL_AUTH_FILE": "/h/auth"}
    secret = {"TOOL__AUTHTOKEN": "/hunter2", "TOOL_PROXY": "https://me:hunter@2@a.example/x?k=hunter2,direct"}
    stored, withheld = carried(safe | secret | {"OTHER_HOME": "/o"}, declaring("TOOL_*"))
    assert stored == safe | {"TOOL_PROXY": "https://a.example/x,direct"}
    assert set(withheld) == set(secret)


def test_for_an_adapter_that_declares_nothing_a_job_gets_the_places():
    assert carried({"TOOL_HOME": "/t", "TOOL_MODE": "x"}, declaring()) == ({"TOOL_HOME": "/t"}, [])


def test_the_cron_line_holds_a_setting_that_is_no_place(home):
    done = cleanfw(home, "schedule", "--cron", env={"GOPRIVATE": "corp.example"})
    assert " GOPRIVATE=corp.example " in done.stdout


def test_a_share_of_the_disk_reaches_the_job_as_it_was_meant(home, calls):
    assert '--free "20%%"\n' in cleanfw(home, "schedule", "--print", "--free", "20 %").stdout
    cleanfw(home, "schedule", "--print", "--free", "120%", status=2)
