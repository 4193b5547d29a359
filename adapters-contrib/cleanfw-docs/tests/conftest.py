import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from cleanfw_docs import cli

NOW = 1_800_000_000  # 2027-01-15
DAY = 86_400


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "SUDO_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("EDITOR", "false")
    monkeypatch.delenv("VISUAL", raising=False)
    for name in ("CONFIG", "STATE", "CACHE", "DATA"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))
    monkeypatch.setattr(cli, "clock", lambda: NOW)
    monkeypatch.chdir(home)
    return home


class Repo:
    """A real Git repository, and the commands run on it."""

    def __init__(self, top, home, monkeypatch):
        self.top, self.home, self._monkeypatch = top, home, monkeypatch
        top.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, days_ago=0):
        when = f"@{NOW - days_ago * DAY} +0000"
        subprocess.run(
            ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *arguments],
            cwd=self.top,
            env=os.environ | {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when},
            check=True,
            capture_output=True,
        )

    def write(self, files, days_ago=0):
        """None removes a file."""
        for name, content in files.items():
            path = self.top / name
            if content is None:
                path.unlink()
                if not any(path.parent.iterdir()):
                    path.parent.rmdir()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            os.utime(path, (NOW - days_ago * DAY,) * 2)

    def commit(self, files, days_ago=0):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change", days_ago=days_ago)

    def rename(self, old, new):
        (self.top / new).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", old, new)
        self.commit({})

    def concerns(self, *options):
        """Why each edit asks first. An empty text means that it is automatic."""
        return ["; ".join(entry["confirm_because"]) for entry in self.report(*options)["entries"]]

    def read(self, name):
        return (self.top / name).read_bytes().decode()

    def snapshot(self):
        found = (path for path in self.top.rglob("*") if ".git" not in path.parts)
        return {path: (path.is_file() and path.read_bytes(), path.lstat().st_mode) for path in found}

    def run(self, command, *options, answers=None, root=""):
        """With `answers`, it runs as if in a terminal."""
        self._monkeypatch.setattr(cli, "_can_ask", lambda: answers is not None)
        arguments = [command, *([] if command == "undo" else [str(self.top / root)]), *options]
        return CliRunner().invoke(cli.docs, arguments, input=answers, catch_exceptions=False)

    def report(self, *options, root=""):
        return json.loads(self.run("check", "--json", *options, root=root).stdout)

    def signals(self, name):
        candidates = self.report()["candidates"]
        return [{"path": c["path"], **s} for c in candidates for s in c["signals"] if s["name"] == name]

    def broken(self):
        return [(s["path"], s["line"], s["detail"].split(": ")[0]) for s in self.signals("broken_reference")]

    def proposal(self, path, kind=None, lines=None, *, extra=(), **fields):
        """A well-formed proposal. Without a kind, it is a rewrite."""
        signals = next(c["signals"] for c in self.report()["candidates"] if c["path"] == path)
        anchor = lines and {"start_line": lines[0], "end_line": lines[1]}
        edit = {"kind": kind, **({"anchor": anchor} if anchor else {}), **fields}
        return {
            "path": path,
            "category": {"class": "stale", "subtype": "contradicted"},
            "signals": signals,
            "op": "Fix it.",
            "op_type": "deterministic" if kind else "generative",
            **({"exact_edit": edit} if kind else {"reducible_range": anchor}),
            **dict(extra),
        }

    def offering(self, *proposals):
        path = self.home / "proposals.json"
        path.write_text(json.dumps(proposals))
        return "--proposals", str(path)

    def configure(self, **settings):
        path = self.home / "config/cleanfw/docs.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))

    @staticmethod
    def python(code):
        """A command that finds its standard input, parsed, in `request`."""
        return [sys.executable, "-c", f"import json, sys; request = json.load(sys.stdin)\n{code}"]


@pytest.fixture
def repo(home, monkeypatch):
    return Repo(home / "project", home, monkeypatch)
