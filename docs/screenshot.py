"""Draw docs/review.svg and the README's report, from a made-up home that is built and then really scanned.

    python docs/screenshot.py

It needs git, cargo and npm, and about 1 GiB in the temporary folder for a minute. It uses no network.
"""

import asyncio
import importlib
import os
import py_compile
import random
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

from cleanfw._review.app import Review
from cleanfw._views.query import Query
from cleanfw.testing import Home

MIB, DAY = 1 << 20, 86400
SIZE = (100, 30)
DOCS = Path(__file__).resolve().parent
REPORT = re.compile(r"(<!-- generated: report -->\n).*?(<!-- end-generated: report -->)", re.DOTALL)


def fill(home: Home, name: str, mebibytes: float, head: bytes = b"") -> None:
    with home.write(name, head).open("r+b") as file:
        os.posix_fallocate(file.fileno(), 0, int(mebibytes * MIB))


def make_old(top: Path, days: int) -> None:
    then = time.time() - days * DAY
    for path in (top, *top.rglob("*")):
        os.utime(path, (then, then), follow_symlinks=False)


def crate(home: Home, name: str, mebibytes: int, days: int) -> None:
    """A Rust program with a table of this size in it, so that its build output has some weight."""
    project = f"src/{name}"
    table = f"static TABLE: [u8; {mebibytes} << 20] = [1; {mebibytes} << 20];\n"
    home.write(f"{project}/Cargo.toml", f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n')
    home.write(f"{project}/src/main.rs", table + "fn main() { std::hint::black_box(&TABLE); }\n")
    home.write(f"{project}/.gitignore", "/target\n/renders\n*.log\n")
    rustup = os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
    home.run("cargo", "build", "--quiet", "--offline", cwd=project, env={"RUSTUP_HOME": rustup})
    home.commit(project)
    make_old(home / project, days)


def node_projects(home: Home) -> None:
    """Three real installs from the tests' registry: one untouched, one edited, one with no cached copy."""
    sys.path.insert(0, str(DOCS.parent / "tests"))
    registry = importlib.import_module("support.npm_registry")
    for name, mebibytes in (("charts", 42), ("router", 27), ("editor", 61)):
        bundle = random.Random(name).randbytes(2048).hex() * (mebibytes * MIB // 4096)
        registry.PACKAGES.append((name, "1.0.0", {}, {"dist/bundle.js": bundle}))
    with registry.serving(home):
        registry.project(home, "src/blog", "npm", "editor")
        shutil.rmtree(home / ".npm")
        registry.project(home, "src/dashboard", "npm", "charts")
        registry.project(home, "src/shop", "npm", "router")
    shutil.rmtree(home / ".npm/_logs")
    time.sleep(1)
    home.write("src/shop/node_modules/router/index.js", "// a fix that was never sent upstream\n")
    for name, days in (("blog", 300), ("dashboard", 70), ("shop", 12)):
        make_old(home / "src" / name, days)


def furnish(home: Home) -> None:
    node_projects(home)
    fill(home, "src/raytracer/renders/frame-0001.exr", 58)
    fill(home, "src/raytracer/bench.log", 9.5)
    crate(home, "raytracer", 110, days=140)
    crate(home, "ledger", 36, days=45)
    home.write("src/website/.gitignore", "__pycache__\n")
    py_compile.compile(str(home.write("src/website/build.py", "PAGES = []\n")))
    fill(home, "src/website/media/intro.webm", 24)
    home.commit("src/website")
    make_old(home / "src/website", 3)
    for name, mebibytes, head, days in (
        ("Downloads/android-ndk-r26.zip", 190, b"PK\x03\x04", 400),
        ("Downloads/editor_1.88_amd64.deb", 96, b"!<arch>\ndebian-binary", 220),
        ("Downloads/weather-2023.tar.gz", 41, b"\x1f\x8b\x08", 75),
        ("vm/debian.qcow2", 128, b"QFI\xfb", 30),
    ):
        fill(home, name, mebibytes, head)
        make_old(home / name, days)
    make_old(home / "vm", 30)


def report(home: Home) -> str:
    window = {"COLUMNS": "80", "LINES": "27"}
    printed = home.run(sys.executable, "-m", "cleanfw", "scan", "~", env=window)
    return re.sub(r"(?m)^Note: .*processes.*\n", "", printed)  # that is about the computer, and not the home


async def photograph(home: Home) -> str:
    cleaner, query = home.cleaner(), Query(paths=[str(home.path)])
    app = Review(cleaner, query, query.scan(cleaner, search_home=True))
    async with app.run_test(size=SIZE) as pilot:
        await pilot.press("a", "tab", "space")
        await pilot.pause(1)
        # Without the web fonts, opening the picture fetches nothing.
        return re.sub(r"@font-face \{.*?\}\s*", "", app.export_screenshot(simplify=True), flags=re.DOTALL)


def main() -> None:
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder, "home"))
        furnish(home)
        block, readme = f"```console\n$ cleanfw scan ~\n{report(home)}```\n", DOCS.parent / "README.md"
        text = REPORT.sub(lambda found: found[1] + block + found[2], readme.read_text(encoding="utf-8"))
        readme.write_text(text, encoding="utf-8")
        (DOCS / "review.svg").write_text(asyncio.run(photograph(home)), encoding="utf-8")


if __name__ == "__main__":
    main()
