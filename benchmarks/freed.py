"""How much of a lived-in home does `clean` free, what does it lose, and does `restore` bring it back?

python benchmarks/freed.py NEW_DIRECTORY

BleachBit, if it is on PATH, cleans a copy of the same home. Both cleaners run under bubblewrap, where only
that home can be written.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import lived
from homes import RUSTUP_HOME, environment

BLEACHBIT_CLEANERS = (
    "system.cache",
    "deepscan.node_modules",
    "deepscan.venv",
    "deepscan.pycache",
    "deepscan.tmp",
)


def used(*paths):
    """Allocated bytes, each inode once."""
    return int(subprocess.check_output(["du", "-scB1", *paths], text=True).splitlines()[-1].split()[0])


def confined(home, script, *, stand_in=None, cwd=".", network=False):
    """Run `script` with nothing writable but the home, or `stand_in` in its place."""
    scratch = home.with_name("tmp")
    scratch.mkdir(exist_ok=True)
    walls = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--cap-drop", "ALL"]
    walls += ["--bind", stand_in or home, home, "--bind", scratch, scratch, "--chdir", home / cwd]
    env = {**environment(home), "TMPDIR": str(scratch), "RUSTUP_HOME": RUSTUP_HOME}
    argv = ["bwrap", *walls, *["--unshare-net"] * (not network), "bash", "-ec", script]
    return subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def main():
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    home = Path(sys.argv[1], "home").resolve()
    home.mkdir(parents=True)
    paths, precious = lived.build(home), lived.precious(home)
    disposable = used(*paths)
    print(f"{disposable / 2**20:.0f} MiB of {used(home) / 2**20:.0f} MiB can be made again")

    def report(name, top, before):
        now = {path: top / path.relative_to(home) for path in precious}
        lost = [
            path for path, copy in now.items() if not copy.is_file() or copy.read_bytes() != precious[path]
        ]
        share = (before - used(top)) / disposable
        print(f"{name}: {share:.1%} freed; lost {len(lost)} of {len(precious)} only copies")
        return lost

    if shutil.which("bleachbit"):
        copy = home.with_name("copy")
        subprocess.run(["cp", "-a", home, copy], check=True)
        before, known = used(copy), confined(home, "bleachbit --list", stand_in=copy).stdout.split()
        cleaners = " ".join(name for name in BLEACHBIT_CLEANERS if name in known)
        confined(home, f"bleachbit --clean {cleaners}", stand_in=copy)
        report(f"BleachBit ({cleaners})", copy, before)

    before, lost = used(home), []
    for flags in ("", " --allow-network"):
        confined(home, f"cleanfw clean --yes ~{flags}", network=bool(flags))
        lost += report(f"cleanfw clean{flags}", home, before)
        for path in paths:
            if path.exists() and (left := used(path)) > 2 << 20:
                print(f"  {left / 2**20:6.0f} MiB left in {path.relative_to(home)}")

    print(confined(home, "cleanfw restore --yes ~/src", network=True).stdout.strip().rpartition("\n")[2])
    broken = [
        one.name for one in lived.PROJECTS if confined(home, one.works, cwd=f"src/{one.name}").returncode
    ]
    print(
        f"{len(lived.PROJECTS) - len(broken)} of {len(lived.PROJECTS)} projects work after restore", *broken
    )
    sys.exit(bool(lost or broken))


if __name__ == "__main__":
    main()
