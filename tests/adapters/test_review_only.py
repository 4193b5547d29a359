"""Downloads, logs, locks, temporary files, source and documents: classified, and never recommended."""

import bz2
import gzip
import io
import lzma
import os
import socket
import tarfile
import zipfile

import pytest

from cleanfw import Config, RefusedError
from cleanfw._model.catalogues import DOCUMENT_ROOTS, SOURCE_BASENAMES, SOURCE_SUFFIXES
from support.projects import age, bytecode
from support.tools import needs


def categories(home):
    findings = home.scan().findings
    assert {finding.verdict for finding in findings} <= {"manual-only"}
    return {str(finding.path.relative_to(home.path)): finding.category for finding in findings}


def zipped():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a", "a")
    return buffer.getvalue()


def tarred():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a"))
    return buffer.getvalue()


DOWNLOADS = {
    "a.zip": (zipped(), "archive"),
    "a.jar": (zipped(), "archive"),
    "a.TAR.GZ": (gzip.compress(b"a"), "archive"),
    "a.tgz": (gzip.compress(b"a"), "archive"),
    "a.bz2": (bz2.compress(b"a"), "archive"),
    "a.tar.xz": (lzma.compress(b"a"), "archive"),
    "a.zst": (bytes.fromhex("28b52ffd0458090000615b6e8ca9"), "archive"),
    "sub/a.tar": (tarred(), "archive"),
    "a.rpm": (bytes.fromhex("edabeedb0300") + bytes(90), "installer"),
    "android.apk": (zipped(), "installer"),
    "alpine.apk": (gzip.compress(tarred()), "installer"),
}


def test_suffix_and_magic_together_identify_a_download(home):
    for name, (content, _) in DOWNLOADS.items():
        home.write(f"Downloads/{name}", content)
    assert categories(home) == {f"Downloads/{name}": category for name, (_, category) in DOWNLOADS.items()}


def test_a_mismatch_is_of_uncertain_purpose_whatever_else_the_name_suggests(home):
    names = ("Downloads/~notes.zip", "Downloads/app.log.gz")
    for name in (*names, "~notes.zip"):
        home.write(name)
    assert categories(home) == dict.fromkeys(names, "uncertain-purpose") | {"~notes.zip": "temporary"}


def test_a_real_debian_package_is_an_installer(home):
    needs("dpkg-deb")
    home.write(
        "d/DEBIAN/control", "Package: d\nVersion: 1\nArchitecture: all\nMaintainer: d\nDescription: d\n"
    )
    (home / "Download").mkdir()
    home.run("dpkg-deb", "--build", "d", "Download/d.deb")
    assert categories(home) == {"Download/d.deb": "installer"}


def test_suffix_or_magic_alone_is_uncertain(home):
    for name in (*DOWNLOADS, "a.deb"):
        home.write(f"Downloads/{name}", "<html>")
    home.write("Downloads/no-suffix", zipped())
    home.write("Downloads/crossed.gz", zipped())
    found = categories(home)
    assert (len(found), set(found.values())) == (len(DOWNLOADS) + 3, {"uncertain-purpose"})


def test_old_duplicates_are_still_only_for_review(home):
    for name in ("a.zip", "a (1).zip", "a (2).zip"):
        home.write(f"Downloads/{name}", zipped())
    age(home / "Downloads", 3000)
    assert len(categories(home)) == 3
    report = home.scan()
    with pytest.raises(RefusedError, match="bulk"):
        home.cleaner().plan(report, report.findings)


def test_a_download_folder_in_another_language(home):
    home.write(".config/user-dirs.dirs", 'XDG_DOWNLOAD_DIR="$HOME/Téléchargements"\n')
    home.write("Téléchargements/a.zip", zipped())
    assert categories(home) == {"Téléchargements/a.zip": "archive"}


def test_logs_locks_and_temporary_names_are_told_apart(home):
    expected = {
        "lock": ["a.lock", "a.lck", "a.pid", "a.log.lock", "log.PID"],
        "log": ["a.log", "B.LOG", "a.lock.log"],
        "rotated-log": [f"a.log.{end}" for end in ("1", "12", "old", "gz", "bz2", "xz", "zst", "2.gz")],
        "temporary": ["~a", "a~", "a.tmp", "a.temp", ".a.swp", ".a.swo", "a.part"],
        None: ["data.gz", "data.1", "data.old", "catalog", "a.logic", "a.log.txt", "clock", "a~b"],
    }
    for names in expected.values():
        for name in names:
            home.write(f"state/{name}")
    home.write("state/folder.log/inner")
    assert categories(home) == {
        f"state/{name}": kind for kind, names in expected.items() if kind for name in names
    }


def test_a_log_folder_is_not_offered_but_its_files_are(home):
    home.write("p/.gitignore", "logs\n")
    home.commit("p")
    home.write("p/logs/app.log")
    home.write("tmp/logs/app.log")
    home.environ["TMPDIR"] = str(home / "tmp")
    assert categories(home) == {"p/logs/app.log": "log", "tmp/logs/app.log": "log"}
    with pytest.raises(RefusedError, match="name what is inside"):
        home.cleaner().plan_removal(home / "p/logs")


def test_a_tracked_lockfile_is_not_listed(home):
    home.write("p/Cargo.lock")
    home.commit("p")
    assert categories(home) == {}


@pytest.mark.parametrize(("variable", "value"), [("TMPDIR", "usr/tmp"), ("PREFIX", "usr")])
def test_temporary_locations_offer_only_files_and_folders(home, variable, value, monkeypatch):
    home.write("usr/tmp/file")
    home.write("usr/tmp/folder/inner")
    home.write("usr/tmp/agent/key")
    os.mkfifo(home / "usr/tmp/pipe.tmp")
    monkeypatch.chdir(home / "usr/tmp/agent")  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    monkeypatch.undo()
    home.environ[variable] = str(home / value)
    assert categories(home) == {"usr/tmp/file": "temporary", "usr/tmp/folder": "temporary"}
    home.assert_verdict("usr/tmp/pipe.tmp", "blocked")


@pytest.mark.parametrize("value", ["", ".", "tmp"])
def test_an_empty_or_relative_root_counts_as_unset(home, value, monkeypatch):
    home.write("work/tmp/file")
    monkeypatch.chdir(home / "work")
    home.environ |= {"TMPDIR": value, "PREFIX": value}
    assert categories(home) == {}


def test_a_root_that_holds_the_home_is_ignored_with_a_warning(home):
    home.write("file")
    home.environ["TMPDIR"] = str(home.path.parent)
    assert categories(home) == {}
    assert any("holds the home" in warning for warning in home.scan().warnings)


def test_source_names_outside_a_repository(home):
    names = [*SOURCE_BASENAMES, *(f"a{suffix}" for suffix in SOURCE_SUFFIXES), "Tool.PY"]
    paths = [home.write(f"loose/{name}") for name in names]
    findings = home.cleaner().scan(paths).findings
    assert [(finding.verdict, finding.category) for finding in findings] == [("manual-only", "source")] * len(
        names
    )


def test_an_unknown_suffix_proves_nothing_either_way(home):
    finding = home.assert_verdict(home.write("loose/main.hs"), "manual-only", because="no producer")
    assert finding.category == "uncertain-purpose"


@pytest.mark.parametrize("root", DOCUMENT_ROOTS)
def test_default_document_roots(home, root):
    wanted = "uncertain-purpose" if root.startswith("Download") else "document"
    assert home.assert_verdict(home.write(f"{root}/letter.odt"), "manual-only").category == wanted
    assert home.explain(home.write(f"nested/{root}/letter.odt")).category == "uncertain-purpose"
    home.assert_verdict(root, "blocked")
    home.assert_verdict(bytecode(home, f"{root}/code"), "recommended")


def test_only_a_configured_document_root_warns_when_it_is_missing(home):
    assert home.scan().warnings == ()
    home.config = Config(document_roots=["~/Papers/", "~/Absent"])
    assert home.explain(home.write("Papers/notes.log")).category == "document"
    [warning] = home.scan().warnings
    assert "~/Absent" in warning
