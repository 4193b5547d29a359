"""Whether the project asked for each package, and whether each can be had again."""

import base64
import json
import platform
from types import SimpleNamespace

import pytest

from cleanfw import IncompleteError
from cleanfw_adapters.python.venv.indexes import Indexes
from cleanfw_adapters.python.venv.packages import Package
from support.environments import assert_kept, pip, pip_project
from support.python_index import SITE, index, project, serving, uv, uv_project, wheel

NEEDY = wheel("needy", metadata="Provides-Extra: x\nRequires-Dist: beta; extra == 'x'\n")
NATIVE = wheel("native", tag=f"py3-none-linux_{platform.machine()}")


@pytest.fixture(autouse=True)
def address(home):
    with index(home, NEEDY, NATIVE, wheel("gpu", "1.0+cu121")) as address:
        yield address


def uv_pip_project(home, files, *arguments):
    for name, text in files.items():
        home.write(f"p/{name}", text)
    home.commit("p")
    uv(home, "venv")
    uv(home, "pip", "install", "--python", ".venv", *arguments)
    return home / "p/.venv"


def online(home):
    return home.cleaner().explain(home / "p/.venv", allow_network=True)


@pytest.mark.parametrize(
    ("file", "text", "unasked"),
    [
        ("requirements.txt", "needy[x]", ""),
        ("requirements.txt", "needy", "beta 1.0"),
        ("requirements.txt", "needy\nbeta; python_version < '3'", "beta 1.0"),
        ("requirements.txt", "needy\nbeta>1", "beta 1.0"),
        ("requirements.txt", "needy==1 --hash=sha256:00\nbeta==1.0.0", ""),
        ("docs/requirements.txt", "beta", ""),
        ("setup.cfg", "[options]\ninstall_requires =\n  needy\n[options.extras_require]\nx = beta", ""),
        ("pyproject.toml", "[dependency-groups]\ndev = ['beta']", ""),
        (
            "pyproject.toml",
            "[tool.poetry.group.dev.dependencies]\nneedy = {version = '^1', extras = ['x']}",
            "",
        ),
    ],
)
def test_what_counts_as_asked_for(home, file, text, unasked):
    venv = uv_pip_project(home, {"requirements.txt": "needy", file: text}, "needy[x]")
    if unasked:
        assert assert_kept(home, f"1 package was added by hand: {unasked}").content == "verified"
    else:
        home.assert_verdict(venv, "recommended")


def test_only_what_git_tracks_or_tracked_asks(home):
    venv = uv_pip_project(home, {"requirements.txt": "alpha==1.0"}, "alpha", "beta")
    mine = home.write("p/my-requirements.txt", "beta")
    assert_kept(home, "added by hand: beta")
    home.commit("p")
    mine.write_text("gamma")
    home.commit("p")
    home.assert_verdict(venv, "recommended")
    (home / "p/.git").rename(home / "history")
    assert_kept(home, "added by hand: beta")
    mine.write_text("beta")
    assert_kept(home, "Git does not track")


def test_an_environment_without_a_project_stays(home):
    uv_pip_project(home, {"notes.txt": "alpha"}, "alpha")
    assert_kept(home, "no manifest or requirements file")


def test_an_ignored_lockfile_counts_beside_a_tracked_manifest(home):
    home.write(".config/git/ignore", "uv.lock\n")
    home.assert_verdict(uv_project(home), "recommended", because="matches uv.lock")


def test_the_index_vouches_only_for_that_very_version(home):
    venv = pip_project(home, {"requirements.txt": "alpha"}, "alpha", "beta")
    assert_kept(home, "added by hand: beta 1.0")
    assert online(home).verdict == "recommended"

    home.write(f"wheels/{wheel('beta', '1.1')[0]}", wheel("beta", "1.1")[1])
    pip(home, "install", "--find-links", home / "wheels", "beta==1.1")
    assert "is in none of your indexes: beta 1.1" in online(home).reason
    with serving({}) as closed:
        home.environ["PIP_INDEX_URL"] = closed
    assert "cannot be reached" in online(home).reason
    assert venv.exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["../wheels/alpha-1.0-py3-none-any.whl"],
        ["--no-index", "--find-links", "../wheels", "alpha"],
        ["{address}/alpha-1.0-py3-none-any.whl"],
    ],
)
def test_a_fork_is_not_the_package_that_was_asked_for(home, address, arguments):
    uv_project(home)
    name, content = wheel("alpha", code="n = 'my fork'\n")
    home.write(f"wheels/{name}", content)
    arguments = [argument.format(address=address) for argument in arguments]
    uv(home, "pip", "install", "--python", ".venv", "--reinstall", *arguments)
    assert (online(home).verdict, "alpha" in online(home).reason) == ("manual-only", True)


def test_a_native_package_stays_unless_its_index_has_that_wheel(home):
    venv = uv_pip_project(home, {"requirements.txt": "native"}, "native")
    assert_kept(home, "1 package was compiled here: native")
    assert "compiled here" in online(home).reason
    project(home, "p", ["native"])
    uv(home, "lock")
    home.assert_verdict(venv, "recommended")
    lock = home / "p/uv.lock"
    lock.write_text(lock.read_text().replace(f"linux_{platform.machine()}", "linux_armv6l"))
    assert_kept(home, "compiled here")


def test_a_local_version_label_needs_its_index(home, address):
    venv = uv_pip_project(home, {"requirements.txt": "gpu"}, "gpu")
    assert_kept(home, "special build from no known index: gpu 1.0+cu121")
    assert online(home).verdict == "recommended"
    home.write("p/requirements.txt", f"--extra-index-url {address}/simple\ngpu==1.0+cu121")
    assert f"--extra-index-url={address}/simple" in home.assert_verdict(venv, "recommended").restore


@pytest.mark.parametrize("install", [pip_project, uv_pip_project])
def test_a_folder_of_wheels_must_still_hold_the_package(home, install):
    name, content = wheel("private")
    archive = home.write(f"wheels/{name}", content)
    venv = install(home, {"requirements.txt": "--no-index\n-f ../wheels\nprivate"}, "-r", "requirements.txt")
    assert "--no-index --find-links=" in home.assert_verdict(venv, "recommended").restore
    archive.unlink()
    assert_kept(home, "1 package came from a local source that is gone: private")


def test_a_library_that_nothing_declares_stays(home):
    project(home, "lib", [])
    uv_pip_project(home, {"requirements.txt": "alpha"}, "alpha", "-e", "../lib")
    assert "added by hand: lib" in online(home).reason


def test_setup_py_develop(home):
    home.write("p/setup.py", "import setuptools; setuptools.setup()")
    home.write("p/setup.cfg", "[metadata]\nname = my_app\nversion = 1\n")
    home.write("p/my_app.egg-info/PKG-INFO", "Metadata-Version: 2.1\nName: my_app\nVersion: 1\n")
    home.write("p/my_app.egg-info/requires.txt", "alpha\n")
    venv = uv_pip_project(home, {}, "alpha")
    home.write(venv / SITE / "my-app.egg-link", f"{home / 'p'}\n.")
    paths = home.write(venv / SITE / "easy-install.pth", f"{home / 'p'}\n")
    assert "-e ." in home.assert_verdict(venv, "recommended").restore
    paths.write_text(f"{home / 'p'}\n/my/scripts\n")
    assert_kept(home, "easy-install.pth")


@pytest.mark.parametrize(
    ("installer", "files", "variables"),
    [
        ("pip", {".config/pip/pip.conf": "[global]\nindex_url = https://own.test/s"}, {}),
        ("pip", {}, {"PIP_INDEX_URL": "https://none.test", "PIP_EXTRA_INDEX_URL": "https://own.test/s/"}),
        ("uv", {"p/uv.toml": "[[index]]\nname = 'my-own'\nurl = 'https://own.test/s'\ndefault = true"}, {}),
        ("uv", {}, {"UV_DEFAULT_INDEX": "my-own=https://own.test/s"}),
    ],
)
def test_the_users_own_index_is_asked_with_their_login(home, installer, files, variables):
    for name, text in files.items():
        home.write(name, text)
    if installer == "pip":
        home.write(".netrc", "machine own.test login me password secret")
    login = {"UV_INDEX_MY_OWN_USERNAME": "me", "UV_INDEX_MY_OWN_PASSWORD": "secret"}

    def fetch(url, headers, ca):
        assert "pypi.org" not in url
        is_own = url == "https://own.test/s/alpha/"
        assert headers.get("Authorization") == (
            f"Basic {base64.b64encode(b'me:secret').decode()}" if is_own else None
        )
        return json.dumps({"files": [{"filename": "alpha-1.0.tar.gz"}] * is_own}).encode()

    def read_text(path, *_, **__):
        if not (str(path).startswith(str(home.path)) and (home / path).exists()):
            raise IncompleteError("absent")
        return (home / path).read_text()

    host = SimpleNamespace(
        home=home.path,
        environ=login | variables,
        xdg=lambda _: home / ".config",
        fetch=fetch,
        read_text=read_text,
    )
    indexes = Indexes(installer, str(home / "p"), host)
    listed = [
        indexes.lists(Package("alpha", version, "", None, "pip", (), ()), ())
        for version in ("1.0.0", "1.0+1")
    ]
    assert listed == [True, False]
