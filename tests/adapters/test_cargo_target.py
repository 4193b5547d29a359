import shutil

import pytest

from cleanfw.testing import Home
from support.holding import lock_held
from support.projects import RUSTUP_HOME, cargo, crate
from support.tools import needs

PACKAGE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
WORKSPACE = {
    ".gitignore": "/target\n",
    "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["my-app", "my-lib", "mac"]\n'
    '[profile.split]\ninherits = "dev"\nsplit-debuginfo = "packed"\n',
    "my-app/Cargo.toml": PACKAGE.format("my-app") + '[[bin]]\nname = "other-name"\npath = "src/main.rs"\n',
    "my-app/src/main.rs": 'fn main() { print!("works") }',
    "my-app/build.rs": "fn main() {}",
    "my-app/examples/ex-one.rs": "fn main() {}",
    "my-app/tests/it.rs": "#[test] fn t() {}",
    "my-lib/Cargo.toml": PACKAGE.format("my-lib") + '[lib]\ncrate-type = ["lib", "cdylib", "staticlib"]\n',
    "my-lib/src/lib.rs": "pub mod m { pub trait T {} pub struct S; impl T for S {} pub type A = S; }\n"
    "#[macro_export] macro_rules! shout { () => {} }",
    "mac/Cargo.toml": PACKAGE.format("mac") + "[lib]\nproc-macro = true\n",
    "mac/src/lib.rs": "",
}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Built once. The tests that use it leave it as it was."""
    needs("cargo", "cargo-clippy")
    home = Home(tmp_path_factory.mktemp("workspace"))
    for name, text in WORKSPACE.items():
        home.write(f"ws/{name}", text)
    version = home.run("cargo", "-vV", env={"RUSTUP_HOME": RUSTUP_HOME})
    platform = version.partition("host: ")[2].split()[0]
    for command in (
        *("build --all-targets", "check", "clippy", "doc", "test --test it"),
        *("build --profile split -p my-app", f"build -p my-lib --target {platform}"),
        f"check -p my-lib --target {platform} --target-dir target/rust-analyzer",
    ):
        cargo(home, "ws", *command.split())
    home.commit("ws")
    return home


def test_a_workspace_of_every_kind_of_crate_is_recommended_whole(workspace):
    (finding,) = workspace.scan("ws/target").findings
    assert (finding.path, finding.verdict) == (workspace / "ws/target", "recommended")


def test_a_profile_says_how_it_is_rebuilt(workspace):
    assert workspace.explain("ws/target/split").restore == "cargo build --profile split"
    (cross,) = workspace.path.glob("ws/target/*-*-*/debug")
    assert workspace.explain(cross).restore == f"cargo build --target {cross.parent.name}"


@pytest.mark.parametrize(
    "name",
    [
        *("debug/other-name.sqlite", "debug/notes.d", "debug/other-name.bak", "debug/examples/out.png"),
        *("debug/deps/results.csv", "debug/build/notes.txt", "debug/incremental/notes.txt"),
        *("doc/my_lib/guide.html", "doc/index.html", "doc/static.files/custom.css", "doc/CNAME"),
    ],
)
def test_a_users_file_holds_back_only_its_own_folder(workspace, name):
    mine = workspace.write(f"ws/target/{name}", b"\x7fELF, or see /usr/notes")
    try:
        verdicts = {
            one.path.name: one.verdict
            for one in workspace.scan("ws/target").findings
            if one.path.parent.name == "target"
        }
    finally:
        mine.unlink()
    assert verdicts[name.partition("/")[0]] == "manual-only"
    assert verdicts["split"] == "recommended"


def test_renamed_and_stripped_programs_go_and_are_built_again(home):
    needs("strip")
    target = crate(home, "app")
    home.write("app/Cargo.toml", PACKAGE.format("new-name"))
    cargo(home, "app", "build")
    home.run("strip", target / "debug/new-name", "-o", "stripped")
    (home / "stripped").replace(target / "debug/new-name")
    home.clean()
    assert not target.exists()
    cargo(home, "app", "run")


def test_only_folders_that_cargo_or_rustc_would_name_go_with_a_profile(home):
    profile = crate(home, "app") / "debug"
    for folder in ("deps/results", "build/mine", ".fingerprint/mine", "incremental/my-experiments"):
        home.write(profile / folder / "run1.csv")
        home.assert_verdict(profile, "manual-only", because=f"holds {folder},")
        shutil.rmtree(profile / folder)
    for folder in ("deps/rmetaAb3xYz", "examples/rustc0Qw9zz", "build/my-app/0123456789abcdef"):
        home.write(profile / folder / "lib.rmeta")
    home.assert_verdict(profile, "recommended")


def test_a_saved_copy_of_the_program_stays(home):
    target = crate(home, "app")
    shutil.copy(target / "debug/my-app", target / "debug/my-app-v1")
    home.assert_verdict(target / "debug", "manual-only", because="my-app-v1")


def test_packaged_crates_stay_and_so_does_the_tag(home):
    target = crate(home, "app")
    cargo(home, "app", "package")
    home.clean()
    assert sorted(path.name for path in target.iterdir()) == ["CACHEDIR.TAG", "package"]
    assert (target / "package/my-app-0.1.0.crate").exists()


def test_a_separate_build_directory_goes_with_its_products(home):
    home.environ["CARGO_BUILD_BUILD_DIR"] = str(home / "built")
    target = crate(home, "app")
    saved = shutil.copy(target / "debug/my-app", target / "debug/my-app.old")
    home.assert_verdict(target / "debug", "manual-only", because="my-app.old")
    saved.unlink()
    home.clean()
    assert not target.exists() and not (home / "built").exists()


def test_a_profile_stays_while_cargo_holds_its_lock(home):
    target = crate(home, "app")
    with lock_held(target / "debug/.cargo-lock"):
        home.clean()
    assert (target / "debug/my-app").exists()
