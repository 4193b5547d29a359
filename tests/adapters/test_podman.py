import base64
import json
import random
import tarfile

import pytest

from support.cli import cleanfw, cleanfw_json
from support.engines import podman_home
from support.tools import needs_root, wants

STORE = ".local/share/containers/storage"
COPY, COMMIT = "/bin/sh -c #(nop) COPY file:0 in /", "/bin/sh"


@pytest.fixture(autouse=True)
def _only_these_adapters(home):
    home.installed = ["podman", "bytecode", "logs-locks"]


def test_the_real_podman_loses_only_superseded_builds():
    wants("podman", "conmon", "runc")
    needs_root()
    with podman_home() as home:

        def podman(*arguments):
            return home.run("podman", *arguments).strip().removeprefix("sha256:")

        def build(seed, *options, base="scratch"):
            home.write("app/Dockerfile", f"FROM {base}\nCOPY a /a\nENV SEED={seed}\n")
            home.write("app/a", random.Random(seed).randbytes(200_000))
            return podman("build", "--quiet", "--pull-never", "--isolation=chroot", *options, "app")

        superseded, current = (build(seed, "--tag=app") for seed in range(2))
        podman("create", "--name=box", "app", "x")
        commits = [podman("commit", "--quiet", "box", "work") for _ in range(3)]
        on_commit = build(2, "--tag=derived", base=commits[0])
        podman("tag", current, "derived")
        with tarfile.open(home / "root.tar", "w") as archive:
            archive.add(home / "app/a", "a")
        imports = [podman("import", "--quiet", "root.tar", "imported") for _ in range(2)]
        before = home.snapshot()

        listed = [
            one for one in cleanfw_json(home, "scan", home.path)["findings"] if one["category"] == "image"
        ]
        assert [(one["path"][-64:], one["verdict"]) for one in listed] == [(superseded, "recommended")]
        assert listed[0]["bytes"] >= 200_000
        assert home.snapshot() == before
        cleanfw(home, "clean", "--yes", home.path)

        left = podman("images", "--all", "--quiet", "--no-trunc")
        assert superseded not in left
        assert all(image in left for image in (current, on_commit, *commits, *imports))
        assert superseded in json.dumps(cleanfw_json(home, "history"))
        assert build(0, "--tag=app")


class Store:
    """Records as Podman writes them, and a `podman` that notes what it is asked."""

    def __init__(self, home):
        self.home, self.images, self.layers = home, [], []
        self.log = home.path.with_name("podman.log")
        home.write("../bin/podman", f'#!/bin/sh\necho "$@" >>{self.log}\n').chmod(0o755)
        home.environ["PATH"] = f"{home.path.with_name('bin')}:{home.environ['PATH']}"

    def add(self, digit, *steps, name="", was="", parent=""):
        image = digit * 64
        names = {"names": [name] * bool(name), "names-history": [name or was or f"{digit}-tmp:latest"]}
        self.images.append(
            {"id": image, "layer": digit, "created": "2026-01-02T03:04:05.123456789Z", **names}
        )
        self.layers.append({"id": digit, "parent": parent, "diff-size": 1000})
        key = base64.b64encode(f"sha256:{image}".encode()).decode()
        history = [{"created": when, "created_by": command} for when, command in steps]
        self.home.write(f"{STORE}/overlay-images/{image}/={key}", json.dumps({"history": history}))
        self.home.write(f"{STORE}/overlay-layers/layers.json", json.dumps(self.layers))
        return self.home.write(f"{STORE}/overlay-images/images.json", json.dumps(self.images)) / image


@pytest.fixture
def store(home):
    store = Store(home)
    store.add("f", ("now", COPY), name="app")
    return store


def test_a_superseded_build_goes_with_the_steps_that_only_it_has(home, store):
    store.add("1", ("a", COPY))
    address = store.add("2", ("a", COPY), ("b", COPY), was="app", parent="1")
    nameless = store.add("3", ("c", COPY))
    assert home.assert_verdict(address, "recommended").bytes == 2000
    home.assert_verdict(nameless, "manual-only", because="by its id")
    assert not store.log.exists()
    home.clean()
    assert store.log.read_text() == f"--remote=false image prune --force --filter=id={'2' * 64}\n"


HOLDS = {
    "a commit below it": lambda store: store.add("1", ("a", COMMIT)),
    "an image on top": lambda store: store.add("3", ("a", COMMIT), ("b", COPY), ("c", COPY), name="other"),
    "a container": lambda store: store.home.write(
        f"{STORE}/overlay-containers/volatile-containers.json", json.dumps([{"image": "2" * 64}])
    ),
    "a damaged record": lambda store: store.home.write(f"{STORE}/overlay-containers/containers.json", "[{"),
}


@pytest.mark.parametrize("hold", HOLDS)
def test_a_superseded_build_is_not_offered_with(home, store, hold):
    address = store.add("2", ("a", COMMIT), ("b", COPY), was="app")
    home.assert_verdict(address, "recommended")
    HOLDS[hold](store)
    assert not [finding for finding in home.scan().findings if finding.managed]


def test_an_image_without_a_history_is_not_offered(home, store):
    store.add("2", was="app")
    assert not [finding for finding in home.scan().findings if finding.managed]


def test_volumes_and_layers_are_blocked(home, store):
    for file in ("volumes/rows/_data/000003.log", "overlay/abc/diff/app/__pycache__/a.pyc"):
        home.assert_verdict(home.write(f"{STORE}/{file}"), "blocked", because="only Podman removes them")
