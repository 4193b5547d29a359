"""What starts a project's files keeps what they need, and what only mentions them keeps nothing."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleanfw import Gap
from cleanfw._config import Config
from cleanfw._plugins.context import Context
from cleanfw._plugins.host import Host, Seen
from cleanfw._system.programs import Programs
from cleanfw._system.user import User
from cleanfw_adapters.general import launchers
from cleanfw_adapters.general.launchers import formats, search
from cleanfw_adapters.general.launchers.shell import Shell
from support.projects import crate
from support.tools import needs

APP = "p/target/release/app"
UNIT = ".config/systemd/user/a.service"


@pytest.fixture
def home(home):
    home.environ["PATH"] = f"{home / 'tools'}:/usr/bin:/bin"
    program(home, "tools/crontab", "#!/bin/sh\nexit 1\n")
    program(home, APP, "")
    for name in ("package.json", "server.js", "notes.md", "app.py"):
        home.write(f"p/{name}", "")
    return home


def program(home, name, text):
    home.write(name, text.replace("@", str(home.path))).chmod(0o755)


def facts(home):
    user = User.of(home.environ)
    found = {name: list(map(str, home.path.rglob(name))) for name in launchers.cleanfw_adapter().finds}
    host = Host(Context(Config(), user, home.clock, Programs(user)), seen=Seen(found))
    return list(launchers.cleanfw_screen(host))


def started(home, below="p/"):
    """What is needed in the project, and why."""
    named = {os.path.relpath(fact.path, home.path): fact.detail for fact in facts(home)}
    return {path: detail for path, detail in named.items() if path.startswith(below)}


def servers(**server):
    return json.dumps({"mcpServers": {"a": server}}, indent=1)


@pytest.mark.parametrize(
    ("name", "text", "path", "line"),
    [
        (UNIT, f"[Service]\nType=oneshot\nExecStart=-%h/{APP} --now", APP, 3),
        (UNIT, "[Service]\nExecStart=/usr/bin/node \\\n server.js\nWorkingDirectory=@/p", "p/server.js", 2),
        (UNIT, "\ufeff[Service]\r\nWorkingDirectory=%h/p\r\nExecStart=npm start\r\n", "p/package.json", 3),
        (UNIT, "[Service]\nExecStart=/bin/sh -c 'cd p && exec target/release/app'", APP, 2),
        (UNIT, "[Service]\nEnvironment=BIN=%h/p/target\nExecStart=env ${BIN}/release/app", APP, 3),
        (UNIT, "[Service]\nExecStart=%h/p/target/%i/app", APP, 2),
        (".config/autostart/a.desktop", f'[Desktop Entry]\nExec="@/{APP}" %U', APP, 2),
        (
            ".local/share/applications/a.desktop",
            "[Desktop Entry]\nPath=@/p\nExec=python app.py",
            "p/app.py",
            3,
        ),
        (".local/bin/a", f"#!@/{APP}\nimport alpha", APP, 1),
        ("tools/a", '#!/usr/bin/env node\nrequire("@/p/server.js")', "p/server.js", 2),
        (
            "bin/a",
            '#!/bin/sh\nhere=$(dirname "$(realpath "$0")")\nnode "$here/../p/server.js"',
            "p/server.js",
            3,
        ),
        ("bin/a", '#!/bin/bash\ncd "${P:-$HOME/p}" || { echo no; exit 1; }\npython -m app', "p/app.py", 3),
        (".cargo/bin/a", '#!/bin/sh\nexec node "$basedir/../../p/server.js"', "p/server.js", 2),
        (".cargo/bin/a", "#!/bin/sh\nP=@/p\nexec node $P/server.js", "p/server.js", 3),
        (".bashrc", f"# don't\nalias a='~/{APP} -v'", APP, 2),
        (".bashrc", f'eval "$(${{HOME}}/{APP} init)"', APP, 1),
        (".bashrc", "a() {\n  cd ~/p\n  npm run dev\n}", "p/package.json", 3),
        (".bashrc", "alias a='npm --prefix ~/p start'", "p/package.json", 1),
        (".zshrc", f"export EDITOR=~/{APP}", APP, 1),
        (".config/fish/functions/a.fish", "function a\n  cd ~/p; and node server.js\nend", "p/server.js", 2),
        (".config/fish/config.fish", f"abbr -a a '~/{APP} -v'", APP, 1),
        (".local/share/jupyter/kernels/a/kernel.json", f'{{\n"argv": ["@/{APP}", "-f"]}}', APP, 2),
        (".cursor/mcp.json", servers(command="node", args=["@/p/server.js"]), "p/server.js", 6),
        ("p/.mcp.json", servers(command="node", args=["server.js"]), "p/server.js", 6),
        (".claude.json", '{"projects": {"@/p": ' + servers(command="target/release/app") + "}}", APP, 4),
        (".codex/config.toml", f'[mcp_servers.a]\ncommand = "@/{APP}"', APP, 2),
        (
            "p/.vscode/mcp.json",
            '{// mine\n"servers": {"a": {"command": "${workspaceFolder}/target/release/app",}}}',
            APP,
            2,
        ),
    ],
)
def test_a_launcher_is_named_with_its_line(home, name, text, path, line):
    assert started(home) == {}
    program(home, name, text)
    assert started(home) == {path: f"started by ~/{name}:{line}"}


@pytest.mark.parametrize(
    "text",
    [
        "alias work='cd ~/p'\nalias s='npm start'",
        "work() { cd ~/p; }\nserve() { node server.js; }",
        "function work\n  cd ~/p\nend\nnpm start",
        "alias work='cd ~/p && git pull && code . && vim server.js'",
        f"# ~/{APP}\ntrue # ~/{APP}",
        "alias tidy='rm -rf ~/p/target; du -sh ~/p/target'",
        "export CARGO_TARGET_DIR=~/p/target PIP_CACHE_DIR=$HOME/p/target",
        "backup --exclude ~/p/target --cache-dir=$HOME/p/target ~/p",
        "date >>~/p/server.js; glow ~/p/notes.md",
        f'echo "now run ~/{APP} again"',
        "python -m cleanfw clean --yes ~/p/target",
        "cd ~/p && npx elsewhere && npm outdated",
        "~/p/target/debug/gone",
    ],
)
def test_a_mention_keeps_nothing(home, text):
    home.write(".bashrc", f"{text}\n~/p/app.py\n")
    assert set(started(home)) == {"p/app.py"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".profile", 'export PATH="$HOME/p/target/release:$PATH"'),
        (".profile", "export LD_LIBRARY_PATH=/opt/lib:~/p/target/release"),
        (".config/fish/config.fish", "set -gx PATH ~/p/target/release $PATH"),
        (".config/fish/config.fish", "fish_add_path -m ~/p/target/release"),
        (".config/fish/fish_variables", r"SETUVAR fish_user_paths:/opt\x1e@/p/target/release"),
    ],
)
def test_a_search_path_needs_its_folder(home, name, text):
    program(home, name, text)
    assert started(home)["p/target/release"] == f"used by ~/{name}:1"


def test_scripts_are_followed_through_links_sources_and_loops(home):
    home.write("dotfiles/bashrc", 'P=~/p\nfor f in ~/dotfiles/*.sh; do . "$f"; done')
    home.write("dotfiles/more.sh", "source ~/.bashrc\nalias a='~/jobs/job $P/app.py'")
    program(home, "jobs/job", f"#!/bin/sh\n~/jobs/job\n~/{APP}")
    (home / ".bashrc").symlink_to("dotfiles/bashrc")
    assert started(home) == {"p/app.py": "started by ~/dotfiles/more.sh:2", APP: "started by ~/jobs/job:3"}


def test_an_interpreter_that_links_out_of_its_environment_is_needed_where_it_lies(home):
    (home / "p/python").symlink_to("/bin/sh")
    (home / "current").symlink_to("p")
    program(home, "bin/a", "#!@/current/python")
    assert started(home) == {"p/python": "started by ~/bin/a:1"}


def test_a_drop_in_runs_in_its_units_folder(home):
    home.write(UNIT, "[Service]\nWorkingDirectory=%h/p")
    home.write(f"{UNIT}.d/override.conf", "[Service]\nExecStart=\nExecStart=node server.js")
    assert started(home) == {"p/server.js": f"started by ~/{UNIT}.d/override.conf:3"}


def test_each_line_of_the_crontab_starts_in_the_home(home):
    lines = "MAILTO=me\n* * * * * cd p && node server.js\n@daily node app.py\n0 3 * * 1 " + APP
    home.write("table", lines + "\n#* * * * * p/app.py")
    program(home, "tools/crontab", '#!/bin/sh\ncat "$HOME/table"')
    assert started(home) == {"p/server.js": "started by crontab:2", APP: "started by crontab:4"}


@pytest.mark.parametrize("folder", [".git/hooks", "hooks"])
def test_a_git_hook_exempts_its_own_project(home, folder):
    home.commit("q")
    home.run("git", "config", "core.hooksPath", folder, cwd="q")
    program(home, f"q/{folder}/pre-commit", f"#!/bin/sh\n../{APP}")
    program(home, f"q/{folder}/pre-push.sample", "#!/bin/sh\n~/p/app.py")
    stated = [(fact.path, fact.exempts) for fact in facts(home) if fact.path.startswith(str(home / "p"))]
    assert stated == [(str(home / APP), str(home / "q"))]


def test_settings_that_a_package_ships_start_nothing(home):
    program(home, "q/node_modules/a/.mcp.json", servers(command=f"@/{APP}"))
    assert started(home) == {}
    (home / "q/node_modules/a/.mcp.json").rename(home / "q/.mcp.json")
    assert set(started(home)) == {APP}


def test_a_program_needs_the_libraries_on_its_run_path(home):
    needs("cc")
    home.write("foo.c", "int foo() { return 0; }")
    home.write("main.c", "int foo(); int main() { return foo(); }")
    home.run("cc", "-shared", "-fPIC", "-o", "p/target/libfoo.so", "foo.c")
    home.run("cc", "-o", "tools/app", "main.c", "-Lp/target", "-lfoo", "-Wl,-rpath,$ORIGIN/../p/target")
    assert started(home) == dict.fromkeys(["p/target", "p/target/libfoo.so"], "loaded by ~/tools/app")
    whole = (home / "tools/app").read_bytes()
    for size in (5, 60, 200):
        (home / "tools/app").write_bytes(whole[:size])
        assert started(home) == {}


def test_passing_the_bound_is_a_gap(home, monkeypatch):
    assert not [fact for fact in facts(home) if isinstance(fact, Gap)]
    monkeypatch.setattr(search, "MAX_FILES", 2)
    assert [fact.path for fact in facts(home) if isinstance(fact, Gap)] == ["/"]


WORDS = ["cd", "for", "in", "set", "alias", "Exec=", "@daily", "function", "end", *"=${}()'\"`\\~/*%#;a"]


@given(st.lists(st.sampled_from([*WORDS, " ", " ", "\n", "\0"]), max_size=30).map("".join))
def test_any_text_gives_calls_on_its_own_lines(text):
    for read in (lambda text, shell: shell.script(text), formats.unit, formats.crontab, formats.literals):
        assert all(1 <= call.line <= text.count("\n") + 1 for call in read(text, Shell({"HOME": "/h"}, None)))


def test_a_started_program_stays_and_a_mentioned_project_is_cleaned(home):
    needs("cargo")
    home.environ["PATH"] += f":{os.environ['PATH']}"
    for name in ("used", "idle"):
        crate(home, name)
        home.assert_verdict(f"{name}/target/debug", "recommended")
    home.write(UNIT, "[Service]\nWorkingDirectory=%h/idle\nExecStart=%h/used/target/debug/my-app\n")
    home.assert_verdict("used/target/debug", "manual-only", because=f"started by ~/{UNIT}:3")
    for name in ("used", "idle"):
        home.clean(name)
    assert [(home / name / "target/debug").exists() for name in ("used", "idle")] == [True, False]


def test_only_another_projects_hook_keeps_a_projects_build_output(home):
    home.environ["PATH"] += f":{os.environ['PATH']}"
    debug = crate(home, "tool") / "debug"
    home.commit("other")
    program(home, "tool/.git/hooks/pre-commit", "#!/bin/sh\nexec target/debug/my-app")
    home.assert_verdict(debug, "recommended")
    program(home, "other/.git/hooks/pre-commit", "#!/bin/sh\nexec ~/tool/target/debug/my-app")
    home.assert_verdict(debug, "manual-only", because="started by ~/other/.git/hooks/pre-commit:2")


@pytest.mark.parametrize(
    ("name", "text", "path"),
    [
        ("tools/a", f"~/{APP} --now", APP),
        ("tools/a", '#!/usr/bin/env node\nrequire("@/p/server")', "p/server.js"),
        ("tools/a", '#!/usr/bin/env node\nrequire("@/p")', "p/package.json"),
        ("tools/a", f'#!/usr/bin/env python3\nos.system("@/{APP} --now")', APP),
        ("tools/a", f"#!/bin/sh\njava -cp /x:@/{APP} Main", APP),
        (UNIT, "[Service]\nExecStart=/usr/bin/node %h/p/server", "p/server.js"),
        (UNIT, "[Service]\nExecStart=/usr/bin/python3 %h/p/pkg", "p/pkg/__main__.py"),
        (UNIT, "[Service]\nExecStart=docker run -v %h/p/target:/x image", "p/target"),
        (UNIT, "[Service]\nEnvironmentFile=-%h/settings\nExecStart=env app", APP),
        (".config/systemd/user/default.target.wants/a.service", f"[Service]\nExecStart=%h/{APP}", APP),
        (".bashrc", "alias a='poetry -P ~/p run a'", "p/pyproject.toml"),
        ("q/.vscode/settings.json", json.dumps({"mcp": {"servers": {"a": {"command": f"@/{APP}"}}}}), APP),
        ("q/.git/modules/inner/hooks/pre-commit", f"#!/bin/sh\n@/{APP}", APP),
        ("bare.git/hooks/post-receive", f"#!/bin/sh\n@/{APP}", APP),
    ],
)
def test_less_direct_ways_to_start_something(home, name, text, path):
    for other in ("p/pkg/__main__.py", "p/pyproject.toml", "bare.git/HEAD", "q/.git/modules/inner/HEAD"):
        home.write(other, "")
    home.write("settings", f"PATH={home.path}/p/target/release\n")
    assert not started(home)
    program(home, name, text)
    assert path in started(home)
