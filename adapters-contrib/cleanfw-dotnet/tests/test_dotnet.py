import os
import random
from contextlib import contextmanager

import pytest

from cleanfw.testing import assert_conforms
from cleanfw_dotnet.symbols import source_files

PACKAGE = ".nuget/packages/my.lib/1.0.0"


@pytest.fixture
def output(home):
    return next(home.path.glob("app/bin/Release/*"))


@contextmanager
def replaced(path, content=None):
    """For the length of the block the file has this content, or is gone."""
    before = path.read_bytes() if path.exists() else None
    path.unlink() if content is None else path.write_bytes(content)
    try:
        yield
    finally:
        path.unlink() if before is None else path.write_bytes(before)


def test_compiled_files_and_packages_go_and_come_back_while_data_stays(home, output):
    mine = {output / "a.db", home.write(output / "Mine.dll", b"MZ")}
    restore = home.assert_verdict(output, "recommended").restore

    assert home.clean().ok

    assert {path for path in output.iterdir() if path.suffix != ".json"} == mine
    assert not (home / PACKAGE).exists() and not list(home.path.glob("app/obj/**/*.dll"))
    home.run("sh", "-c", restore, cwd="app")
    assert home.run(output / "app") == "7"


@pytest.mark.parametrize("name", ["Main.cs", "app.csproj"])
def test_a_program_whose_source_is_gone_stays(home, output, name):
    with replaced(home / "app" / name):
        home.assert_verdict(output, "manual-only", because=f"source is gone: {name}")


@pytest.mark.parametrize("name", ["app.dll", "My.Lib.dll"])
def test_an_assembly_that_was_replaced_is_spared(home, output, name):
    before = (output / name).stat()
    os.utime(output / name, (home.clock.now() + 3600,) * 2)
    try:
        assert home.assert_verdict(output / name, "manual-only").path == output / name
    finally:
        os.utime(output / name, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_package_stays_once_its_feed_has_lost_it(home):
    home.assert_verdict(PACKAGE, "recommended")
    with replaced(home / "feed/My.Lib.1.0.0.nupkg"):
        home.assert_verdict(PACKAGE, "manual-only", because="only copy")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("my.lib.nuspec", b"edited"),
        ("my.lib.nuspec", None),
        ("mine.txt", b"added"),
        ("my.lib.1.0.0.nupkg", b"PK"),
    ],
)
def test_a_changed_package_stays(home, name, content):
    home.assert_verdict(PACKAGE, "recommended")
    with replaced(home / PACKAGE / name, content):
        home.clean(".nuget")
        assert (home / PACKAGE / ".nupkg.metadata").exists()


def test_damaged_symbols_raise_nothing(home):
    intact = next(home.path.glob("app/obj/**/app.pdb")).read_bytes()
    assert str(home / "app/Main.cs") in source_files(intact)
    chance = random.Random(0)
    for _ in range(300):
        at = chance.randrange(400)
        assert isinstance(source_files(intact[:at] + chance.randbytes(4) + intact[at + 4 :]), list)


@pytest.mark.parametrize("name", ["dotnet", "nuget"])
def test_it_conforms(home, name):
    assert_conforms(home, name)
