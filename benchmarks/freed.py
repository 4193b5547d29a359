"""How much of a real home's dependency trees, build output and manager caches does one `clean` free?

python benchmarks/freed.py NEW_DIRECTORY
"""

import json
import subprocess
import sys
from pathlib import Path

import installed
from homes import environment, run

TARGET = 0.95


def used(paths):
    """Allocated bytes, each inode once."""
    if not (present := [path for path in paths if path.exists()]):
        return 0
    return int(subprocess.check_output(["du", "-scB1", *present], text=True).splitlines()[-1].split()[0])


def cleanfw(home, *arguments):
    done = subprocess.run(
        ["cleanfw", *arguments, "--json", home], env=environment(home), stdout=subprocess.PIPE
    )
    return json.loads(done.stdout)


def main():
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    home = Path(sys.argv[1], "home").resolve()
    home.mkdir(parents=True)
    paths = installed.build(home, rounds=1)
    sizes, before = {path: used([path]) for path in paths}, used(paths)
    promised = cleanfw(home, "scan")["totals"]["reclaimable_bytes"]
    for item in cleanfw(home, "clean", "--yes")["items"]:
        if item["status"] != "deleted":
            print(f"{item['status']}: {item['path']}: {item['reason']}")
    for path, size in sizes.items():
        print(f"{size / 2**20:8.1f} MiB, {used([path]) / 2**20:7.1f} left  {path.relative_to(home)}")
    share = 1 - used(paths) / before
    print(f"of {before / 2**20:.0f} MiB: {promised / before:.1%} recommended, {share:.1%} removed")

    for project in sorted((home / "src").iterdir()):
        if changes := run(home, "git status --porcelain", project):
            sys.exit(f"{project} changed:\n{changes}")
    run(home, "npm ci; npx jest --no-cache", "src/npm0")
    run(home, "pnpm install --frozen-lockfile; pnpm exec jest --no-cache", "src/pnpm0")
    run(home, f"uv run --python {sys.executable} --frozen pytest -q", "src/uv0")
    run(
        home,
        "POETRY_VIRTUALENVS_IN_PROJECT=1 POETRY_KEYRING_ENABLED=0 poetry install; .venv/bin/pytest -q",
        "src/poetry0",
    )
    print("every project installs and passes its test again")
    sys.exit(share < TARGET)


if __name__ == "__main__":
    main()
