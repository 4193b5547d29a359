import json
import sys

import pytest

from support.projects import bytecode
from support.python_index import index
from support.tools import needs

CACHE = ".cache/pip"


@pytest.fixture(autouse=True)
def _index(home):
    with index(home):
        yield


def pip(home, *arguments):
    return home.run(sys.executable, "-m", "pip", *arguments)


def files(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def responses(cache):
    """In `http`, or since pip 23.3 in `http-v2`."""
    return sorted(path for folder in cache.glob("http*") for path in files(folder))


def test_the_cache_goes_and_strangers_files_stay(home):
    pip(home, "install", "--target", "lib", "--no-compile", "alpha", "built")
    cache = home / CACHE
    assert list(cache.rglob("built-*.whl")) and responses(cache)
    deep = responses(cache)[0].parent
    disguised = home.write(deep / ("".join(deep.parts[-5:]) + "0" * 51))
    mine = {disguised, *(home.write(folder / "notes.txt") for folder in (cache, deep, cache / "wheels"))}

    home.clean()

    assert files(cache) == mine
    home.run(sys.executable, "-B", "-c", "import alpha, built", cwd="lib")
    pip(home, "install", "--target", "again", "alpha")
    assert set(responses(cache)) - mine


@pytest.mark.parametrize(
    ("origin", "because"),
    [
        (None, "unknown origin"),
        ({"url": "file:///gone/built-1.0.tar.gz", "archive_info": {}}, "last usable build"),
        ({"url": "https://example.invalid/built.git", "vcs_info": {}}, "last usable build"),
        ([], "does not hold a JSON object"),
    ],
)
def test_a_wheel_that_may_be_the_last_build_stays(home, origin, because):
    folder = f"{CACHE}/wheels/aa/bb/cc/{'d' * 50}"
    built = home.write(f"{folder}/built-1.0-py3-none-any.whl")
    if origin is not None:
        home.write(f"{folder}/origin.json", json.dumps(origin))
    home.assert_verdict(built, "manual-only", because=because)
    home.clean()
    assert built.exists()


def test_the_folder_in_the_users_settings_is_found(home):
    del home.environ["PIP_CONFIG_FILE"]
    home.write(".config/pip/pip.conf", "[global]\r\nCache_Dir = ~/elsewhere/\r\n")
    pip(home, "download", "--dest", "out", "alpha")
    assert files(home / "elsewhere")
    home.clean()
    assert not files(home / "elsewhere")


def test_a_variable_does_not_make_a_folder_pips(home):
    home.environ["PIP_CACHE_DIR"] = str(home / "app")
    sources = {home.write("app/http/server.py"), home.write("app/wheels/mine-1.0-py3-none-any.whl")}
    cache = bytecode(home, "app/pkg")
    home.clean()
    assert sources <= files(home / "app")
    assert not cache.exists()


def test_a_second_wheel_keeps_its_folder(home):
    pip(home, "install", "--target", "lib", "--no-compile", "built")
    (built,) = (home / CACHE).rglob("built-*.whl")
    mine = home.write(built.with_name("mine-2-py3-none-any.whl"))
    home.assert_verdict(mine, "manual-only", because=mine.name)
    home.clean()
    assert mine.exists()


def test_a_wheel_that_was_compiled_here_stays(home):
    pip(home, "install", "--target", "lib", "--no-compile", "built")
    (built,) = (home / CACHE).rglob("built-*.whl")
    home.assert_verdict(built, "recommended")
    native = built.rename(built.with_name("built-1.0-cp311-cp311-linux_x86_64.whl"))
    home.assert_verdict(native, "manual-only", because="compiled here")


def test_pipenvs_cache_goes(home):
    needs("pipenv")
    source = f'[[source]]\nname = "own"\nurl = "{home.environ["PIP_INDEX_URL"]}"\nverify_ssl = false\n'
    home.write("p/Pipfile", f'{source}[packages]\nalpha = "*"\n')
    home.run("pipenv", "lock", cwd="p")
    assert responses(home / ".cache/pipenv")
    home.clean(".cache/pipenv")
    assert not responses(home / ".cache/pipenv")


def test_pip_tools_cache_goes(home):
    needs("pip-compile")
    home.write("requirements.in", "alpha\n")
    home.run("pip-compile", "--quiet", "--strip-extras")
    assert responses(home / ".cache/pip-tools")
    home.clean(".cache/pip-tools")
    assert not responses(home / ".cache/pip-tools")


def test_pdms_cache_goes_but_for_the_wheels_that_it_built(home):
    needs("pdm")
    project = '[project]\nname = "p"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["built"]\n'
    home.write("p/pyproject.toml", f"{project}[tool.pdm]\ndistribution = false\n")
    home.environ |= {"PDM_PYPI_URL": home.environ["PIP_INDEX_URL"], "PDM_CHECK_UPDATE": "0"}
    home.run("pdm", "install", cwd="p")
    (wheel,) = (home / ".cache/pdm").rglob("*.whl")
    home.assert_verdict(wheel, "manual-only", because="unknown origin")
    home.clean(".cache/pdm")
    assert files(home / ".cache/pdm") == {wheel}
    home.run("pdm", "add", "--no-sync", "alpha", cwd="p")
