import os
import shutil
from datetime import timedelta

import pytest

from cleanfw import Claim, Config, Host, RefusedError
from cleanfw._plugins.context import Context
from cleanfw._system.programs import Programs
from cleanfw._system.user import User
from cleanfw_adapters.desktop import trash
from cleanfw_adapters.desktop.trash.info import parse
from support.cli import COMMAND
from support.projects import DAY, TRASH, age, bytecode, crate, python_repository, trashed
from support.tools import needs, needs_root

HEAD, PATH, DATE = "[Trash Info]", "Path=/somewhere/a", "DeletionDate=2020-01-02T03:04:05"


def with_record(home, *lines):
    home.write(f"{TRASH}/info/a.trashinfo", "\n".join([*lines, ""]))
    return home.write(f"{TRASH}/files/a")


@pytest.mark.parametrize("writer", [("trash-put",), ("gio", "trash")])
def test_what_real_programs_trash_is_recommended_after_thirty_days(home, writer):
    needs(writer[0])
    home.write(".local/share/placeholder")
    home.run(*writer, home.write("old résumé 100%.pdf"), home.write("album/1.jpg").parent)
    home.clock.advance(29 * DAY)
    assert not home.scan().select()
    home.clock.advance(2 * DAY)
    assert home.clean().ok
    assert [*(home / TRASH / "files").iterdir(), *(home / TRASH / "info").iterdir()] == []


def test_the_retention_is_a_setting_and_last_use_is_the_deletion_date(home):
    payload = trashed(home, "a.pdf", days=3)
    home.assert_verdict(payload, "manual-only", because="3 of 30 days")
    home.config = Config(trash_retention=timedelta(days=2))
    finding = home.assert_verdict(payload, "recommended")
    assert finding.last_used.timestamp() == pytest.approx(home.clock.now() - 3 * DAY, abs=3700)


@pytest.mark.parametrize(
    "lines",
    [
        (HEAD, PATH, DATE),
        (HEAD, DATE, "X-Future=1", "# remark", PATH),
        (HEAD, "Path=relative/caf%E9%20x", DATE),
        (HEAD, PATH, "DeletionDate=20200102T03:04:05"),
        (HEAD, PATH, DATE + ".123456Z"),
        (HEAD, PATH, DATE + "+05:30"),
        (HEAD + "\r", PATH + "\r", DATE + "\r"),
    ],
)
def test_valid_records(home, lines):
    assert home.assert_verdict(with_record(home, *lines), "recommended").category == "trash"


@pytest.mark.parametrize(
    "lines",
    [
        (),
        (HEAD, PATH),
        (HEAD, DATE),
        (HEAD, PATH, PATH, DATE),
        (HEAD, PATH, DATE, DATE),
        (HEAD, PATH, DATE, HEAD),
        (HEAD, PATH, DATE, "K\udcffy=1"),
        (HEAD, PATH, DATE, "Version=2"),
        ("[Trash Info 2]", PATH, DATE),
        *(
            (HEAD, f"Path={path}", DATE)
            for path in ("", "/a%zz", "/a%", "/a%00", "../a", "/a/%2E%2E/b", "/a//b", "/")
        ),
        *(
            (HEAD, PATH, f"DeletionDate={date}")
            for date in (
                "2020-02-30T00:00:00",
                "2020-01-02",
                "2020-1-2T3:4:5",
                "0001-01-01T00:00:00",
                "9999-12-31T23:59:59",
            )
        ),
    ],
)
def test_invalid_records_leave_the_age_unknown(home, lines):
    assert home.assert_verdict(with_record(home, *lines), "manual-only", because="unknown").last_used is None


def test_half_a_pair_is_manual_only(home):
    home.assert_verdict(home.write(f"{TRASH}/files/orphan"), "manual-only", because="no trash record")
    record = home.write(f"{TRASH}/info/lone.trashinfo", f"{HEAD}\n{PATH}\n{DATE}\n")
    home.assert_verdict(record, "manual-only", because="without its item")


def test_a_volumes_record_cannot_name_a_path_outside_it():
    record = f"{HEAD}\n{PATH}\n{DATE}\n".encode()
    assert parse(record, "/somewhere").original == "/somewhere/a"
    with pytest.raises(ValueError, match="outside"):
        parse(record, "/some")


def test_source_and_repositories_stay(home):
    with_record(home, HEAD, "Path=/renamed/on/collision.py", DATE)
    trashed(home, "project", files=["Makefile"])
    python_repository(home, trashed(home, "clone", files=["notes"]))
    trashed(home, "album", files=["1.jpg", "index.html", "deep/Makefile"])
    python_repository(home, f"{TRASH}/files/album/deep/clone")
    verdicts = {finding.path.name: finding.verdict for finding in home.scan().findings}
    assert verdicts == {
        "a": "manual-only",
        "project": "manual-only",
        "clone": "manual-only",
        "album": "recommended",
    }
    for name, reason in (("a", "source file"), ("project", "with Makefile"), ("clone", "repository")):
        home.assert_verdict(f"{TRASH}/files/{name}", "manual-only", because=reason)


def test_what_lies_in_a_trashed_item_is_its_content(home):
    payload = trashed(home, "fresh", days=1, files=["app.log"])
    cache = bytecode(home, payload / "pkg")
    assert [finding.path for finding in home.scan().findings] == [payload]
    assert home.explain(cache).path == payload
    assert not home.scan(cache).findings


def test_the_original_location_and_link_targets_are_never_touched(home):
    original = home.write("Documents/tax.pdf")
    payload = with_record(home, HEAD, f"Path={original}", DATE)
    payload.unlink()
    payload.symlink_to(original.parent)
    assert home.clean().ok
    assert original.exists()
    assert not os.path.lexists(payload)


def test_a_linked_files_folder_is_refused(home):
    trashed(home, "a.pdf")
    shutil.move(home / TRASH / "files", home / "mine")
    (home / TRASH / "files").symlink_to(home / "mine")
    assert not home.scan().select()


@pytest.mark.parametrize(
    ("trash", "mode", "goes"),
    [(".Trash-0", "755", True), (".Trash/0", "1777", True), (".Trash/0", "777", False)],
)
def test_volume_trashes(home, trash, mode, goes):
    needs_root()
    needs("unshare")
    payload = trashed(home, "a.pdf", trash=f"volume/{trash}")
    script = f'mkdir -p volume/.Trash; chmod {mode} volume/.Trash; mount --bind volume volume; exec "$@"'
    home.run("unshare", "-m", "sh", "-ec", script, "sh", *COMMAND, "clean", "--yes", home / "volume")
    assert payload.exists() != goes


def test_trashed_build_output_is_the_trashs_and_not_its_producers(home):
    made = {"target": crate(home, "p"), "__pycache__": bytecode(home, "pkg")}
    made |= {
        name: home.write(f"old/{name}/{file}").parent
        for name, file in (("node_modules", "a/b"), ("env", "pyvenv.cfg"))
    }
    made[".git"] = home / "p/.git"
    for name, path in made.items():
        payload = trashed(home, name)
        payload.unlink()
        path.rename(payload)
    assert home.clean(TRASH).ok
    assert os.listdir(home / TRASH / "files") == [".git"]
    home.assert_verdict(f"{TRASH}/files/.git", "manual-only", because="repository")


@pytest.mark.parametrize("folder", ["", "files", "info"])
def test_the_trashs_own_folders_cannot_be_removed(home, folder):
    trashed(home, "fresh.pdf", days=1)
    with pytest.raises(RefusedError):
        home.cleaner().plan_removal(home / TRASH / folder, permanent=True)


@pytest.mark.parametrize("saved", ["new.odt", "deep/one.odt"])
def test_retention_starts_again_when_work_is_saved_into_a_trashed_folder(home, saved):
    payload = trashed(home, "draft", files=["deep/one.odt"])
    age(home / TRASH, 90)
    os.utime(payload / "deep/one.odt", (4e9, 4e9))  # a wrong date is no write
    os.chmod(home / TRASH / "info/draft.trashinfo", 0o600)
    assert home.assert_verdict(payload, "recommended").last_used.timestamp() < home.clock.now() - 89 * DAY
    home.write(payload / saved)
    home.assert_verdict(payload, "manual-only", because="after it was trashed")
    home.clock.advance(31 * DAY)
    home.assert_verdict(payload, "recommended")


def test_before_a_removal_only_the_items_that_go_are_read(home):
    payloads = [str(trashed(home, name)) for name in ("a", "b", "c")]
    user = User.of(home.environ)
    context = Context(Config(), user, home.clock, Programs(user))

    def claims(*removing):
        facts = trash.cleanfw_inspect(home / TRASH, Host(context, frozenset(removing)))
        return {fact.path: fact.name for fact in facts if isinstance(fact, Claim) and fact.name}

    assert list(claims()) == payloads
    assert claims(payloads[1]) == {payloads[1]: str(home / ".local/share/b")}
