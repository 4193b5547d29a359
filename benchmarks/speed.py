"""Time the `cleanfw` on PATH against du, gdu, BleachBit's preview and rm.

python benchmarks/speed.py WORK_DIRECTORY [MEASURE...]

The measures are start, warm, cold, installed, lived, explain, scaling and clean; by default, all of them.
Homes are built in the work directory, and reused.
`cold` needs root; `installed` and `lived` need the network.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import homes
import installed
import lived
from measuring import peak_memory, ratio, timed

ROUNDS = 7
SETTLE = 11  # seconds, after which cleanfw no longer takes a file for freshly written
STAMP = "cleanfw-benchmarks"


def prepared(work, name, build, size):
    """A home, built once, on which cleanfw's verdicts and totals have just been checked."""
    home, record = work / name, work / f"{name}.json"
    if not record.exists():
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        record.write_text(json.dumps([str(path) for path in build(home, size)]))
        os.sync()
        time.sleep(SETTLE)
    report = json.loads(subprocess.check_output(scan(home), env=homes.environment(home)))
    recommended = {one["path"]: one["bytes"] for one in report["findings"] if one["verdict"] == "recommended"}
    expected = set(json.loads(record.read_text()))
    if build is installed.build:
        expected = {path for path in expected if path.endswith(("/node_modules", "/.venv", "/target"))}
        recommended = {path: size for path, size in recommended.items() if path in expected}
    if build is lived.build:  # some of it is recommended only with the network
        expected = recommended = {
            path: size for path, size in recommended.items() if path.endswith("/api/node_modules")
        }
    if not recommended or recommended.keys() != set(expected) or report["warnings"]:
        sys.exit(
            f"wrong verdicts in {home}: {sorted(recommended.keys() ^ expected)[:5]} {report['warnings']}"
        )
    largest = max((path for path in recommended if "/Trash/" not in path), key=recommended.get)
    if (report["totals"]["scanned_bytes"], recommended[largest]) != (du(home), du(largest)):
        sys.exit(f"sizes in {home} differ from du's")
    print(f"{name}: {report['entries']:,} entries, {len(report['findings']):,} findings")
    return home


def du(path):
    return int(subprocess.check_output(["du", "-sB1", path]).split()[0])


def scan(home):
    return ["cleanfw", "scan", "--json", home]


def rivals(home):
    return {"du": ["du", "-s", home], "cleanfw": scan(home), "gdu": ["gdu", "-n", "-p", home]}


def show(seconds, baseline):
    for name, times in seconds.items():
        relative = ratio(seconds, name, baseline)
        print(f"  {name:<14} {statistics.median(times):7.3f} s {relative:6.2f} x {baseline}")


def start(work):
    home = work / "empty"
    home.mkdir(exist_ok=True)
    python = Path(shutil.which("cleanfw")).with_name("python")
    commands = {
        "python": [python, "-c", "pass"],
        "--help": ["cleanfw", "--help"],
        "adapters list": ["cleanfw", "adapters", "list"],
    }
    print("start-up")
    show(timed(commands, homes.environment(home), 40), "python")


def warm(work):
    home = prepared(work, "mixed-1000000", homes.mixed, 1_000_000)
    env = {**homes.environment(home), "XDG_CONFIG_HOME": str(work / "config")}
    bleachbit = ["bleachbit", "--preview", "deepscan.backup", "deepscan.tmp", "deepscan.vim_swap_user"]
    seconds = timed({**rivals(home), "BleachBit": bleachbit}, env, ROUNDS)
    show(seconds, "du")
    print(f"  cleanfw is {ratio(seconds, 'cleanfw', 'gdu'):.2f} x gdu")
    for name in ("cleanfw", "gdu"):
        print(f"  {name} peaks at {peak_memory(rivals(home)[name], env):.0f} MB")


def cold(work):
    source = prepared(work, "mixed-1000000", homes.mixed, 1_000_000)
    image, point = work / "cold.img", work / "cold"
    point.mkdir(exist_ok=True)

    def remount(_name=""):
        if point.is_mount():
            subprocess.run(["umount", point], check=True)
        with image.open("rb") as file:  # or the image itself would still be cached
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        subprocess.run(["mount", "-o", "loop,noatime", image, point], check=True)

    is_new = not image.exists()
    if is_new:
        subprocess.run(
            ["mkfs.ext4", "-q", "-N", "1500000", image, "8G"], check=True, stdout=subprocess.DEVNULL
        )
    try:
        remount()
        if is_new:
            subprocess.run(["cp", "-a", source, point / "home"], check=True)
        print("cold")
        show(timed(rivals(point / "home"), homes.environment(point / "home"), 3, remount), "du")
    finally:
        subprocess.run(["umount", point], check=False)


def real(work):
    home = prepared(work, "installed", installed.build, 8)
    show(timed(rivals(home), homes.environment(home), ROUNDS), "du")


def lived_in(work):
    home = prepared(work, "lived", lived.build, 0)
    show(timed(rivals(home), homes.environment(home), ROUNDS), "du")


def explain(work):
    home = prepared(work, "mixed-1000000", homes.mixed, 1_000_000)
    cache = next(home.rglob("__pycache__"))
    show(
        timed(
            {"explain": ["cleanfw", "explain", "--json", cache], "scan": scan(cache)},
            homes.environment(home),
            ROUNDS,
        ),
        "scan",
    )


def scaling(work):
    series = [(homes.mixed, 100_000), (homes.repositories, 100), (homes.findings, 2000), (homes.flat, 50_000)]
    for build, size in series:
        figures = []
        for count in (size, 10 * size):
            home = prepared(work, f"{build.__name__}-{count}", build, count)
            env = homes.environment(home)
            seconds = statistics.median(timed({"scan": scan(home)}, env, 3)["scan"])
            figures.append((seconds, peak_memory(scan(home), env)))
        (t1, m1), (t2, m2) = figures
        print(f"  {t1:.2f} s to {t2:.2f} s ({t2 / t1:.1f} x); {m1:.0f} MB to {m2:.0f} MB ({m2 / m1:.1f} x)")


def clean(work):
    source, home = prepared(work, "to-clean", homes.to_clean, 100_000), work / "copy"
    targets = [home / f"p{number}/target" for number in range(10)]

    def fresh_copy(_name=""):
        if any(target.exists() for target in targets):
            sys.exit(f"a target in {home} was not removed")
        shutil.rmtree(home, ignore_errors=True)
        subprocess.run(["cp", "-a", source, home], check=True)
        os.sync()

    shutil.rmtree(home, ignore_errors=True)
    commands = {"cleanfw": ["cleanfw", "clean", "--yes", home], "rm": ["rm", "-rf", *targets]}
    show(timed(commands, homes.environment(home), 5, fresh_copy), "rm")


def main():
    measures = {
        "start": start,
        "warm": warm,
        "cold": cold,
        "installed": real,
        "lived": lived_in,
        "explain": explain,
        "scaling": scaling,
        "clean": clean,
    }
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= measures.keys():
        sys.exit(__doc__)
    work = Path(sys.argv[1]).resolve()
    work.mkdir(parents=True, exist_ok=True)
    if any(work.iterdir()) and not (work / STAMP).exists():
        sys.exit(f"{work} holds other files; give an empty directory")
    (work / STAMP).touch()
    for name in sys.argv[2:] or measures:
        measures[name](work)


if __name__ == "__main__":
    main()
