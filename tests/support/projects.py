"""Small projects, built by their real producers."""

import os
import py_compile
from datetime import datetime
from urllib.parse import quote

from support.tools import needs

RUSTUP_HOME = os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"
TRASH = ".local/share/Trash"
DAY = 86400


def bytecode(home, package, module="mod"):
    """A module and its bytecode. Returns the `__pycache__` folder."""
    source = home.write(f"{package}/{module}.py", "x = 1\n")
    py_compile.compile(str(source), invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    return source.parent / "__pycache__"


def python_repository(home, name):
    """A repository with ignored bytecode. Returns the `__pycache__` folder."""
    home.write(f"{name}/.gitignore", "__pycache__\n")
    cache = bytecode(home, f"{name}/pkg")
    home.commit(name)
    return cache


def cargo(home, project, *arguments):
    needs("cargo")
    return home.run(
        "cargo", *arguments, "--quiet", "--offline", cwd=project, env={"RUSTUP_HOME": RUSTUP_HOME}
    )


def crate(home, name):
    """A committed and built Rust program. Returns its target directory."""
    home.write(f"{name}/Cargo.toml", '[package]\nname = "my-app"\nversion = "0.1.0"\nedition = "2021"\n')
    home.write(f"{name}/src/main.rs", "fn main() {}\n")
    home.write(f"{name}/.gitignore", "/target\n")
    cargo(home, name, "build")
    home.commit(name)
    return home / name / "target"


def trashed(home, name, *, days=90, files=None, trash=TRASH):
    """A file, or with `files` a directory, that went to the trash `days` ago. Returns the payload."""
    for inside in files or [""]:
        home.write(f"{trash}/files/{name}/{inside}".rstrip("/"))
    date = datetime.fromtimestamp(home.clock.now() - days * DAY).isoformat(timespec="seconds")
    original = quote(os.fsencode(name))
    home.write(f"{trash}/info/{name}.trashinfo", f"[Trash Info]\nPath={original}\nDeletionDate={date}\n")
    return home / trash / "files" / name


def age(path, days):
    """Make everything at and below `path` look unused for this long."""
    then = datetime.now().timestamp() - days * DAY
    for entry in (path, *path.rglob("*")):
        os.utime(entry, (then, then), follow_symlinks=False)
