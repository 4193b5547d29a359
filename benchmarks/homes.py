"""Homes to measure on, built without the network. Each builder returns the paths that must be recommended."""

import os
import py_compile
import shutil
import subprocess
import tempfile
from pathlib import Path

RUSTUP_HOME = os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")


def environment(home):
    """Nothing of the real home is reachable through this, apart from programs and certificates."""
    inherited = {name: value for name, value in os.environ.items() if "CERT" in name or "CA_BUNDLE" in name}
    return {
        **inherited,
        "HOME": str(home),
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "POETRY_KEYRING_ENABLED": "0",
        "YARN_CACHE_FOLDER": f"{home}/.cache/yarn",  # as root, Yarn 1 would use a folder of the system
    }


def run(home, script, cwd="."):
    env = {**environment(home), "RUSTUP_HOME": RUSTUP_HOME, "TMPDIR": str(home.parent)}
    done = subprocess.run(["bash", "-ec", script], cwd=home / cwd, env=env, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"failed in {cwd}: {script}\n{done.stdout}{done.stderr}")
    return done.stdout


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def commit(home, project):
    author = "-c user.name=bench -c user.email=bench@example.invalid"
    run(home, f"git init -q --template=; git add -A; git {author} commit -qm work", project)


def fill(folder, count, pattern="file{}.dat", per_folder=9):
    """About `count` entries: empty files, `per_folder` to a folder, in a tree ten wide."""
    for number in range(max(count // (per_folder + 1), 1)):
        leaf = folder.joinpath(*(f"d{digit}" for digit in str(number)))
        leaf.mkdir(parents=True, exist_ok=True)
        for file in range(per_folder):
            os.close(os.open(f"{leaf}/{pattern.format(file)}", os.O_CREAT | os.O_WRONLY))


def package(folder, modules):
    for number in range(modules):
        write(folder / f"module{number}.py", f"x = {number}\n")
        py_compile.compile(str(folder / f"module{number}.py"))
    return folder / "__pycache__"


def crate(project):
    """Build a crate with Cargo, and copy it to `project`."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        write(home / "app/Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n')
        write(home / "app/src/lib.rs", "pub fn f() {}\n")
        run(home, "cargo build -q --offline", "app")
        shutil.copytree(home / "app", project, dirs_exist_ok=True)


def trashed(home, name, count):
    trash = home / ".local/share/Trash"
    fill(trash / "files" / name, count)
    write(trash / f"info/{name}.trashinfo", f"[Trash Info]\nPath=/{name}\nDeletionDate=2020-01-02T03:04:05\n")
    return trash / "files" / name


def mixed(home, entries):
    """For each 5,000 entries: a repository with sources, bytecode and a Cargo target, and loose data."""
    proven = []
    for number in range(entries // 5000):
        project = home / f"src/project{number}"
        crate(project)
        write(project / ".gitignore", "/target\n__pycache__\n/dist\n")
        fill(project / "lib", 1400, "source{}.c")
        proven += [package(project / f"python/package{part}", 8) for part in range(5)]
        commit(home, project)
        fill(project / "target/debug/build/app-0123456789abcdef/out", 1200)
        fill(project / "dist", 100)
        fill(home / f".cache/app{number % 20}/part{number}", 1000)
        fill(home / f"data/set{number}", 1000)
        write(home / f".local/state/app{number}/run.log", "started\n")
        proven += [project / "target", trashed(home, f"old{number}", 100)]
    return proven


def repositories(home, count):
    proven = []
    for number in range(count):
        write(home / f"p{number}/.gitignore", "__pycache__\n")
        proven.append(package(home / f"p{number}/package", 1))
        commit(home, f"p{number}")
    return proven


def findings(home, count):
    write(home / "p/.gitignore", "__pycache__\n")
    proven = [package(home / f"p/group{number // 100}/package{number}", 1) for number in range(count)]
    commit(home, "p")
    return proven


def flat(home, count):
    """One directory with `count` files, in a Cargo profile."""
    crate(home / "p")
    fill(home / "p/target/debug/build/app-0123456789abcdef/out", count, per_folder=count)
    return [home / "p/target"]


def to_clean(home, files):
    """Ten crates whose targets hold `files` small files in all."""
    for number in range(10):
        project = home / f"p{number}"
        crate(project)
        write(project / ".gitignore", "/target\n")
        commit(home, project)
        out = project / "target/debug/build/app-0123456789abcdef/out"
        for file in range(files // 10):
            write(out / f"d{file // 200}/d{file // 10}/file{file}.o", "object\n")
    return [home / f"p{number}/target" for number in range(10)]
