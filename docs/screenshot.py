"""Draw docs/review.svg: the review of a made-up home, which is built and then really scanned.

    python docs/screenshot.py [OUTPUT]

It needs git and cargo, and about 1 GiB in the temporary folder for a few seconds.
"""

import asyncio
import os
import py_compile
import re
import sys
import tempfile
import time
from pathlib import Path

from cleanfw._review.app import Review
from cleanfw.testing import Home

MIB, DAY = 1 << 20, 86400
SIZE = (100, 26)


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


def furnish(home: Home) -> None:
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


async def photograph(home: Home) -> str:
    app = Review(home.cleaner(), [str(home.path)])
    async with app.run_test(size=SIZE) as pilot:
        await app.workers.wait_for_complete()
        await pilot.press("a", "slash", *"ndk", "enter", "space", "slash", "escape")
        await pilot.press("slash", *"raytracer/target", "enter", "escape")
        await pilot.pause(1)
        # Without the web fonts, opening the picture fetches nothing.
        return re.sub(r"@font-face \{.*?\}\s*", "", app.export_screenshot(simplify=True), flags=re.DOTALL)


def main() -> None:
    output = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("review.svg")
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder, "home"))
        furnish(home)
        output.write_text(asyncio.run(photograph(home)), encoding="utf-8")


if __name__ == "__main__":
    main()
