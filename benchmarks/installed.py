"""A home that real installers make from public packages, each project used afterwards. Needs the network."""

import sys

from homes import commit, run, write

NODE_PACKAGES = "vite@7 typescript@5 jest@29 esbuild"
PYTHON_PACKAGES = "'django<6' 'numpy<2.4' pytest mypy ruff"
CACHES = (
    ".npm/_cacache",
    ".local/share/pnpm/store",
    ".cache/pnpm",
    ".cache/uv",
    ".cache/pip",
    ".cache/pypoetry",
    ".cache/virtualenv",
)
IGNORED = "node_modules\n.venv\n__pycache__\n/target\n"


def node_project(home, name, manager):
    project = home / name
    write(project / "package.json", '{"name": "app", "version": "1.0.0", "private": true}')
    write(project / "index.html", '<script type="module" src="main.ts"></script>')
    write(project / "main.ts", "console.log(1 as number)\n")
    write(project / "main.test.js", "test('adds', () => expect(1 + 1).toBe(2))\n")
    write(project / ".gitignore", IGNORED + "/dist\n")
    run(home, f"{manager} add -D {NODE_PACKAGES}", project)
    use = "tsc --noEmit --skipLibCheck main.ts; jest --no-cache; vite optimize; vite build"
    run(home, f"PATH=$PWD/node_modules/.bin:$PATH; {use}", project)
    commit(home, project)
    return [project / "node_modules", project / "dist"]


def python_project(home, name, manager):
    project = home / name
    settings = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11,<4"\n'
    write(project / "pyproject.toml", settings + "[tool.poetry]\npackage-mode = false\n")
    write(project / "test_app.py", "import django.db.models, numpy\n\ndef test_it():\n    assert numpy.e\n")
    write(project / ".gitignore", IGNORED)
    install = {
        "uv": f"uv add --python {sys.executable} {PYTHON_PACKAGES}",
        "poetry": f"POETRY_VIRTUALENVS_IN_PROJECT=1 POETRY_KEYRING_ENABLED=0 poetry add {PYTHON_PACKAGES}",
    }
    run(home, install[manager], project)
    run(home, "PATH=$PWD/.venv/bin:$PATH; pytest -q; ruff check --exit-zero; mypy . || true", project)
    commit(home, project)
    return [
        project / name for name in (".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache", "__pycache__")
    ]


def build(home, rounds):
    """Returns every dependency tree, build output and manager cache in it."""
    made = []
    for number in range(rounds):
        made += node_project(home, f"src/npm{number}", "npm")
        made += node_project(home, f"src/pnpm{number}", "pnpm")
        made += python_project(home, f"src/uv{number}", "uv")
        made += python_project(home, f"src/poetry{number}", "poetry")
    run(home, f"{sys.executable} -m pip download -q -d Downloads django numpy")
    write(home / "src/rust/Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n')
    write(home / "src/rust/src/main.rs", "fn main() {}\n")
    write(home / "src/rust/.gitignore", IGNORED)
    run(home, "cargo build -q --offline; cargo test -q --offline", "src/rust")
    commit(home, "src/rust")
    caches = [home / cache for cache in CACHES]
    return [path for path in (*made, home / "src/rust/target", *caches) if path.exists()]
