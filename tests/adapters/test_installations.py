import pytest

from support.projects import bytecode
from support.python_index import index, uv

DEFAULTS = [
    *(".rustup", ".pyenv", ".nvm", ".config/nvm", ".local/pipx", ".local/share/pipx"),
    *(".local/share/uv/tools", ".local/share/uv/python"),
    ".local/share/pypoetry/venv",
]
VARIABLES = [
    *("RUSTUP_HOME", "PYENV_ROOT", "NVM_DIR", "PIPX_HOME"),
    *("UV_TOOL_DIR", "UV_PYTHON_INSTALL_DIR"),
]


def test_nothing_in_an_installation_is_offered(home):
    home.environ |= {name: str(home / name.lower()) for name in VARIABLES}
    folders = [*DEFAULTS, *map(str.lower, VARIABLES)]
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
    home.environ["NETRC"] = value.format(home=home.path)
    home.assert_verdict(bytecode(home, "app"), "recommended")


@pytest.mark.parametrize(
    ("file", "because"),
    [
        (".npmrc", "npm's settings"),
        (".pypirc", "credentials for Python"),
        (".config/pip/pip.conf", "pip's settings"),
        (".docker/config.json", "Docker's settings"),
        (".m2/settings.xml", "Maven's settings"),
        ("run/containers/auth.json", "running service"),
    ],
)
def test_settings_and_credentials_are_blocked_and_their_neighbours_are_not(home, file, because):
    home.environ["XDG_RUNTIME_DIR"] = str(home / "run")
    home.assert_verdict(home.write(file), "blocked", because=because)
    home.assert_verdict(home.write("run/notes"), "manual-only", because="no producer")


def test_both_ends_of_a_linked_settings_file_are_blocked(home):
    real = home.write("dotfiles/npmrc")
    home.assert_verdict(real, "manual-only", because="no producer")
    (home / ".npmrc").symlink_to(real)
    home.assert_verdict(real, "blocked", because="npm's settings")
