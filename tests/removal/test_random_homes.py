"""Seeded random homes. Nothing outside the applied items ever changes, and what is undisturbed goes.

CLEANFW_HOMES=2000 is the long mode. A failure's seed stands in the test's name.
"""

import os
import random
import stat
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest

from cleanfw import Config
from support.faults import in_child, killed_at
from support.projects import TRASH, bytecode, trashed

HOMES = int(os.environ.get("CLEANFW_HOMES", "30"))
NAMES = ["app", "build", "cache", "target", "tmp", "a b", "new\nline", os.fsdecode(b"caf\xe9"), "-rf", "[x"]


class Proven(NamedTuple):
    parts: list[Path]
    file: Path
    """One that lies in it."""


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
    def __init__(self, shop, seed):
        self.shop, self.random, self.count = shop, random.Random(seed), 0
        self.rules, self.protected = [], set()
        (shop / ".local/state").mkdir(parents=True)
        self.mine = [shop.write(f"{self.folder()}/{self.name()}") for _ in range(self.random.randint(1, 5))]
        makers = (self.bytecode, self.trash, self.build, self.workspace)
        self.items = [self.random.choice(makers)() for _ in range(self.random.randint(2, 7))]

    def name(self):
        self.count += 1
        return f"{self.random.choice(NAMES)}{self.count}"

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

    def protect(self, item):
        """Give the item a reason to stay that holds at any time."""
        top, way = item.parts[0], self.random.choice(["link", "rule", "glob", "marker", "tracked"])
        if way == "link":
            link = self.random.choice(self.mine).with_name(self.name())
            link.symlink_to(self.random.choice([item.file, os.path.relpath(item.file, link.parent)]))
        elif way == "marker" and top.is_dir():
            (item.file.parent / ".cleanfw-keep").touch()
        elif way == "tracked" and not top.is_relative_to(self.shop / TRASH):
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


@pytest.mark.parametrize("seed", range(HOMES))
def test_nothing_outside_the_applied_items_changes(shop, seed):
    home = RandomHome(shop, seed)
    home.disturb([home.protect])
    plan, is_killed = shop.plan(), home.random.random() < 0.3
    home.disturb([home.protect] if is_killed else [home.protect, home.change])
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
