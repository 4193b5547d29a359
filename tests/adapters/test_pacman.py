import gzip
import lzma

import pytest
import zstandard

from support.edits import EDITS
from support.system_roots import filled_pacman, pacman, pacman_repository, serving

ALPHA, BETA = (f"{name}-1-1-any.pkg.tar.gz" for name in ("alpha", "beta"))


@pytest.fixture
def cache(home):
    return filled_pacman(home)


def test_listed_archives_go_with_their_signatures_and_come_back(home, cache):
    home.write(cache / f"{ALPHA}.sig")
    mine = {home.write(cache / name) for name in ("mine-1-1-any.pkg.tar.zst", "notes.txt")}
    pacman_repository(home, "alpha")
    with serving(home / "repository") as server:
        pacman(home, server, "-Syy")
        home.clean()
        assert set(cache.iterdir()) == {cache / BETA, *mine}
        home.assert_verdict(cache / BETA, "manual-only", because="only copy")
        pacman(home, server, "-Sw", "alpha")
    assert (cache / ALPHA).exists()


@pytest.mark.parametrize("edit", ["append", "same size", "cp -p"])
def test_a_changed_archive_stays(home, cache, edit):
    EDITS[edit](cache / ALPHA)
    home.clean()
    assert list(cache.iterdir()) == [cache / ALPHA]


@pytest.mark.parametrize("compress", [bytes, lzma.compress, zstandard.compress])
def test_a_database_may_have_any_compression_but_no_damage(home, cache, compress):
    database = home / "root/db/sync/test.db"
    intact = database.read_bytes()
    database.write_bytes(compress(gzip.decompress(intact)))
    home.assert_verdict(cache / ALPHA, "recommended")
    database.write_bytes(intact[:-20])
    assert home.assert_verdict(cache / ALPHA, "blocked", because="is damaged").ownership == "incomplete"


def test_a_cache_that_is_itself_the_repository_stays(home, cache):
    pacman(home, cache.as_uri(), "-Sl")
    home.assert_verdict(cache / ALPHA, "manual-only", because="no other copy")


def test_nothing_goes_while_pacman_runs(home, cache):
    home.write("root/db/db.lck", "")
    home.assert_verdict(cache / ALPHA, "manual-only", because="holds the lock")
