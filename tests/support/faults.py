"""Faults on demand: kills, swaps between check and use, lost privileges and private mounts."""

import ctypes
import os
import pickle
import shutil
import signal
import subprocess
import sys
import traceback
from contextlib import contextmanager
from importlib import import_module

from cleanfw import Adapter, Category, Claim, Disposable, Proof
from cleanfw._removal import rename
from cleanfw.testing import Home
from support.tools import missing, needs, needs_root

USER = 4242
_TEST_PID = os.getpid()
_CHANGES = ("os.remove", "os.rmdir", "os.rename", "os.symlink", "os.chmod", "os.mkdir", "renameat2")
_NEW_MOUNT_NAMESPACE, _SET_DUMPABLE, _CAPABILITIES_V3 = 0x20000, 4, 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


class Producer:
    """An adapter that proves whatever it is told to, in `~/work`."""

    def __init__(self):
        self.facts = []

    def proves(self, path, *, companions=(), locks=(), project=None, **evidence):
        claim = Claim(
            path,
            "built",
            category=Category.DEPENDENCIES if project else Category.BUILD,
            project=project,
            identity="built",
            restore="make",
            companions=companions,
            locks=locks,
        )
        self.facts += [claim, Disposable(path, "a build's output", proof=Proof.PRODUCER_METADATA, **evidence)]
        return path

    def cleanfw_adapter(self):
        return Adapter(api_version=1, summary="For tests", proofs=(Proof.PRODUCER_METADATA,))

    def cleanfw_roots(self, host):
        yield host.home / "work"

    def cleanfw_inspect(self, root, host):
        return [fact for fact in self.facts if host.stat(fact.path)]


class Workshop(Home):
    """A home with a `Producer`, and only those real adapters that need no package manager."""

    def __init__(self, path):
        needs("git")
        self.producer = Producer()
        names = ("python.bytecode", "desktop.downloads", "general.git", "general.logs_locks", "desktop.trash")
        real = {
            name.partition(".")[2].replace("_", "-"): import_module(f"cleanfw_adapters.{name}")
            for name in names
        }
        super().__init__(path, adapters={"producer": self.producer, **real}, installed=False)
        # Each survey reads every link on PATH, which would cost more than all the rest of a small scan.
        programs = self.path.with_name(f"{self.path.name}-bin")
        programs.mkdir()
        (programs / "git").symlink_to(os.path.realpath(shutil.which("git")))
        self.environ["PATH"] = str(programs)

    def run(self, *argv, cwd=".", env=None):
        return super().run(*argv, cwd=cwd, env={"PATH": os.environ["PATH"], **(env or {})})

    def built(self, name, files=("a.o", "sub/b.o", "sub/deep/c.o"), **proof):
        """A proven directory in `~/work`."""
        for file in files:
            self.write(f"work/{name}/{file}", "built\n" * 100)
        return self.producer.proves(self / "work" / name, **proof)

    def plan(self):
        cleaner = self.cleaner()
        return cleaner.plan(cleaner.scan(self.path))

    def apply(self, plan, **options):
        return self.cleaner().apply(plan, **options)

    def remove(self, *paths, permanent=False):
        cleaner = self.cleaner()
        return cleaner.apply(cleaner.plan_removal([self / path for path in paths], permanent=permanent))


def own_family():
    """The test's process and its children. Reading all others, thousands of times, would only cost time."""
    with open(f"/proc/{_TEST_PID}/task/{_TEST_PID}/children") as children:
        return list({_TEST_PID, os.getpid(), os.getppid(), *map(int, children.read().split())})


def statuses(run):
    return {outcome.path.name: str(outcome.status) for outcome in run.outcomes}


def names_in(folder):
    return sorted(os.listdir(folder))


def in_child(action, *preparations):
    """Call `action` in a process of its own, and return its result; None if the process was killed."""
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            try:
                for prepare in preparations:
                    prepare()
                answer = (action(), None)
            except BaseException:
                answer = (None, traceback.format_exc())
            with open(writer, "wb") as pipe:
                pickle.dump(answer, pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        data = pipe.read()
    if os.waitpid(pid, 0)[1] == signal.SIGKILL:
        return None
    result, failure = pickle.loads(data)
    assert failure is None, failure
    return result


def before_each_change(callback):
    """Call `callback(event, first argument)` before whatever changes a file system. For child processes."""
    real, busy = rename._renameat2(), []

    def renameat2(*arguments):
        sys.audit("renameat2", os.fsdecode(arguments[1]))
        return real(*arguments)

    def listen(event, arguments):
        creates = event == "open" and (arguments[2] & os.O_ACCMODE)
        is_scratch = event in _CHANGES and ".cleanfw-empty-" in str(arguments[0])
        if (creates or event in _CHANGES) and not is_scratch and not busy:
            busy.append(event)
            try:
                callback(event, arguments[0])
            finally:
                busy.clear()

    if real:
        rename._renameat2 = lambda: renameat2
    sys.addaudithook(listen)


def at_change(number, action):
    """A preparation that does `action` just before the change with this number, counted from 0."""
    counter = iter(range(sys.maxsize))
    return lambda: before_each_change(lambda *_: next(counter) == number and action())


def killed_at(number):
    return at_change(number, lambda: os.kill(os.getpid(), signal.SIGKILL))


def once_before(event, action):
    """A preparation that does `action` just before the first such event."""
    pending = [action]
    return lambda: before_each_change(lambda seen, _: seen == event and pending and pending.pop()())


def without_renameat2():
    rename._renameat2 = lambda: None


def drop_capabilities():
    """Root is then bound by file permissions, as any other user is."""
    assert _libc.capset((ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)()) == 0


def become_user():
    os.setgroups([])
    os.setgid(USER)
    os.setuid(USER)
    _libc.prctl(_SET_DUMPABLE, 1, 0, 0, 0)  # as after a real login


def give_away(top):
    for path in (top, *top.rglob("*")):
        os.chown(path, USER, USER, follow_symlinks=False)


def _private_mounts():
    if _libc.unshare(_NEW_MOUNT_NAMESPACE):
        raise OSError(ctypes.get_errno(), "unshare")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)


def with_private_mounts(action):
    """Call `action` in a process whose mounts end with it."""
    needs_root()
    needs("mount", "unshare")
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        missing("needs mount namespaces")
    return in_child(action, _private_mounts)


def mount(*arguments):
    if not os.path.lexists(arguments[-1]):
        os.makedirs(arguments[-1])
    subprocess.run(["mount", "--no-mtab", *arguments], check=True)
    return arguments[-1]


def tmpfs(path, options="size=8m"):
    return mount("-t", "tmpfs", "-o", options, "tmpfs", path)


@contextmanager
def other_process(script, *arguments, **options):
    """Run Python `script`, and keep it alive for the block."""
    program = f"import fcntl, os, sys\n{script}\nprint(flush=True)\nsys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-IS", "-c", program, *arguments], **pipes, **options) as process:
        assert process.stdout.readline() == b"\n"
        yield process
