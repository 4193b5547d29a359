"""A lived-in home: public packages, installed in the ways that READMEs say, and then used and neglected.

It needs the network, npm, pnpm, Yarn 1, Bun, uv, Poetry and Cargo.
"""

import sys
from typing import NamedTuple

from homes import commit, run, write


class Project(NamedTuple):
    name: str
    install: str
    """Run before the first commit."""
    afterwards: str = "true"
    """What happened to it later."""
    works: str = ""
    """Succeeds while the project is in working order."""
    disposable: tuple[str, ...] = ()
    precious: tuple[str, ...] = ()
    """Files of which there is no other copy."""


NODE = 'echo \'{"name": "app", "version": "1.0.0", "private": true, "license": "MIT"}\' >package.json; '
PYTHON = (
    'printf \'[project]\\nname = "app"\\nversion = "1"\\nrequires-python = ">=3.11,<4"\\n\' >pyproject.toml; '
)
VENV = f"{sys.executable} -m venv .venv; .venv/bin/pip install -q "
COMMIT = "git -c user.name=bench -c user.email=bench@example.invalid commit -qam later"
IGNORED = "node_modules\n.venv\n__pycache__\n*.egg-info\n/target\n/dist\n.env\n"
TREE, ENVIRONMENT = ("node_modules",), (".venv",)

PROJECTS = (
    Project(
        "shop",
        NODE + "npm install --legacy-peer-deps vue@3 pinia@2 vite@6 sass@1; echo '<p>shop</p>' >index.html",
        "npx vite build; npx vite optimize; echo SECRET=1 >.env",
        "npx --no-install vite --version",
        TREE,
        (".env",),
    ),
    Project(
        "api",
        NODE + "npm install koa@2 pg knex; npm install -D nodemon @biomejs/biome@1",
        f"npm install --package-lock-only koa@3; {COMMIT}",  # as after a pull
        "node -e 'require(\"knex\")'",
        TREE,
    ),
    Project(
        "worker",
        NODE + "npm install bullmq pino; npm install -D ava@6",
        "npm ci --omit=dev",
        "node -e 'require(\"pino\")'",
        TREE,
    ),
    Project(
        "site",
        NODE + "pnpm add svelte d3 marked; pnpm add -D typescript@5",
        works="node -e 'import(\"d3\")'",
        disposable=TREE,
    ),
    Project(
        "tool",
        NODE + "yarn add commander@12 chalk@4 @babel/core@7",
        works="node -e 'require(\"chalk\")'",
        disposable=TREE,
    ),
    Project(
        "bot",
        NODE + "bun add discord.js@14 drizzle-orm",
        works="node -e 'require(\"discord.js\")'",
        disposable=TREE,
    ),
    Project(
        "hotfix",
        NODE + "npm install axios",
        "sleep 2; echo '// retry once' >>node_modules/axios/lib/axios.js",
        "grep -q 'retry once' node_modules/axios/lib/axios.js",
        precious=("node_modules/axios/lib/axios.js",),
    ),
    Project(
        "study",
        "echo 'scipy>=1.11' >base.txt; "
        + "printf -- '-r base.txt\\nrequests[socks]\\nnetworkx\\n' >requirements.txt; "
        + VENV
        + "-r requirements.txt",
        ".venv/bin/python -c 'import scipy.stats, networkx'",
        ".venv/bin/python -c 'import scipy, socks'",
        ENVIRONMENT,
    ),
    Project(
        "library",
        PYTHON
        + 'printf \'dependencies = ["pydantic"]\\n'
        + '[project.optional-dependencies]\\ntest = ["hypothesis"]\\n\' '
        + ">>pyproject.toml; mkdir app; touch app/__init__.py; "
        + VENV
        + "-e '.[test]'",
        ".venv/bin/pip install -q rich",  # by hand, and never declared
        ".venv/bin/python -c 'import app, hypothesis, rich'",
        ENVIRONMENT,
    ),
    Project(
        "web",
        PYTHON
        + f"uv add -q --python {sys.executable} fastapi polars; "
        + "uv add -q --group lint ruff mypy; touch main.py",
        "uv run -q --group lint ruff check; uv run -q --group lint mypy main.py",
        ".venv/bin/python -c 'import polars, mypy'",
        (".venv", ".mypy_cache", ".ruff_cache"),
    ),
    Project(
        "jobs",
        PYTHON
        + "printf '[tool.poetry]\\npackage-mode = false\\n' >>pyproject.toml; poetry add -q celery boto3",
        works="poetry run python -c 'import boto3'",
    ),
    Project(
        "debugging",
        "echo jinja2 >requirements.txt; " + VENV + "-r requirements.txt",
        "sleep 2; echo 'TRACE = True' >>$(echo .venv/lib/*/site-packages/jinja2/runtime.py)",
        ".venv/bin/python -c 'from jinja2.runtime import TRACE'",
        precious=(".venv/lib/*/site-packages/jinja2/runtime.py",),
    ),
    Project(
        "parser",
        "cargo init -q --name parser --vcs none; cargo build -q",
        "cargo test -q; echo key >target/signing.key",
        "target/debug/parser",
        ("target/debug",),
        ("target/signing.key",),
    ),
)
CACHES = (
    *(".npm/_cacache", ".bun/install/cache", ".local/share/pnpm/store", ".cargo/registry"),
    *(f".cache/{name}" for name in ("pip", "pnpm", "pypoetry", "uv", "virtualenv", "yarn")),
)


def build(home, _size=0):
    """Returns what could be deleted and made again: trees, environments, build output and caches."""
    for project in PROJECTS:
        folder = home / "src" / project.name
        write(folder / ".gitignore", IGNORED)
        run(home, project.install, folder)
        commit(home, folder)
        run(home, project.afterwards, folder)
    made = [home / "src" / project.name / path for project in PROJECTS for path in project.disposable]
    return [path for path in (*made, *(home / cache for cache in CACHES)) if path.exists()]


def precious(home):
    folders = [(home / "src" / project.name, pattern) for project in PROJECTS for pattern in project.precious]
    return {path: path.read_bytes() for folder, pattern in folders for path in folder.glob(pattern)}
