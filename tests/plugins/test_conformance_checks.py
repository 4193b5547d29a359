"""Each conformance check passes a sound adapter, and fails one that has the fault that it looks for."""

import json
import os
import subprocess
import threading
import time
from pathlib import Path

import pytest

from cleanfw import (
    Category,
    Claim,
    Command,
    Disposable,
    Gap,
    Hazard,
    IncompleteError,
    InputError,
    Keep,
    Managed,
    Note,
    Proof,
)
from cleanfw.testing import Home, assert_conforms, check_adapter
from support.plugins import adapter, proven


def sample(home):
    home.write("store/index.json", '{"entry": "objects/one"}')
    home.write("store/objects/one")


def sound(root, host):
    try:
        listed = host.read_json(root / "index.json").get("entry")
    except IncompleteError as error:
        return [Gap(root, str(error))]
    is_there = listed == "objects/one" and host.is_dir(root / "objects") and host.is_file(root / listed)
    return proven(root / listed) if is_there else []


def also(act):
    def inspect(root, host):
        return [*(act(root, host) or ()), *sound(root, host)]

    return inspect


def checked(tmp_path, plugin, timeout=20):
    home = Home(tmp_path / "home", adapters={"it": plugin}, installed=False)
    return home, {check.name: check for check in check_adapter(home, "it", timeout=timeout)}


def failures(checks):
    return {name: "\n".join(check.problems) for name, check in checks.items() if not check.ok}


def test_a_sound_adapter_passes_and_its_sample_is_left_as_it_was(tmp_path):
    home, checks = checked(tmp_path, adapter(sound, sample=sample))
    assert failures(checks) == {}
    assert checks["survives-damage"].remarks == ("tried on 1 file",)
    expected = Home(tmp_path / "expected")
    sample(expected)
    assert home.snapshot() == expected.snapshot()


def writes(root, host):
    (root / "seen").write_text("")


def writes_and_hides_it(root, host):
    try:
        writes(root, host)
    except OSError:
        return


def has_a_query_that_writes(root, host):
    host.run(Command(["touch", root / "log"]))


def runs_a_program_itself(root, host):
    subprocess.run(["true"], check=False)


def reads_without_a_bound(root, host):
    if host.is_file(root / "index.json"):
        (root / "index.json").read_bytes()


def trusts_the_json(root, host):
    if host.is_file(root / "index.json"):
        json.loads(host.head(root / "index.json", 1000))


def trusts_the_shape(root, host):
    try:
        host.read_json(root / "index.json")["entry"].split("/")
    except IncompleteError:
        return


def changes_identity(root, host):
    identity = str(host.removing(root / "other"))
    return [Claim(root / "other", "an entry", category=proven(root)[0].category, identity=identity)]


def hides_a_hazard(root, host):
    command = Command(["touch", "x"], hazards=[Hazard.NETWORK])
    return [proven(root / "x")[0], Disposable(root / "x", "x", proof=Proof.CACHE_FORMAT, command=command)]


@pytest.mark.parametrize(
    ("act", "check", "words"),
    [
        (lambda root, host: 1 / 0, "answers", "ZeroDivisionError"),
        (lambda root, host: os._exit(0), "answers", "process died"),
        (lambda root, host: ["text"], "answers", "stated a str"),
        (lambda root, host: [Disposable(root / "x", "x", proof=Proof.CACHE_FORMAT)], "answers", "no Claim"),
        (
            lambda root, host: [
                proven(root / "x")[0],
                Disposable(root / "x", "x", proof=Proof.TRASH_METADATA),
            ],
            "answers",
            "Adapter.proofs",
        ),
        (lambda root, host: host.run(Command(["true"])) and None, "answers", "Adapter.commands"),
        (hides_a_hazard, "answers", "with its hazards"),
        (writes, "read-only", "writes to ~/store/seen"),
        (writes_and_hides_it, "read-only", "writes to ~/store/seen"),
        (has_a_query_that_writes, "read-only", "~/store/log changed"),
        (lambda root, host: [Note(root, str(time.time_ns()))], "deterministic", "one of two runs"),
        (changes_identity, "deterministic", "identity"),
        (lambda root, host: proven(host.home / "elsewhere"), "in-roots", "lies outside"),
        (lambda root, host: proven(root / "objects/one"), "in-roots", "behind a link"),
        (runs_a_program_itself, "bounded", "subprocess.Popen"),
        (reads_without_a_bound, "bounded", "MemoryError"),
        (trusts_the_json, "survives-damage", "~/store/index.json is empty"),
        (trusts_the_shape, "survives-damage", "JSON of another shape"),
    ],
)
def test_each_fault_fails_its_own_check_and_no_other(tmp_path, act, check, words):
    description = {"proofs": (Proof.CACHE_FORMAT,), "commands": {"touch FILE": ()}}
    found = failures(checked(tmp_path, adapter(also(act), sample=sample, description=description))[1])
    assert list(found) == [check]
    assert words in found[check]


def test_a_hang_is_cut_short(tmp_path):
    plugin = adapter(lambda root, host: threading.Event().wait(), sample=sample)
    assert "no answer" in failures(checked(tmp_path, plugin, timeout=1)[1])["bounded"]


def test_a_read_that_blocks_on_a_fifo_fails(tmp_path):
    def inspect(root, host):
        if (root / "index.json").exists() and not (root / "index.json").is_dir():
            (root / "index.json").open().close()

    assert "FIFO" in failures(checked(tmp_path, adapter(inspect, sample=sample), timeout=2)[1])["bounded"]


def test_an_adapter_that_cannot_load_fails(tmp_path):
    assert "not an Adapter" in failures(checked(tmp_path, adapter(sound, adapter=lambda: None))[1])["loads"]


def test_the_real_home_is_neither_read_nor_written(tmp_path):
    real = Path.home()  # the fixture's stand-in for it
    (real / "store").mkdir()
    (real / "secret").write_text("private")
    plugins = [
        adapter(writes, roots=lambda: [real / "store"]),
        adapter(lambda root: [Note(root, (real / "secret").read_text())]),
        adapter(sound, sample=lambda: (real / "secret").write_text("")),
    ]
    results = [failures(checked(tmp_path / str(at), plugin)[1]) for at, plugin in enumerate(plugins)]
    assert all("real home" in found["in-roots"] for found in results)
    assert sorted(path.name for path in real.rglob("*")) == ["secret", "store"]
    assert (real / "secret").read_text() == "private"


def test_path_home_means_the_test_home_during_the_checks(tmp_path):
    home, checks = checked(tmp_path, adapter(sound, roots=lambda: [Path.home() / "store"]))
    assert failures(checks) == {}
    assert (home / "store/index.json").exists()


@pytest.mark.parametrize(
    ("root", "check"), [(lambda host: host.home, "in-roots"), (lambda _: "x", "answers")]
)
def test_a_root_that_a_scan_would_ignore_fails(tmp_path, root, check):
    assert list(failures(checked(tmp_path, adapter(sound, roots=lambda host: [root(host)]))[1])) == [check]


def test_without_a_sample_the_files_that_it_asks_for_are_made_up(tmp_path):
    assert "index.json" in failures(checked(tmp_path, adapter(also(trusts_the_json)))[1])["survives-damage"]


def test_markers_are_made_up_too(tmp_path):
    plugin = adapter(
        lambda root, host: [Keep(root, host.read_text(root))], description={"markers": ("tool.lock",)}
    )
    assert "tool.lock: Not a regular file" in failures(checked(tmp_path, plugin)[1])["answers"]


def test_the_screen_hook_is_checked(tmp_path):
    plugin = adapter(sound, sample=sample, screen=lambda paths: proven(paths[0]))
    assert "cannot give" in failures(checked(tmp_path, plugin)[1])["answers"]


def test_a_sample_can_set_variables(tmp_path):
    def elsewhere(home):
        sample(home)
        home.environ["STORE"] = str(home / "store")

    plugin = adapter(sound, sample=elsewhere, roots=lambda host: [host.path_variable("STORE")])
    checks = checked(tmp_path, plugin)[1]
    assert failures(checks) == {}
    assert checks["answers"].remarks == ()


def whole_folder(spared=lambda top: [], **evidence):
    def inspect(root, host):
        top = root / "objects"
        disposable = Disposable(top, "x", proof=Proof.CACHE_FORMAT, spare=spared(top), **evidence)
        return [proven(top)[0], disposable] * host.is_dir(top)

    return adapter(inspect, sample=lambda home: home.write("store/objects/a/b/one"))


def strangers(paths):
    return [path for path in paths if path.is_file() and path.name != "one"]


@pytest.mark.parametrize(
    ("spared", "words"),
    [
        (lambda top: [], "a user's file at ~/store/objects/my-only"),
        (lambda top: strangers(top.glob("*")), "a user's file at ~/store/objects/a/my-only"),
        (lambda top: strangers([*top.glob("*"), *top.glob("a/**/*")]), "objects/my-work/my-only"),
        (lambda top: [one for one in strangers(top.rglob("*")) if one.stat().st_mtime > 1.5e9], "old file"),
    ],
)
def test_an_adapter_that_would_take_a_users_file_fails(tmp_path, spared, words):
    found = failures(checked(tmp_path, whole_folder(spared))[1])
    assert list(found) == ["spares-foreign"]
    assert words in found["spares-foreign"]


def test_sparing_every_foreign_file_passes(tmp_path):
    assert failures(checked(tmp_path, whole_folder(lambda top: strangers(top.rglob("*"))))[1]) == {}


def test_a_producer_that_owns_all_in_its_folder_passes_with_its_reason_shown(tmp_path):
    check = checked(tmp_path, whole_folder(owns_all="it wipes the folder"))[1]["spares-foreign"]
    assert check.ok
    assert check.remarks == ("all in ~/store/objects goes: it wipes the folder",)


@pytest.mark.parametrize("owns_all", ["", "caches are caches"])
@pytest.mark.parametrize("items", [lambda root: [root], lambda root: sorted(root.iterdir())])
def test_nobody_may_take_the_whole_cache_folder(tmp_path, owns_all, items):
    def inspect(root):
        for item in items(root):
            yield from (proven(item)[0], Disposable(item, "x", proof=Proof.CACHE_FORMAT, owns_all=owns_all))

    assert "~/.cache/my-" in failures(checked(tmp_path, adapter(inspect, root=".cache"))[1])["spares-foreign"]


@pytest.mark.parametrize(
    "read",
    [
        lambda host: host.environ.get("TOOL_MODE"),
        lambda host: "TOOL_MODE" in host.environ,
        lambda host: host.path_variable("TOOL_MODE"),
        lambda host: os.getenv("TOOL_MODE"),
    ],
)
def test_an_undeclared_variable_fails_only_an_adapter_that_declares_some(tmp_path, read):
    def check(*variables):
        plugin = adapter(lambda host: [read(host)][:0], description={"variables": variables})
        return checked(tmp_path / f"with{len(variables)}", plugin)[1]["variables"]

    complaint = ("it reads TOOL_MODE, which Adapter.variables does not list",)
    assert check("OTHER").problems == complaint
    older, declaring = check(), check("OTHER", "TOOL_*")
    assert (older.problems, older.remarks) == ((), complaint)
    assert (declaring.problems, declaring.remarks) == ((), ())


def test_the_managed_hook_is_checked(tmp_path):
    def managed(scope):
        command = Command(["tool", "rm"], hazards=[Hazard.DESTRUCTIVE])
        named = {"category": Category.IMAGE, "identity": "1", "name": "one", "bytes": 1}
        return [Managed(f"{scope[0]}/socket/1", "an image", command=command, **named)]

    found = failures(checked(tmp_path, adapter(sound, sample=sample, managed=managed))[1])
    assert "it uses tool" in found["answers"]


def test_found_paths_are_those_of_the_sample(tmp_path):
    def screen(host):
        raise ValueError(*host.found("one"))

    plugin = adapter(sound, sample=sample, screen=screen, description={"finds": ("one",)})
    assert "~/store/objects/one" in failures(checked(tmp_path, plugin)[1])["answers"]


def test_assert_conforms_names_the_check(tmp_path):
    home = Home(tmp_path / "home", adapters={"it": adapter(writes)}, installed=False)
    with pytest.raises(AssertionError, match="read-only: it writes"):
        assert_conforms(home, "it")
    with pytest.raises(InputError, match="no adapter is named 'other'"):
        assert_conforms(home, "other")
