import os
import shutil

import pytest

from support.conda_channel import ARCHIVE, channel
from support.edits import EDITS
from support.projects import bytecode, trashed
from support.python_index import serving
from support.tools import needs

PKGS = "micromamba/pkgs"


@pytest.fixture
def url():
    with serving(channel()) as address:
        yield f"{address}/c"


def create(home, url, name="env", *options):
    needs("micromamba")
    home.run(
        *("micromamba", "create", "--yes", "--quiet", "--root-prefix", home / "micromamba"),
        *("--prefix", home / name, "--override-channels", "--channel", url, *options, "alpha"),
    )


def archive(home, root=PKGS):
    (found,) = (home / root).rglob(ARCHIVE)
    return found


def test_archives_go_and_environments_still_work(home, url):
    create(home, url)
    packed = archive(home)
    inside = bytecode(home, "env/lib/tool")
    mine = home.write(f"{PKGS}/mine-1.0-0.tar.bz2")
    home.assert_verdict("env", "blocked", because="conda env remove")
    home.assert_verdict(mine, "manual-only", because="only copy")

    home.clean()

    assert not packed.exists()
    assert not list(home.path.glob(f"{PKGS}/cache/*.json"))
    assert (packed.parent / "alpha-1.0-0/bin/alpha").exists(), "an environment records it"
    assert mine.exists()
    assert inside.exists()
    create(home, url, "second")
    assert home.run(home / "env/bin/alpha") == home.run(home / "second/bin/alpha") == "1\n"


def test_an_installation_protects_itself_but_not_its_archives(home, url):
    create(home, url, "micromamba/envs/one")
    home.write("micromamba/conda-meta/history")
    caches = [bytecode(home, f"micromamba/{folder}") for folder in ("lib/tool", "share", "envs/one/lib")]
    packed = archive(home)
    home.clean()
    assert all(cache.exists() for cache in caches)
    assert not packed.exists()


def test_an_environment_in_the_trash_is_only_trash(home):
    payload = trashed(home, "env", files=["conda-meta/history", "bin/alpha"])
    home.assert_verdict(payload, "recommended")


def test_a_changed_archive_stays_even_with_its_mtime_restored(home, url):
    create(home, url)
    packed = archive(home)
    before = packed.stat()
    packed.write_bytes(packed.read_bytes()[::-1])
    home.assert_verdict(packed, "manual-only", because="differs")
    os.utime(packed, ns=(before.st_atime_ns, before.st_mtime_ns))
    home.clean()
    assert packed.exists()


@pytest.mark.parametrize("record", ["", "[]", '{"sha256": 1, "size": []}', '{"url": "https://x.invalid"}'])
def test_a_malformed_record_proves_nothing(home, url, record):
    create(home, url)
    archive(home).with_name("alpha-1.0-0").joinpath("info/repodata_record.json").write_text(record)
    assert home.assert_verdict(archive(home), "manual-only").ownership == "authoritative"


def test_an_archive_from_a_local_channel_goes_only_while_the_channel_has_it(home):
    for path, content in channel().items():
        home.write(path[1:], content)
    create(home, (home / "c").as_uri())
    home.assert_verdict(archive(home), "recommended")
    archive(home, "c").unlink()
    home.assert_verdict(archive(home), "manual-only", because="no longer has it")


def unpacked(home, url):
    """A package that no environment uses any more."""
    create(home, url)
    shutil.rmtree(home / "env")
    return archive(home).with_name("alpha-1.0-0")


def test_a_package_that_no_environment_uses_goes(home, url):
    package = unpacked(home, url)
    home.clean()
    assert not package.exists()
    create(home, url)
    assert home.run(home / "env/bin/alpha") == "1\n"


@pytest.mark.parametrize("edit", EDITS)
def test_a_changed_package_stays(home, url, edit):
    package = unpacked(home, url)
    EDITS[edit](package / "bin/alpha")
    home.assert_verdict(package, "manual-only", because="file was")
    home.clean()
    assert package.exists()


def test_a_symbolic_link_holds_back_only_its_package(home, url):
    create(home, url, "env", "--always-softlink")
    packed = archive(home)
    home.assert_verdict(packed.with_name("alpha-1.0-0"), "manual-only", because="env/bin/alpha points into")
    home.clean()
    assert not packed.exists()
    assert home.run(home / "env/bin/alpha") == "1\n"


@pytest.mark.parametrize("moved", ["the cache", "the package"])
def test_a_package_keeps_its_bytecode_wherever_it_lies(home, url, moved):
    package = unpacked(home, url)
    (home / PKGS if moved == "the cache" else package).rename(home / "elsewhere")
    package = next((home / "elsewhere").rglob("info")).parent
    cache = bytecode(home, package / "lib/tool")
    home.clean()
    home.clean(cache)
    assert cache.exists()
    shutil.rmtree(package / "info")
    home.assert_verdict(cache, "recommended")


@pytest.mark.parametrize("file", [".conda/condarc", ".config/conda/condarc.d/a.yml", "miniforge3/.condarc"])
def test_every_settings_file_is_read_and_its_variables_expanded(home, file):
    home.write(file, "pkgs_dirs: [$HOME/$WHERE]")
    home.environ["WHERE"] = "there"
    home.write("there/urls.txt")
    assert home.cleaner().roots("conda") == [home / "there"]


def test_pixis_cache_goes_but_for_a_changed_package(home, url):
    needs("pixi")
    home.run("pixi", "init", "--channel", url, "p")
    home.run("pixi", "add", "alpha", cwd="p")
    package = home / ".cache/rattler/cache/pkgs/alpha-1.0-0"
    mine = home.write(package / "bin/mine")
    home.assert_verdict(package, "manual-only", because="added: bin/mine")
    mine.unlink()

    home.clean(".cache")

    assert not package.exists()
    assert not list(home.path.glob(".cache/rattler/cache/repodata/*.json"))
    home.assert_verdict(f"{package}.lock", "blocked", because="pixi controls")
    assert home.run(home / "p/.pixi/envs/default/bin/alpha") == "1\n"
    shutil.rmtree(home / "p/.pixi/envs")
    assert home.run("pixi", "run", "alpha", cwd="p") == "1\n"


@pytest.mark.parametrize(
    "form", ["pkgs_dirs:\n  # big disk\n  - {}  # here\nx: y\n", "pkgs_dirs: ['{}']\r\n"]
)
def test_the_folder_in_the_users_settings_is_found(home, url, form):
    home.write(".condarc", form.format(home / "elsewhere"))
    create(home, url)
    home.assert_verdict(archive(home, "elsewhere"), "recommended")
