"""Each installer's environment is used, cleaned, restored and used again."""

import shutil
import sys

import pytest

from support.environments import assert_kept, installed, pip, pip_project, round_trip
from support.python_index import SITE, index, poetry, poetry_project, project, uv, uv_project, wheel
from support.tools import needs

NEEDY = wheel(
    "needy", metadata="Requires-Dist: alpha\nProvides-Extra: x\nRequires-Dist: beta; extra == 'x'\n"
)
PARTS = """optional-dependencies = {web = ["beta"], db = ["built"]}
[dependency-groups]
dev = ["gamma"]
docs = ["delta"]"""


@pytest.fixture(autouse=True)
def address(home):
    with index(home, NEEDY) as address:
        yield address


def test_pip_with_includes_extras_and_markers(home):
    files = {
        "requirements/dev.txt": "\ufeff-r base.txt  # all\r\ngamma \\\r\n  >=1; python_version > '3'\r\n",
        "requirements/base.txt": "Needy[x]\nalpha<1\ndelta; sys_platform == 'win32'\n",
    }
    venv = pip_project(home, files, "-r", "requirements/dev.txt")
    assert installed(venv) == {"needy-1.0", "alpha-0.9", "beta-1.0", "gamma-1.0"}
    round_trip(home, venv)


def test_a_seeded_environment_with_an_editable_project_that_was_moved(home):
    project(home, "old", more=PARTS)
    home.write("old/.gitignore", "venv\n__pycache__\n")
    home.commit("old")
    home.run(sys.executable, "-m", "venv", "venv", cwd="old")
    home.run(home / "old/venv/bin/pip", "install", "-e", ".[web]", cwd="old")
    (home / "old").rename(home / "p")
    round_trip(home, home / "p/venv")
    assert (home / f"p/venv/{SITE}/p.pth").read_text() == str(home / "p")
    assert (home / "p/venv/bin/pip").exists()


def test_uv_pip_with_the_index_that_the_file_names(home, address):
    home.write("p/requirements.txt", f"--index-url {address.replace('//', '//me:secret@')}/simple\nneedy\n")
    home.commit("p")
    del home.environ["UV_DEFAULT_INDEX"]
    uv(home, "venv")
    del home.environ["UV_PYTHON"]
    uv(home, "pip", "install", "-r", "requirements.txt")
    assert "secret" not in round_trip(home, home / "p/.venv").restore


@pytest.mark.parametrize(
    "flags", [[], ["--extra=web", "--group=docs", "--no-dev"], ["--no-install-project"], ["--no-editable"]]
)
def test_uv_with_its_extras_and_groups(home, flags):
    project(home, "p", more=PARTS)
    uv(home, "sync", *flags, UV_PROJECT_ENVIRONMENT="my env")
    home.commit("p")
    assert "pip" not in round_trip(home, home / "p/my env").restore.split()
    assert (home / f"p/my env/{SITE}/built.py").exists() == ("--no-editable" in flags)


def test_a_uv_workspace_with_a_member_that_the_root_does_not_need(home):
    project(home, "p/libs/lib", ["beta"])
    project(home, "p", more='[tool.uv.workspace]\nmembers = ["libs/*"]')
    uv(home, "venv", "--system-site-packages")
    uv(home, "sync", "--all-packages")
    home.commit("p")
    (home / "p").rename(home / "moved")
    round_trip(home, home / "moved/.venv")
    assert "include-system-site-packages = true" in (home / "moved/.venv/pyvenv.cfg").read_text()


def test_one_behind_its_lockfile_comes_back_as_todays_says(home):
    venv = uv_project(home, dependencies=["alpha==0.9"])
    uv(home, "add", "--no-sync", "alpha==1.0", "beta")
    home.commit("p")
    project(home, "p", ["alpha==1.0", "beta", "gamma"])  # and the manifest is ahead of both
    round_trip(home, venv, expected={"p-1.0", "alpha-1.0", "beta-1.0"})


def test_a_package_added_by_hand_comes_back_too(home):
    venv = uv_project(home)
    uv(home, "pip", "install", "--python", venv, "needy[x]")
    round_trip(home, venv, allow_network=True)


def test_pylock(home):
    home.write("p/wanted", "needy\n")
    uv(home, "pip", "compile", "wanted", "-o", "pylock.toml")
    home.commit("p")
    uv(home, "venv")
    uv(home, "pip", "sync", "--python", ".venv", "pylock.toml")
    assert "matches pylock.toml" in round_trip(home, home / "p/.venv").reason


@pytest.mark.parametrize("state", ["moved", "stored", "ahead"])
def test_poetry_with_its_groups(home, address, state):
    venv = poetry_project(home, address, in_project=state != "stored")
    if state == "stored":
        poetry(home, "install", "--with", "docs")
        (venv,) = home.path.glob(".cache/pypoetry/virtualenvs/app-*")
    elif state == "moved":
        venv = (home / "p").rename(home / "q") / ".venv"
    else:  # Poetry refuses a lockfile that is behind the manifest, so pip has to do
        manifest = home / "p/pyproject.toml"
        backend = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        text = manifest.read_text().replace('["alpha"]', '["alpha", "gamma"]')
        project(home, "p")
        manifest.write_text(text + backend)
    assert ("poetry install" in round_trip(home, venv).restore) == (state != "ahead")


def test_a_stored_environment_is_found_by_its_projects_path_alone(home, address):
    poetry_project(home, address, in_project=False)
    (venv,) = home.path.glob(".cache/pypoetry/virtualenvs/app-*")
    home.run(venv / "bin/pip", "uninstall", "--yes", "app")
    home.assert_verdict(venv, "recommended")

    shutil.rmtree(home / "p")

    assert assert_kept(home, "its project is gone", venv).content == "verified"
    cleaner = home.cleaner()
    cleaner.apply(cleaner.plan_removal(venv, permanent=True))
    assert not venv.exists()


def test_pdm(home, address):
    needs("pdm")
    home.environ |= {"PDM_PYPI_URL": f"{address}/simple", "PDM_CHECK_UPDATE": "false"}
    project(home, "p", more=PARTS.replace('["built"]', '["needy"]'))
    home.write("p/.gitignore", ".pdm-python\n__pycache__\n")
    home.run("pdm", "venv", "create", sys.executable, cwd="p")
    home.run("pdm", "lock", "--group=:all", cwd="p")
    home.run("pdm", "sync", "--group=web", "--group=docs", cwd="p")
    home.commit("p")
    assert "pdm sync" in round_trip(home, home / "p/.venv").restore


@pytest.mark.parametrize("inside", ["0", "1"])
def test_pipenv(home, address, inside):
    needs("pipenv")
    source = f'[[source]]\nname = "own"\nurl = "{address}/simple"\nverify_ssl = false\n'
    home.write("p/Pipfile", f'{source}[packages]\nneedy = "*"\n[dev-packages]\ngamma = "*"\n')
    flags = ["--python", sys.executable, *["--dev"] * (inside == "0")]
    home.run("pipenv", "install", *flags, cwd="p", env={"PIPENV_VENV_IN_PROJECT": inside})
    home.commit("p")
    (marker,) = home.path.glob("**/.project")
    assert "pipenv sync" in round_trip(home, marker.parent).restore


def test_hatch(home):
    needs("hatch")
    home.write("p/hatch.toml", '[envs.docs]\ndetached = true\ndependencies = ["needy"]\n')
    home.commit("p")
    home.run("hatch", "env", "create", "docs", cwd="p")
    (venv,) = home.path.glob(".local/share/hatch/env/virtual/*/*/docs")
    round_trip(home, venv)
    assert home.run("hatch", "run", "docs:alpha", cwd="p") == "1\n"


def test_tox(home):
    needs("tox")
    home.write("p/tox.ini", "[tox]\nno_package = true\n[testenv:unit]\ndeps = -r list\ncommands = alpha\n")
    home.write("p/list", "needy\n")
    home.commit("p")
    home.run("tox", "run", "-e", "unit", cwd="p")
    round_trip(home, home / "p/.tox/unit")


def test_a_library_beside_the_project_and_a_commit(home):
    for name in ("lib", "tool"):
        project(home, name, ["alpha"])
        home.commit(name)
    files = {"requirements.txt": f"-e ../lib\ntool @ git+file://{home / 'tool'}\n"}
    venv = pip_project(home, files, "-r", "requirements.txt")
    round_trip(home, venv)
    pip(home, "uninstall", "--yes", "tool")
    shutil.rmtree(home / "lib")
    assert_kept(home, "1 package came from a local source that is gone: lib")
