import gzip
import os
import shutil
import tarfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cleanfw_adapters.rust.cargo_home.index import listed_checksum
from support.cargo_registry import publish, serving
from support.edits import EDITS
from support.holding import lock_held
from support.projects import RUSTUP_HOME
from support.tools import needs

CRATES = {"Alpha-2": ("1.0.0", "al/ph/alpha-2"), "abc": ("0.2.0-rc.1+x", "3/a/abc"), "b": ("3.0.0", "1/b")}


def cargo(home, *arguments):
    return home.run("cargo", *arguments, "--quiet", cwd="app", env={"RUSTUP_HOME": RUSTUP_HOME})


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    needs("cargo")
    folder = tmp_path_factory.mktemp("registry")
    for name, (version, index_path) in CRATES.items():
        publish(folder, name, version, index_path)
    with serving(folder) as config:
        yield config


@pytest.fixture
def fetched(home, registry):
    home.write(".cargo/config.toml", registry)
    wanted = "".join(f'{name} = "={version.partition("+")[0]}"\n' for name, (version, _) in CRATES.items())
    home.write("app/Cargo.toml", f'[package]\nname = "app"\nedition = "2021"\n[dependencies]\n{wanted}')
    home.write("app/src/main.rs", 'fn main() { print!("{}", b::N + abc::N) }\n')
    cargo(home, "fetch")
    (source,) = home.path.glob(".cargo/registry/src/*/b-3.0.0")
    (archive,) = home.path.glob(".cargo/registry/cache/*/b-3.0.0.crate")
    return source, archive


def test_crates_go_and_the_project_builds_again(home, fetched):
    kept = ["bin/tool", "credentials.toml", ".crates2.json", "git/db/dep-1/packed", "registry/notes.txt"]
    kept += [fetched[0].with_name("mine.txt"), fetched[1].with_name("mine.crate")]
    kept = [home.write(home / ".cargo" / name) for name in kept] + [home / ".cargo/config.toml"]
    assert home.assert_verdict(fetched[1], "recommended").recovery == "download"

    home.clean(".cargo")

    assert sorted(path.name for path in home.path.glob(".cargo/registry/[cs]*/*/*")) == [
        "mine.crate",
        "mine.txt",
    ]
    for path in kept:
        home.assert_verdict(path, "blocked")
    assert cargo(home, "run") == "2"


@pytest.mark.parametrize(
    ("name", "reason"), [("src/lib.rs", "edited: src/lib.rs"), ("src/fix.rs", "added: src/fix.rs")]
)
def test_an_edited_crate_stays_with_its_archive(home, fetched, name, reason):
    source, archive = fetched
    edited = home.write(source / name, "pub const N: u8 = 5;\n")
    os.utime(edited, (home.clock.now() + 60,) * 2)
    home.assert_verdict(source, "manual-only", because=reason)
    home.clean(".cargo")
    assert list(source.parent.iterdir()) == [source]
    assert edited.exists() and archive.exists()


@pytest.mark.parametrize("edit", EDITS)
def test_every_kind_of_edit_keeps_its_crate(home, fetched, edit):
    source, archive = fetched
    EDITS[edit](source / "src/lib.rs")
    home.clean(".cargo")
    assert list(source.parent.iterdir()) == [source] and archive.exists()


def test_an_edit_that_times_do_not_show_is_caught_before_removal(home, fetched):
    source, archive = fetched
    edited = home.write(source / "src/lib.rs", "pub const N: u8 = 5;\n")
    (source / ".cargo-ok").touch()
    home.assert_verdict(source, "recommended")
    run = home.clean(".cargo")
    assert any("edited: src/lib.rs" in outcome.reason for outcome in run.outcomes)
    assert edited.exists() and archive.exists()


def test_an_archive_that_the_index_does_not_list_stays_and_still_builds_offline(home, fetched):
    source, archive = fetched
    (entry,) = home.path.glob(".cargo/registry/index/*/.cache/1/b")
    listed = entry.read_bytes()
    entry.unlink()
    home.assert_verdict(archive, "manual-only", because="only copy")
    assert home.assert_verdict(source, "recommended").recovery == "rebuild"
    home.clean(source)
    assert not source.exists()
    entry.write_bytes(listed)
    assert cargo(home, "run", "--offline") == "2"


def test_a_changed_archive_and_a_copy_without_one_stay(home, fetched):
    source, archive = fetched
    shutil.rmtree(source)
    archive.write_bytes(archive.read_bytes()[:-1] + b"!")
    home.assert_verdict(archive, "manual-only", because="hash differs")
    archive.with_name("Alpha-2-1.0.0.crate").unlink()
    home.assert_verdict(source.with_name("Alpha-2-1.0.0"), "manual-only", because="archive is gone")


@pytest.mark.parametrize("lock", [".package-cache", ".package-cache-mutate"])
def test_nothing_goes_while_cargo_holds_a_lock(home, fetched, lock):
    with lock_held(home / ".cargo" / lock):
        before = home.snapshot()
        run = home.clean(".cargo")
    assert [outcome.status for outcome in run.outcomes] == ["skipped"] * len(CRATES)
    assert home.snapshot() == before


def test_cargo_home_can_be_moved(home, fetched):
    (home / ".cargo").rename(home / "rust")
    home.environ["CARGO_HOME"] = f"{home / 'rust'}/"
    home.clean("rust")
    assert not list(home.path.glob("rust/registry/[cs]*/*/*"))


def test_a_huge_file_is_not_read(home, fetched):
    for path, reason in ((fetched[0] / "src/lib.rs", "cannot be read"), (fetched[1], "larger than")):
        size = path.stat().st_size
        os.truncate(path, 1 << 38)
        home.assert_verdict(fetched[0], "manual-only", because=reason)
        os.truncate(path, size)


def _long_name_header(size):
    member = tarfile.TarInfo("././@LongLink")
    member.type, member.size = tarfile.GNUTYPE_LONGNAME, size
    return gzip.compress(member.tobuf(tarfile.GNU_FORMAT))


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(content=st.binary() | st.binary().map(gzip.compress) | st.just(_long_name_header(1 << 40)))
def test_a_malformed_archive_proves_nothing(home, fetched, content):
    source, archive = fetched
    archive.write_bytes(content)
    os.utime(source / "src/lib.rs", (home.clock.now() + 60,) * 2)
    home.assert_verdict(source, "manual-only", because="archive")


@given(st.binary(), st.binary())
def test_a_malformed_index_lists_nothing(before, record):
    assert listed_checksum(before + b"\x001.0.0\0" + record, "1.0.0") == ""


def depend_on(home, dependency):
    needs("cargo")
    home.write("app/Cargo.toml", f'[package]\nname = "app"\nedition = "2021"\n[dependencies]\n{dependency}\n')
    home.write("app/src/main.rs", 'fn main() { print!("{}", b::N) }\n')
    cargo(home, "fetch")


def test_a_crate_stays_once_its_local_registry_is_gone(home):
    publish(home / "registry", "b", "3.0.0", "1/b")
    home.write("registry/config.json", f'{{"dl": "{(home / "registry/crates").as_uri()}"}}')
    home.commit("registry")
    home.write(".cargo/config.toml", f'[registries.mine]\nindex = "{(home / "registry").as_uri()}"\n')
    depend_on(home, 'b = { version = "3", registry = "mine" }')
    (archive,) = home.path.glob(".cargo/registry/cache/*/b-3.0.0.crate")
    home.assert_verdict(archive, "recommended")
    shutil.rmtree(home / "registry")
    home.assert_verdict(archive, "manual-only", because="local registry no longer has it")
    home.clean(".cargo")
    assert cargo(home, "run", "--offline") == "1"


@pytest.fixture
def checkout(home):
    home.write("b/Cargo.toml", '[package]\nname = "b"\nedition = "2021"\n')
    home.write("b/src/lib.rs", "pub const N: u8 = 1;\n")
    home.write("b/.gitignore", "*.txt\n")
    home.commit("b")
    depend_on(home, f'b = {{ git = "{(home / "b").as_uri()}" }}')
    shutil.rmtree(home / "b")
    return next(home.path.glob(".cargo/git/checkouts/*/*"))


def test_a_git_checkout_goes_and_comes_back_from_the_clone(home, checkout):
    home.clean(".cargo")
    assert not checkout.exists()
    assert cargo(home, "run", "--offline") == "1"


@pytest.mark.parametrize("edit", EDITS)
def test_every_kind_of_edit_keeps_its_checkout(home, checkout, edit):
    EDITS[edit](checkout / "src/lib.rs")
    home.clean(".cargo")
    assert (checkout / "Cargo.toml").exists()


def test_a_checkout_with_a_commit_of_its_own_or_without_a_clone_stays(home, checkout):
    (clone,) = home.path.glob(".cargo/git/db/*")
    clone.rename(home / "aside")
    home.assert_verdict(checkout, "manual-only", because="clone is gone")
    (home / "aside").rename(clone)
    home.write(checkout / ".git/info/exclude", ".cargo-ok\n")
    home.commit(checkout)
    home.assert_verdict(checkout, "manual-only", because="made here")


def test_cargos_locks_are_known_as_locks(home, fetched):
    assert home.explain(".cargo/.package-cache").category == "lock"
