import shutil

import pytest

from cleanfw.testing import Home
from support.cli import cleanfw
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
    assert workspace.explain("ws/target/split").restore == "cargo build --profile split -p my-app"
    (cross,) = workspace.path.glob("ws/target/*-*-*/debug")
    assert workspace.explain(cross).restore == f"cargo build --target {cross.parent.name} -p my-lib"


@pytest.mark.parametrize(
    "name",
    [
        *("debug/other-name.sqlite", "debug/notes.d", "debug/other-name.bak", "debug/examples/out.png"),
        *("debug/deps/results.csv", "debug/build/notes.txt", "debug/incremental/notes.txt"),
        *("debug/deps/run-0123456789abcdef", "debug/examples/out-0123456789abcdef.d", "debug/deps/notes.d"),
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


def test_a_stripped_program_goes(home):
    needs("strip")
    target = crate(home, "app")
    home.run("strip", target / "debug/my-app", "-o", "stripped")
    (home / "stripped").replace(target / "debug/my-app")
    home.clean()
    assert not target.exists()


def test_only_folders_that_cargo_or_rustc_would_name_go_with_a_profile(home):
    profile = crate(home, "app") / "debug"
    for folder in ("deps/results", "build/mine", ".fingerprint/mine", "incremental/my-experiments"):
        home.write(profile / folder / "run1.csv")
        home.assert_verdict(profile, "manual-only", because=f"holds {folder}")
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


def test_a_users_file_that_borrows_a_real_hash_holds_back_its_profile(workspace):
    unit = next(workspace.path.glob("ws/target/debug/deps/it-*.d"))
    mine = workspace.write(unit.with_suffix(".csv"))
    try:
        workspace.assert_verdict(mine, "manual-only", because=mine.name)
    finally:
        mine.unlink()


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("my-lib/src/lib.rs", None, "lib.rs is gone"),
        ("my-app/examples/ex-one.rs", None, "examples/ex-one may be the last copy"),
        ("my-app/Cargo.toml", PACKAGE.format("my-app"), "no Cargo.toml has that target"),
    ],
)
def test_a_program_whose_source_or_target_is_gone_stays(workspace, name, text, reason):
    (workspace / "ws" / name).unlink()
    try:
        if text:
            workspace.write(f"ws/{name}", text)
        workspace.assert_verdict("ws/target/debug", "manual-only", because=reason)
    finally:
        workspace.write(f"ws/{name}", WORKSPACE[name])


def test_a_moved_project_is_cleaned_but_a_saved_profile_and_an_orphan_stay(home):
    crate(home, "old")
    (home / "old").rename(home / "app")
    home.assert_verdict("app/target", "recommended")
    shutil.copytree(home / "app/target/debug", home / "saved/v1")
    home.assert_verdict("saved/v1", "manual-only", because="copied away")
    for name in ("src", ".git"):
        shutil.rmtree(home / "app" / name)
    home.assert_verdict("app/target/debug", "manual-only", because="main.rs is gone")


def test_what_cargo_built_in_a_directory_without_a_tag_goes(home):
    notes = home.write("app/target/notes.txt")
    target = crate(home, "app")
    cargo(home, "app", "doc")
    assert not (target / "CACHEDIR.TAG").exists()
    home.clean()
    assert notes.exists() and not (target / "debug").exists() and not (target / "doc").exists()


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("build --release -p tool --features loud", "app/target/release/tool"),
        ("build --profile small -p tool --no-default-features", "app/target/small/tool"),
        ("build -p tool --example demo --target {platform}", "app/target/{platform}/debug/examples/demo"),
        ("build -p tool --target-dir ../elsewhere", "elsewhere/debug/tool"),
        ("test --no-run -p tool --features loud", "app/target/debug/tool"),
    ],
)
def test_the_way_back_gives_the_same_program(home, command, program):
    main = 'fn main() { print!("{} {} {}", cfg!(feature = "loud"), cfg!(feature = "std"), cfg!(flag)) }'
    workspace = '[workspace]\nmembers = ["tool", "broken"]\n[profile.small]\ninherits = "release"\n'
    features = '[features]\ndefault = ["std"]\nstd = []\nloud = []\n'
    for name, text in {
        "Cargo.toml": workspace,
        "tool/Cargo.toml": PACKAGE.format("tool") + features,
        "tool/src/main.rs": main,
        "tool/examples/demo.rs": main,
        "tool/tests/it.rs": "",
        "broken/Cargo.toml": PACKAGE.format("broken"),
        "broken/src/main.rs": "does not compile",
    }.items():
        home.write(f"app/{name}", text)
    home.environ |= {"RUSTUP_HOME": RUSTUP_HOME, "RUSTFLAGS": "--cfg flag"}
    platform = cargo(home, "app", "-vV").partition("host: ")[2].split()[0]
    cargo(home, "app", *command.format(platform=platform).split())
    del home.environ["RUSTFLAGS"]
    program = home / program.format(platform=platform)
    said, restore = home.run(program), home.explain(program).restore

    home.clean()

    assert not program.exists()
    home.run("sh", "-c", restore, cwd="app")
    assert home.run(program) == said


@pytest.mark.parametrize("folder", [".fingerprint/my-app-*", "build/my-app-*", "incremental/it-*/s-*/"])
def test_a_users_file_deep_in_a_profile_holds_it_back(workspace, folder):
    mine = workspace.write(next(workspace.path.glob(f"ws/target/debug/{folder}")) / "notes.txt")
    try:
        workspace.assert_verdict(mine, "manual-only", because="notes.txt, which Cargo did not build")
    finally:
        mine.unlink()


def test_restore_replays_the_receipt(home):
    home.environ["RUSTUP_HOME"] = RUSTUP_HOME
    target = crate(home, "app")
    cargo(home, "app", "build", "--release")
    cleanfw(home, "clean", "--yes", home.path)
    assert not target.exists()
    cleanfw(home, "restore", "--yes", home / "app")
    assert (target / "debug/my-app").exists() and (target / "release/my-app").exists()


def test_a_target_that_went_in_parts_is_restored_with_nothing_left_to_do_by_hand(home):
    target = crate(home, "p")
    home.write("p/target/signing.key")
    assert target / ".rustc_info.json" in [outcome.path for outcome in home.clean().outcomes]
    assert [outcome.path for outcome in home.cleaner().plan_restore(home / "p")] == [target / "debug"]
