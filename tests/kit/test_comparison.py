"""The kit's comparison and its readers."""

import io
import os
import tarfile
import time
import zipfile

import pytest

from cleanfw import Adapter, Category, Claim, Disposable, IncompleteError, Proof, kit
from support.edits import EDITS

FILES = {"lib/a.txt": b"one\n", "lib/deep/b.txt": b"two\n"}


def tarball():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in FILES.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in FILES.items():
            archive.writestr(f"package/{name}", content)
    return buffer.getvalue()


class Unpacker:
    """An adapter for `store/item`, which is disposable if `differences` finds none."""

    def __init__(self, differences):
        self.differences = differences

    def cleanfw_adapter(self):
        return Adapter(api_version=1, summary="unpacker", proofs=(Proof.CACHE_FORMAT,))

    def cleanfw_roots(self, host):
        return [host.home / "store"]

    def cleanfw_inspect(self, root, host):
        yield Claim(root / "item", "an item", category=Category.CACHE, identity="item", owns_contents=True)
        try:
            obstacle = self.differences(root / "item", host).obstacle(root / "item")
        except IncompleteError as error:
            obstacle = kit.Differences(unreadable=frozenset([str(error)])).obstacle(root / "item")
        yield obstacle or Disposable(root / "item", "equal", proof=Proof.CACHE_FORMAT)


def unpack(home, read=lambda host: kit.read_tar(tarball(), host, strip=1), installed=None):
    for name, content in FILES.items():
        home.write(f"store/item/{name}", content)
    installed = installed or time.time_ns()
    home.adapters["it"] = Unpacker(
        lambda top, host: kit.compare(top, lambda: read(host), host, installed=installed)
    )
    time.sleep(0.01)  # file times are only as fine as the kernel's clock


@pytest.mark.parametrize(("reader", "archive"), [(kit.read_tar, tarball), (kit.read_zip, zipped)])
def test_a_tree_that_equals_its_archive_goes(home, reader, archive):
    unpack(home, lambda host: reader(archive(), host, strip=1))
    home.clean()
    assert not (home / "store/item").exists()


@pytest.mark.parametrize("edit", EDITS)
def test_a_scan_names_each_edit(home, edit):
    unpack(home)
    EDITS[edit](home / "store/item/lib/a.txt")
    home.assert_verdict("store/item", "manual-only", because="1 file was")


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_that_a_scan_cannot_see_is_found_before_removal(home, edit):
    unpack(home, installed=time.time_ns() + 10**12)
    EDITS[edit](home / "store/item/lib/a.txt")
    home.assert_verdict("store/item", "recommended")
    [outcome] = home.clean().outcomes
    assert outcome.status == "skipped"
    assert "1 file was" in outcome.reason


def test_a_link_in_place_of_a_file_is_an_edit(home):
    unpack(home)
    os.replace(home / "store/item/lib/a.txt", home / "a.txt")
    (home / "store/item/lib/a.txt").symlink_to(home / "a.txt")
    home.assert_verdict("store/item", "manual-only", because="edited: lib/a.txt")


@pytest.mark.parametrize("reader", [kit.read_tar, kit.read_zip])
def test_a_damaged_archive_proves_nothing(home, reader):
    unpack(home, lambda host: reader(tarball()[:60], host), installed=1)
    home.assert_verdict("store/item", "manual-only", because="its archive cannot be read")


def test_a_checkout_is_compared_with_its_commit_whatever_it_ignores(home):
    home.write("store/item/.gitignore", "*.key")
    home.write("store/item/a.txt")
    home.commit("store/item")
    home.adapters["it"] = Unpacker(lambda top, host: kit.compare_checkout(top, host, installed=1))
    home.assert_verdict("store/item", "recommended")
    home.write("store/item/my.key")
    home.assert_verdict("store/item", "manual-only", because="added: my.key")


def test_committed_versions_come_newest_first(home):
    for text in ("1", "2", "2", "3"):
        home.write("p/sub/lock", text)
        home.commit("p")
    assert list(kit.committed_versions(home / "p/sub/lock")) == [b"3", b"2", b"1"]
