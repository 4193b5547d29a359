import pytest

from support.projects import bytecode
from support.python_index import index, uv

DEFAULTS = [
    *(".rustup", ".pyenv", ".nvm", ".config/nvm", ".local/pipx", ".local/share/pipx"),
    *(".local/share/uv/tools", ".local/share/uv/python", ".cache/pypoetry/virtualenvs"),
    ".local/share/pypoetry/venv",
]
VARIABLES = [
    *("RUSTUP_HOME", "PYENV_ROOT", "NVM_DIR", "PIPX_HOME"),
    *("UV_TOOL_DIR", "UV_PYTHON_INSTALL_DIR", "POETRY_VIRTUALENVS_PATH"),
]


def test_nothing_in_an_installation_is_offered(home):
    home.environ |= {name: str(home / name.lower()) for name in VARIABLES}
    home.write(".config/pypoetry/config.toml", '[virtualenvs]\npath = "~/configured"\n')
    folders = [*DEFAULTS, *map(str.lower, VARIABLES), "configured"]
    for folder in folders:
        bytecode(home, f"{folder}/lib")
        home.write(f"{folder}/install.log")
    before = home.snapshot()

    found = {(finding.path, finding.verdict) for finding in home.scan().findings}
    home.clean()

    assert found == {(home / folder, "blocked") for folder in folders}
    assert home.snapshot() == before


def test_a_tool_that_uv_installed_is_blocked_and_says_how_to_remove_it(home):
    with index(home):
        uv(home, "tool", "install", "alpha", cwd=".")
    home.assert_verdict(".local/share/uv/tools/alpha", "blocked", because="uv tool uninstall")
    home.clean()
    assert home.run(home / ".local/bin/alpha") == "1\n"


@pytest.mark.parametrize("value", ["", ".", "{home}"])
def test_a_useless_variable_protects_nothing(home, value):
    home.environ["PYENV_ROOT"] = value.format(home=home.path)
    home.write(".config/pypoetry/config.toml", "path = [")
    home.assert_verdict(bytecode(home, "app"), "recommended")
