"""The store and metadata cache of the real pnpm. `pnpm12` is pnpm 12 under another name."""

import fcntl
import hashlib
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from support.npm_registry import clean, files_in, loads, project, serving, skipped, tarball

both_versions = pytest.mark.parametrize("pnpm", ["pnpm", "pnpm12"])


@pytest.fixture(autouse=True)
def _registry(home):
    with serving(home):
        yield


def store_of(home):
    (store,) = (home / ".local/share/pnpm/store").iterdir()
    return store


def holds(folder, text):
    return any(text.encode() in path.read_bytes() for path in files_in(folder / "files"))


@both_versions
@pytest.mark.parametrize("method", ["hardlink", "copy"])
def test_a_remaining_tree_keeps_working_and_stays_provable(home, pnpm, method):
    home.write("kept/pnpm-workspace.yaml", f"packageImportMethod: {method}\n")
    kept = project(home, "kept", pnpm, "plain")
    project(home, "app", pnpm, "extra")
    marker = home.write("kept/.cleanfw-keep")
    assert not skipped(home.clean())
    assert not holds(store_of(home), "extra@1.0.0")
    assert holds(store_of(home), "plain@2.0.0")
    home.run("node", "-e", "require('plain')", cwd="kept")
    home.write("app/pnpm-workspace.yaml", "verifyStoreIntegrity: false\n")
    home.run(pnpm, "add", "plain", cwd="app")  # what is left of the index must not mislead pnpm
    home.run("node", "-e", "require('plain'), require('extra')", cwd="app")

    marker.unlink()
    assert not skipped(home.clean())
    assert not kept.exists() and not files_in(store_of(home))


@both_versions
def test_foreign_files_edits_and_only_copies_stay(home, pnpm):
    home.write("mine.tgz", tarball("mine"))
    home.write("source/package.json", '{"name": "cloned", "version": "1.0.0"}')
    home.write("source/index.js", "// only in Git\n")
    home.commit("source")
    tree = project(home, "app", pnpm, "plain", "extra", "../mine.tgz", f"git+file://{home / 'source'}")
    home.assert_verdict(tree, "manual-only", because="may be the only copy: cloned")
    (tree / "extra/index.js").write_text("// edited through the link\n")
    shutil.rmtree(tree)
    store = store_of(home)
    document = next(path for path in files_in(home / ".cache/pnpm") if path.stem == "plain")
    foreign = [home.write(store / name) for name in ("notes.txt", "files/notes.txt", "files/00/notes.txt")]
    foreign.append(home.write(document.with_name("notes.json"), '{"mine": true}'))

    before = home.snapshot()
    home.scan()
    assert home.snapshot() == before
    assert not skipped(home.clean())
    assert all(path.exists() for path in foreign) and not document.exists()
    assert all(holds(store, text) for text in ("mine@1.0.0", "only in Git", "edited through the link"))
    assert not holds(store, "plain@2.0.0")


@both_versions
def test_a_project_that_runs_from_the_store_holds_back_only_its_own_packages(home, pnpm):
    home.write("app/pnpm-workspace.yaml", "enableGlobalVirtualStore: true\n")
    tree = project(home, "app", pnpm, "plain")
    store = store_of(home)
    assert (tree / "plain").resolve().is_relative_to(store)
    home.assert_verdict(tree, "manual-only", because="its packages lie outside it")
    shutil.rmtree(project(home, "idle", pnpm, "extra"))
    assert not skipped(home.clean())
    assert loads(home, "plain") == "plain@2.0.0"
    assert holds(store, "plain@2.0.0") and not holds(store, "extra@1.0.0")


@both_versions
def test_an_age_filter_takes_the_old_packages(home, pnpm):
    shutil.rmtree(project(home, "old", pnpm, "plain"))
    for path in files_in(store_of(home)):
        os.utime(path, (0, 0))
    shutil.rmtree(project(home, "new", pnpm, "extra"))
    assert not skipped(clean(home, older_than=timedelta(days=30)))
    assert holds(store_of(home), "extra@1.0.0") and not holds(store_of(home), "plain@2.0.0")
    home.run(pnpm, "install", "--offline", cwd="new")


@both_versions
def test_global_packages_are_blocked_and_keep_working(home, pnpm):
    pnpm_home = home / ".local/share/pnpm"
    home.environ |= {
        "PNPM_HOME": str(pnpm_home),
        "PATH": f"{pnpm_home}:{pnpm_home}/bin:{home.environ['PATH']}",
    }
    home.run(pnpm, "add", "--global", "@scope/tool")
    shutil.rmtree(project(home, "idle", pnpm, "extra"))
    home.assert_verdict(pnpm_home / "global", "blocked", because="pnpm's global packages")
    assert not skipped(home.clean())
    assert home.run("tool") == "ran\n" and not holds(store_of(home), "extra@1.0.0")


def test_an_install_by_pnpm_12_holds_the_store(home):
    shutil.rmtree(project(home, "app", "pnpm12", "plain"))
    store = store_of(home)
    name = hashlib.sha256(bytes(store)).hexdigest()
    with open(f"/tmp/pnpm-store-operation-locks-{store.stat().st_uid}/{name}.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        assert "lock" in skipped(home.clean())[store]
    assert holds(store, "plain@2.0.0")


def test_rows_that_are_only_in_the_databases_log_count(home):
    folder = home.write(".local/share/pnpm/store/v11/files/00/" + "0" * 126).parents[2]
    with closing(sqlite3.connect(home / "index.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE package_index (key TEXT, data BLOB)")
        rows = [(f"sha512-A\tp{number}@1.0.0", bytes(3000)) for number in range(20)]
        database.executemany("INSERT INTO package_index VALUES (?, ?)", rows)
        database.execute("PRAGMA wal_checkpoint(RESTART)")
        database.execute("DELETE FROM package_index")
        local = b"\x81\xa5files\x81\xa1a\x81\xa6digest\xd9\x80" + b"0" * 128
        database.execute("INSERT INTO package_index VALUES (?, ?)", ("sha512-A\tfile:mine.tgz", local))
        for name in ("index.db", "index.db-wal"):
            shutil.copy(home / name, folder)
    before = home.snapshot()
    home.assert_verdict(folder, "manual-only", because="only packages from local files or Git")
    assert home.snapshot() == before


def test_a_damaged_database_keeps_the_store(home):
    home.write(".local/share/pnpm/store/v11/files/00/" + "0" * 126)
    home.write(
        ".local/share/pnpm/store/v11/index.db", "not a database, but long enough to be taken for one\n" * 9
    )
    home.assert_verdict(store_of(home), "manual-only", because="cannot read")


@pytest.mark.parametrize(
    ("file", "line"),
    [
        (".npmrc", "store-dir=~/disk/store"),
        (".config/pnpm/rc", "store-dir = ${HOME}/disk/store/"),
        (".config/pnpm/config.yaml", "storeDir: '~/disk/store' # moved"),
    ],
)
def test_a_configured_store_is_found(home, file, line):
    home.write(file, f"{line}\n")
    home.write("disk/store/v10/files/.keep")
    assert home / "disk/store" in home.cleaner().roots("pnpm")
