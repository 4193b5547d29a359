"""Declared caches, and the places where they lie."""

import os
from datetime import timedelta

import pytest

from cleanfw import Unproven
from cleanfw.kit import Cache, Expand, Files, Folders, Store, env, every, first, setting, xdg

SETTINGS = first(env("TOY_CONFIG"), xdg("config", "toy/settings"))


def finished(path, host):
    return None if host.is_file(f"{path}/done") else Unproven(path, "is half unpacked")


def toy(home, *places):
    entries = (Files(r"(?P<entry>[0-9a-f]{4})(\.body)?", starts=b"toy"), Folders(r"pkg/\w+", finished))
    store = Store("data", "Toy's downloads", entries, own="VERSION")
    home.adapters["toy"] = Cache(tool="Toy", roots=every(xdg("cache", "toy"), *places), stores=(store,))


def names(home):
    top = home / ".cache/toy/data"
    return sorted(str(path.relative_to(top)) for path in top.rglob("*") if path.is_file())


def test_only_entries_go(home):
    toy(home)
    for name in ("00aa", "VERSION", "notes.txt", "pkg/one/done", "pkg/two/part"):
        home.write(f".cache/toy/data/{name}", "toy")
    home.write(".cache/toy/data/beef", "only named like an entry")
    home.clean()
    assert names(home) == ["VERSION", "beef", "notes.txt", "pkg/two/part"]


def test_a_folder_of_strangers_files_is_spared_whole(home):
    toy(home)
    for name in ("00aa", "mine/a", "mine/deep/b"):
        home.write(f".cache/toy/data/{name}", "toy")
    (empty := home / ".cache/toy/data/mine/empty").mkdir()
    assert home.assert_verdict(empty, "blocked", because="does not belong").path == empty.parent
    home.clean()
    assert names(home) == ["mine/a", "mine/deep/b"]
    assert empty.exists()


def test_a_link_holds_back_its_entry_and_what_is_tied_to_that(home):
    entries = (Folders(r"pkg/\w+", finished), Files(r"(?P<entry>by-name/\w+)(\.note)?", links=True))
    store = Store("data", "Toy's packages", entries, linkable=True)
    home.adapters["toy"] = Cache(tool="Toy", roots=xdg("cache", "toy"), stores=(store,))
    for name in ("one", "two"):
        home.write(f".cache/toy/data/pkg/{name}/done")
        home.write(f".cache/toy/data/by-name/{name}.note").with_suffix("").symlink_to(f"../pkg/{name}")
    (home / "link").symlink_to(".cache/toy/data/pkg/one/done")
    home.assert_verdict(".cache/toy/data/pkg/one", "manual-only", because="link points into")
    home.clean(".cache")
    assert names(home) == ["by-name/one.note", "pkg/one/done"]
    assert (home / ".cache/toy/data/by-name/one/done").exists()


def test_an_age_filter_takes_old_entries_whole(home):
    toy(home)
    for name in ("00aa", "00aa.body", "00bb", "00bb.body"):
        os.utime(home.write(f".cache/toy/data/{name}", "toy"), None if name == "00bb" else (1e9, 1e9))
    cleaner = home.cleaner()
    report = cleaner.scan(home.path, older_than=timedelta(days=30))
    cleaner.apply(cleaner.plan(report, report.select(older_than=timedelta(days=30))))
    assert names(home) == ["00bb", "00bb.body"]


@pytest.mark.parametrize(
    ("syntax", "text"),
    [
        ("toml", '\ufeff[a]\r\ndir = "~/$WHERE"'),
        ("yaml", "a:\n  dir:\n    - ~/${WHERE}/"),
        ("ini", "[a]\nDIR: ~/$WHERE"),
        ("json", '{"a": {"dir": "~/$WHERE"}}'),
    ],
)
@pytest.mark.parametrize("expand", [Expand.TILDE | Expand.VARIABLES, Expand.TILDE, Expand.VARIABLES])
def test_a_setting_is_expanded_only_as_declared(home, syntax, text, expand):
    toy(home, setting(SETTINGS, syntax, "*", "dir", expand=expand))
    home.environ["WHERE"] = "there"
    home.write(".config/toy/settings", text)
    home.write("there/data/00aa", "toy")
    assert home.cleaner().roots("toy") == [home / "there"] * (len(expand) == 2)


@pytest.mark.parametrize("syntax", ["toml", "yaml", "ini", "json"])
@pytest.mark.parametrize("text", ["[" * 100_000, "\0\x01", "a: [", "- 1"], ids=range(4))
def test_malformed_settings_name_nothing(home, syntax, text):
    toy(home, setting(SETTINGS, syntax, "a"))
    home.write(".config/toy/settings", text)
    assert home.cleaner().roots("toy") == []
