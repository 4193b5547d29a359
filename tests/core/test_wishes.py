"""Keep rules, excluded folders, and the markers of version control systems."""

import pytest

from cleanfw import Config, InputError
from cleanfw.testing import Home
from support.projects import bytecode


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home", installed=["git", "bytecode"])


def names(report):
    return sorted(finding.path.parent.name for finding in report.select())


def test_a_keep_rule_may_have_braces(home):
    for name in ("a", "b", "c", "{d,e}"):
        bytecode(home, f"src/{name}")
    home.config = Config(keep=["~/src/{a, b}", "~/src/{d,e}"])
    assert names(home.scan()) == ["c"]
    home.config = Config(keep=["~/" + "{a,b}" * 20])
    with pytest.raises(InputError, match="alternatives"):
        home.scan()


@pytest.mark.parametrize(
    ("rule", "warns"),
    [("~/scr/demo", True), ("~/scr/*/x", True), ("~/SRC/demo", False), ("~/src/*/x", False), ("*.db", False)],
)
def test_a_keep_rule_whose_fixed_start_is_missing_gets_a_warning(home, rule, warns):
    bytecode(home, "src/demo")
    home.config = Config(keep=[rule])
    assert any(rule in warning for warning in home.scan().warnings) == warns


def test_another_users_rules_and_hidden_folders_count_in_their_home(home, tmp_path):
    theirs = Home(tmp_path / "theirs")
    for name in ("kept", "free", ".plugins/one"):
        bytecode(theirs, name)
    theirs.write(".config/cleanfw/config.toml", 'keep = ["~/kept"]')
    assert names(home.cleaner().scan(theirs.path)) == ["free"]
    theirs.write(".config/cleanfw/config.toml", "keep = [")
    report = home.cleaner().scan(theirs.path)
    assert names(report) == []
    assert "keep rules are unknown" in report.warnings[0]


def test_an_excluded_folder_is_not_walked_and_what_holds_it_stays(home):
    for name in "abc":
        bytecode(home, name)
    everything = home.scan().entries
    home.config = Config(exclude=["~/b/", "c/__pycache__/later"])
    report = home.scan()
    assert (names(report), report.entries) == (["a"], everything - 3)
    home.assert_verdict("c/__pycache__", "manual-only", because="is excluded")
    assert home.scan("b").findings == ()
    assert home.explain("b").reason == "is excluded, so it was not searched"


def test_settings_can_be_extended_without_losing_the_users(home):
    config = Config(keep=["~/a"]).extend(keep=home / "b", keep_models=False)
    assert (config.keep, config.keep_models) == (("~/a", str(home / "b")), False)


@pytest.mark.parametrize(
    ("file", "system"),
    [
        ("_MTN/format", "Monotone"),
        (".bk/BitKeeper/etc/config", "BitKeeper"),
        (".plastic/plastic.workspace", "Plastic"),
        (".p4config", "Perforce"),
        ("$tf/properties.tf1", "TFVC"),
        ("RCS/mod.py,v", "RCS"),
        ("SCCS/s.mod.py", "SCCS"),
        ("RCS/notes.txt", None),
        (".tf", None),
    ],
)
def test_nothing_is_recommended_under_another_version_control_system(home, file, system):
    cache = bytecode(home, "p/pkg")
    home.write(f"p/{file}")
    home.assert_verdict(cache, "manual-only" if system else "recommended", because=system or "")
