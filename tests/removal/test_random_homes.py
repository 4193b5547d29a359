"""Seeded random homes. Nothing outside the applied items ever changes, and what is undisturbed goes.

CLEANFW_HOMES=2000 is the long mode. A failure's seed stands in the test's name.
"""

import json
import os
import random
import shlex
import stat
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest

from cleanfw import Config
from cleanfw_adapters.general import launchers
from support.faults import in_child, killed_at, other_process
from support.projects import TRASH, bytecode, trashed

HOMES = int(os.environ.get("CLEANFW_HOMES", "30"))
NAMES = ["app", "build", "cache", "target", "tmp", "a b", "new\nline", os.fsdecode(b"caf\xe9"), "-rf", "[x"]

PLAIN = ["app", "a b", "café"]  # what every launcher's format can spell


class Proven(NamedTuple):
    parts: list[Path]
    file: Path
    """One that lies in it."""
    program: Path | None = None
    """A file of the project that it serves. Whatever runs that needs the item."""


def state(top):
    """Everything that a removal could change about each entry, but for the history."""
    entries = {}
    for folder, folders, files in os.walk(top):
        for path in (Path(folder, name) for name in folders + files):
            status = path.lstat()
            content = None
            if stat.S_ISREG(status.st_mode):
                content = (path.read_bytes(), status.st_mtime_ns)
            elif stat.S_ISLNK(status.st_mode):
                content = os.readlink(path)
            if not path.is_relative_to(top / ".local/state/cleanfw"):
                entries[path] = (status.st_ino, status.st_mode, content)
    return entries


def lies_in(path, tops):
    return any(path.is_relative_to(top) for top in tops)


class RandomHome:
    def __init__(self, shop, seed, processes):
        self.shop, self.random, self.count, self.processes = shop, random.Random(seed), 0, processes
        shop.adapters["launchers"] = launchers
        shop.environ["PATH"] += f":{shop / 'commands'}"
        (shop / "commands").mkdir()
        self.rules, self.protected = [], set()
        (shop / ".local/state").mkdir(parents=True)
        self.mine = [shop.write(f"{self.folder()}/{self.name()}") for _ in range(self.random.randint(1, 5))]
        makers = (self.bytecode, self.trash, self.build, self.workspace, self.project, self.project)
        self.items = [self.random.choice(makers)() for _ in range(self.random.randint(2, 7))]

    def name(self, among=NAMES):
        self.count += 1
        return f"{self.random.choice(among)}{self.count}"

    def folder(self):
        return "/".join(self.random.choices(NAMES, k=self.random.randint(1, 3)))

    def files(self):
        return [f"{self.folder()}/{self.name()}" for _ in range(self.random.randint(1, 4))]

    def bytecode(self):
        cache = bytecode(self.shop, f"src/{self.name()}/pkg")
        return Proven([cache], next(cache.iterdir()))

    def trash(self):
        name, files = self.name(), self.random.choice([None, self.files()])
        payload = trashed(self.shop, name, files=files)
        return Proven([payload, self.shop / TRASH / f"info/{name}.trashinfo"], payload / (files or [""])[0])

    def build(self, companions=()):
        files = self.files()
        out = self.shop.built(f"{self.name()}/out", files, companions=companions)
        for _ in range(self.random.randint(0, 2)):  # ways out of it, which must not be taken
            mine = self.random.choice(self.mine)
            make = self.random.choice([os.symlink, os.link, lambda file, at: os.symlink(file.parent, at)])
            make(mine, (out / files[-1]).with_name(self.name()))
        return Proven([out, *companions], out / files[0])

    def workspace(self):
        return self.build([self.shop.write(f"work/{self.name()}/deps/{self.name()}").parent])

    def project(self):
        folder = self.shop / f"work/{self.name(PLAIN)}"
        program = self.shop.write(folder / "main.js")
        self.shop.write(folder / ".gitignore", "/deps\n")
        self.shop.commit(folder)
        tree = self.shop.built(f"{folder.name}/deps", ["tool/run.js"], project=folder)
        # Naming a project's folder needs nothing of it.
        self.add_line(".bashrc", f"alias go{self.count}={shlex.quote(f'cd {shlex.quote(str(folder))}')}")
        return Proven([tree], tree / "tool/run.js", program)

    def add_line(self, name, line):
        with open(self.shop / name, "a") as file:
            print(line, file=file)

    def launch(self, item):
        """Have something start a file of the item, or of its project."""
        if not item.program:
            self.protect(item)
            return
        target, name = self.random.choice([item.file, item.program]), self.name(["tool"])
        inside = target.relative_to(self.shop.path)
        word = self.random.choice([f"'{target}'", f"~/'{inside}'", f'"$HOME/{inside}"'])
        way = self.random.choice(["script", "start-up", "unit", "desktop", "mcp", "link"])
        if way == "script":
            self.shop.write(f"commands/{name}", f"#!/bin/sh\nexec node {word}\n").chmod(0o755)
        elif way == "start-up":
            self.add_line(".bashrc", f"{name}() {{ node {word}; }}")
        elif way == "unit":
            unit = f'[Service]\nExecStart=/usr/bin/node "%h/{inside}"\n'
            self.shop.write(f".config/systemd/user/{name}.service", unit)
        elif way == "desktop":
            entry = f'[Desktop Entry]\nType=Application\nExec=node "{target}"\n'
            self.shop.write(f".local/share/applications/{name}.desktop", entry)
        elif way == "mcp":
            servers = {"mcpServers": {name: {"command": "node", "args": [str(target)]}}}
            self.shop.write(f"src/{name}/.mcp.json", json.dumps(servers))
        else:
            (self.shop / "commands" / name).symlink_to(target)
        self.protected.update(item.parts)

    def use(self, item):
        """Have a process use the item, in a way that only a look at that process shows."""
        ways = [("file = open(sys.argv[1] + sys.argv[2])", [str(item.file)[:2], str(item.file)[2:]], {})]
        if item.parts[0].is_dir():
            ways += [("", [item.file], {}), ("", [], {"cwd": item.file.parent})]
            ways += [("", [], {"env": {name: str(item.file.parent)}}) for name in ("PATH", "VIRTUAL_ENV")]
        if item.program:
            ways += [("", [item.program], {}), ("", [], {"cwd": item.program.parent})]
        script, arguments, options = self.random.choice(ways)
        self.processes.enter_context(other_process(script, *arguments, **options))
        self.protected.update(item.parts)

    def protect(self, item):
        """Give the item a reason to stay that holds at any time."""
        top, way = item.parts[0], self.random.choice(["link", "rule", "glob", "marker", "tracked"])
        if way == "link":
            link = self.random.choice(self.mine).with_name(self.name())
            link.symlink_to(self.random.choice([item.file, os.path.relpath(item.file, link.parent)]))
        elif way == "marker" and top.is_dir():
            (item.file.parent / ".cleanfw-keep").touch()
        elif way == "tracked" and not top.is_relative_to(self.shop / TRASH) and not item.program:
            self.shop.commit(top.parent)
        else:
            self.rules.append(f"{item.file.parent}/*" if way == "glob" and top.is_dir() else str(item.file))
            self.shop.config = Config(keep=self.rules)
        self.protected.update(item.parts)

    def change(self, item):
        """Make the item differ from its plan."""
        top, way = item.parts[0], self.random.choice(["add", "edit", "move in", "swap", "companion"])
        if way == "add" and top.is_dir():
            self.shop.write(item.file.with_name(self.name()))
        elif way == "move in" and top.is_dir():
            old = self.shop.write(self.name())
            os.utime(old, (1e9, 1e9))
            old.rename(item.file.with_name(old.name))
        elif way == "swap" and top.is_dir():
            victim = self.random.choice([top, item.file.parent])
            victim.symlink_to(victim.rename(self.shop / self.name()))
        elif way == "companion" and item.parts[-1].is_dir():
            self.shop.write(item.parts[-1] / self.name())
        else:
            item.file.write_text("edited by hand")
        self.protected.update(item.parts)

    def disturb(self, ways):
        for item in self.items:
            if item.parts[0] not in self.protected and self.random.random() < 0.25:
                self.random.choice(ways)(item)


@pytest.fixture
def processes():
    with ExitStack() as running:
        yield running


@pytest.mark.parametrize("seed", range(HOMES))
def test_nothing_outside_the_applied_items_changes(shop, processes, seed):
    home = RandomHome(shop, seed, processes)
    lasting = [home.protect, home.launch, home.use]
    home.disturb(lasting)
    plan, is_killed = shop.plan(), home.random.random() < 0.3
    home.disturb(lasting if is_killed else [*lasting, home.change])
    before = state(shop.path)

    if is_killed:
        in_child(partial(shop.apply, plan), killed_at(home.random.randrange(25)))
        assert shop.clean().ok
        applied = [item for item in home.items if not os.path.lexists(item.parts[0])]
    else:
        outcomes = shop.apply(plan).outcomes
        assert {outcome.status for outcome in outcomes} <= {"deleted", "skipped"}
        deleted = {outcome.path for outcome in outcomes if outcome.ok}
        applied = [item for item in home.items if item.parts[0] in deleted]

    gone = {part for item in applied for part in item.parts}
    left = {path: entry for path, entry in before.items() if not lies_in(path, gone)}
    assert state(shop.path) == left
    assert gone == {part for item in home.items for part in item.parts} - home.protected

    picked = home.random.choice(home.mine)
    shop.config = Config()  # a glob that matches a link keeps its target too
    assert shop.remove(picked).ok and not picked.exists() and shop.cleaner().undo().ok
    assert left.items() <= state(shop.path).items()
