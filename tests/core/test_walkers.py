"""The C walker gives exactly what the Python one does, and is clean under the sanitizers."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from cleanfw._disk import walk
from support.cli import cleanfw, without_capabilities
from support.compiler import SHIM, compiled
from support.tools import needs, needs_root

NAMES = [
    *(
        "marker",
        "mär\udcffker",
        "HEAD",
        ".git",
        "a.log",
        "B.LOG",
        "été.txt",
        "ÉTÉ",
        "x~",
        "ab",
        "\udc80\udcfe",
    ),
    *(
        "new\nline",
        " ",
        "..a",
        "\u202e",
        "n" * 255,
        "untyped",
        "untyped.log",
        "vanishing",
        "untyped-vanishing",
    ),
]
TIMES = [-1, -(10**18), 0, 2**61 - 1, 2**61, 9 * 10**18, 14 * 10**18]


@pytest.fixture(scope="module")
def compare(tmp_path_factory):
    built = tmp_path_factory.mktemp("walkers")
    source = Path(walk.__file__).with_name("_native.c")
    flags = (
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        "-Wconversion",
        "-Wno-sign-conversion",
    )
    library = compiled(source, built / "_native.so", *flags)
    sanitizer = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    preload = f"LD_PRELOAD={sanitizer} {compiled(SHIM, built / 'shim.so')}"

    def compare(top, *skip, prefix=()):
        settings = (preload, "ASAN_OPTIONS=detect_leaks=0", "PYTHONMALLOC=malloc")
        program = (sys.executable, Path(__file__).with_name("compare_walkers.py"), library, top, *skip)
        done = subprocess.run(
            [*prefix, "env", *settings, *program], capture_output=True, text=True, errors="replace"
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return compare


def fill(top, chance):
    folders, files = [top], [top / "large"]
    top.mkdir()
    files[0].write_bytes(b"x" * (10 << 20))
    for _ in range(600):
        path, roll = chance.choice(folders) / chance.choice(NAMES), chance.random()
        if os.path.lexists(path) or len(os.fsencode(path)) > 3000:
            continue
        if roll < 0.25:
            path.mkdir()
            folders.append(path)
        elif roll < 0.35:
            path.symlink_to(chance.choice(NAMES) + "/.." * chance.randrange(1000))
        elif roll < 0.4:
            os.mkfifo(path)
        elif roll < 0.5:
            os.link(chance.choice(files), path)
        else:
            path.write_bytes(b"x" * chance.randrange(9000))
            os.utime(path, ns=(0, chance.choice(TIMES)))
            files.append(path)
    return folders


@pytest.mark.parametrize("seed", range(3))
def test_both_walkers_see_the_same_in_an_awkward_tree(compare, tmp_path, seed):
    chance = random.Random(seed)
    folders = fill(tmp_path / "top", chance)
    for mode in (0o000, 0o400):
        folders.append(tmp_path / "top" / f"closed{mode}")
        folders[-1].mkdir()
        (folders[-1] / "inside").touch()
        folders[-1].chmod(mode)
    counts = compare(tmp_path / "top", chance.choice(folders[20:]), prefix=without_capabilities())
    for folder in folders[-2:]:
        folder.chmod(0o700)
    assert [name for name, count in counts.items() if not count] == []


def test_both_walkers_stop_at_the_same_depth(compare, tmp_path):
    (tmp_path / "top").mkdir()
    folder = os.open(tmp_path / "top", os.O_RDONLY)
    for _ in range(270):
        os.mkdir("d" * 250, dir_fd=folder)
        folder, above = os.open("d" * 250, os.O_RDONLY, dir_fd=folder), folder
        os.close(above)
    os.close(folder)
    assert compare(tmp_path / "top")["unreadable"] == 3  # once for each table of names


def test_both_walkers_cross_a_mount_alike(compare, tmp_path):
    needs_root()
    needs("unshare")
    (tmp_path / "top/disk").mkdir(parents=True)
    script = f'mount -t tmpfs none {tmp_path}/top/disk; touch {tmp_path}/top/disk/marker; exec "$@"'
    assert compare(tmp_path / "top", prefix=("unshare", "-m", "sh", "-ec", script, "sh"))["markers"] == 3


def test_the_version_names_the_walker_in_use(home):
    assert cleanfw(home, "--version", env={"CLEANFW_WALKER": "python"}).stdout.endswith("\nwalker: Python\n")
