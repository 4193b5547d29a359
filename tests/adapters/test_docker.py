import json
import os
import random
import sys
from datetime import UTC, datetime, timedelta

import pytest

from cleanfw_adapters.containers.docker import client
from support.cli import cleanfw, cleanfw_json, without_capabilities
from support.engines import docker_daemon
from support.tools import needs_root, wants

BUILT = "buildkit.dockerfile.v0"
_STAND_IN = """
import json, sys, time
state = json.load(open(sys.argv[0] + ".json"))
with open(sys.argv[0] + ".log", "a") as log:
    print(*sys.argv[2:], file=log)
time.sleep(state.get("delay", 0))
if "complaint" in state:
    sys.exit(state["complaint"])
answers = {"info": state["name"], "system df": state["usage"], "image inspect": state["images"]}
print(json.dumps(next((answers[one] for one in answers if " ".join(sys.argv[2:]).startswith(one)), None)))
"""


@pytest.fixture(autouse=True)
def _only_these_adapters(home):
    home.installed = ["docker", "installations", "node-gyp"]


def test_a_real_daemon_loses_only_its_cache_and_superseded_builds(home):
    wants("dockerd", "containerd", "docker")
    needs_root()
    home.write("app/Dockerfile", "FROM scratch AS first\nCOPY a /x\nFROM scratch\nCOPY --from=first /x /a\n")

    def docker(*arguments):
        return home.run("docker", *arguments, env={"DOCKER_BUILDKIT": "1"}).strip()

    def build(seed, *options):
        home.write("app/a", random.Random(seed).randbytes(200_000))
        return docker("build", "--quiet", *options, "app")

    with docker_daemon(home) as socket:
        superseded, in_container, current = (build(seed, "--tag=app") for seed in range(3))
        nameless = build(3)
        docker("create", "--name=box", in_container, "x")
        commit = docker("commit", "box")
        docker("volume", "create", "rows")

        report = cleanfw_json(home, "scan", socket)
        verdicts = {finding["name"]: finding["verdict"] for finding in report["findings"] if finding["name"]}
        assert verdicts == {
            "Docker's build cache": "recommended",
            f"Docker image {superseded[7:19]}": "recommended",
            f"Docker image {nameless[7:19]}": "manual-only",
            "Docker image app:latest": "manual-only",
        }
        cleanfw(home, "plan", socket, "-o", "plan.toml")
        cleanfw(home, "apply", "--yes", "plan.toml")

        assert set(docker("images", "--all", "--quiet", "--no-trunc").split()) == {
            in_container,
            current,
            nameless,
            commit,
        }
        assert docker("volume", "ls", "--quiet") == "rows"
        records = json.loads(docker("system", "df", "-v", "--format={{json .BuildCache}}"))
        assert {record["Shared"] for record in records} == {"true"}
        assert f"Docker image {superseded[7:19]}" in cleanfw(home, "history").stdout + json.dumps(
            cleanfw_json(home, "history")
        )
        cleanfw(home, "remove", "--yes", "--permanent", socket / "images" / nameless[7:])
        assert nameless not in docker("images", "--quiet", "--no-trunc")
        assert build(4, "--tag=app")


class Daemon:
    """A stand-in for the `docker` program, which answers as the real one did and notes what it is asked."""

    def __init__(self, home):
        self.home, self.socket = home, home.write(".docker/desktop/docker.sock", "")
        self.program = home.write("../bin/docker", f"#!{sys.executable} -IS\n{_STAND_IN}").resolve()
        self.program.chmod(0o755)
        home.environ["PATH"] = f"{self.program.parent}:{home.environ['PATH']}"
        self.state = {"name": os.uname().nodename, "usage": {"Images": [], "BuildCache": []}, "images": []}

    def image(self, digit, *, containers=0, **details):
        name = f"sha256:{digit * 64}"
        row = {"ID": name, "Containers": str(containers), "UniqueSize": "1.5MB"}
        self.state["usage"]["Images"].append(row)
        known = {"Id": name, "RepoTags": [], "RepoDigests": [], "Parent": "", "Comment": BUILT}
        self.state["images"].append(
            known | {"Metadata": {"LastTagTime": "2026-01-02T03:04:05.123456789Z"}} | details
        )

    def record(self, name, *, days=100, **details):
        used = f"{datetime.now(UTC) - timedelta(days=days):%F %T.%f} +0000 UTC"
        row = {
            "ID": name,
            "CacheType": "regular",
            "InUse": "false",
            "Shared": "false",
            "Size": "2kB",
            "Parent": "",
        }
        self.state["usage"]["BuildCache"].append(row | {"CreatedAt": used, "LastUsedAt": used} | details)

    def start(self):
        self.program.with_suffix(".json").write_text(json.dumps(self.state))

    def asked(self, word=""):
        log = self.program.with_suffix(".log")
        return [line for line in log.read_text().splitlines() if word in line] if log.exists() else []


@pytest.fixture
def daemon(home):
    return Daemon(home)


def test_only_a_superseded_build_is_removed(home, daemon):
    daemon.image("1")
    daemon.image("2", containers=1)
    daemon.image("3", Comment="", Parent=f"sha256:{'4' * 64}")
    daemon.image("4")
    daemon.image("5", Comment="Imported from -")
    daemon.image("6", RepoTags=["db:1"], RepoDigests=["db@sha256:abc"])
    daemon.image("7", Metadata={"LastTagTime": "0001-01-01T00:00:00Z"})
    daemon.start()
    findings = {finding.name: finding for finding in home.scan().findings if finding.managed}
    assert {name: str(finding.verdict) for name, finding in findings.items()} == {
        "Docker image 111111111111": "recommended",
        "Docker image db:1": "manual-only",
        "Docker image 777777777777": "manual-only",
    }
    assert findings["Docker image db:1"].restore.startswith("docker pull db@sha256:abc")
    assert home.clean().freed_bytes == 1_500_000
    assert daemon.asked(" rm ") == [f"image rm --no-prune sha256:{'1' * 64}"]


def test_an_image_that_got_a_name_after_the_plan_stays(home, daemon):
    daemon.image("1")
    daemon.start()
    cleaner = home.cleaner()
    plan = cleaner.plan(home.scan())
    daemon.state["images"][0]["RepoTags"] = ["keep:me"]
    daemon.start()
    assert [outcome.status for outcome in cleaner.apply(plan).outcomes] == ["skipped"]
    assert not daemon.asked(" rm ")


def test_records_stay_while_something_uses_or_rests_on_them(home, daemon):
    daemon.record("old")
    daemon.record("busy", InUse="true")
    daemon.record("shared", Shared="true")
    daemon.record("mount", CacheType="exec.cachemount")
    daemon.record("root")
    daemon.record("base", Parent="root")
    daemon.record("young", days=1, Parent="shared, base")
    daemon.start()
    home.assert_verdict(daemon.socket / "cache-mounts", "manual-only", because="whatever builds")
    cleanfw(home, "clean", "--yes", "--older-than=30d", home.path)
    assert daemon.asked("prune") == ["builder prune --force --filter id=^(old)$"]


@pytest.mark.parametrize(
    ("trouble", "warning"),
    [
        ({"complaint": "Cannot connect to the Docker daemon"}, "Cannot connect"),
        ({"name": "server-7"}, "another machine, server-7"),
        ({"usage": {"Images": [7]}}, "not understood"),
        ({"delay": 60}, "no answer"),
    ],
)
def test_a_daemon_in_trouble_costs_only_its_own_findings(home, daemon, monkeypatch, trouble, warning):
    if "delay" in trouble:
        monkeypatch.setattr(client, "QUERY_TIMEOUT", 0.2)
    daemon.image("1")
    daemon.state |= trouble
    daemon.start()
    home.write(".cache/node-gyp/22.1.0/include/node/node.h")
    home.write(".cache/node-gyp/22.1.0/installVersion", "11")
    assert any(warning in line for line in home.scan().warnings)
    assert [outcome.adapter for outcome in home.clean().outcomes] == ["node-gyp"]


def test_a_forbidden_socket_is_named_and_not_tried(home, daemon):
    daemon.socket.chmod(0o400)
    report = cleanfw_json(home, "scan", home.path, prefix=without_capabilities())
    assert any("you may not use its socket" in line for line in report["warnings"])
    assert not daemon.asked()


@pytest.mark.parametrize("situation", ["absent", "remote", "out of scope"])
def test_no_program_runs_without_a_local_daemon_in_scope(home, daemon, situation):
    daemon.start()
    home.write("work/a")
    if situation == "absent":
        daemon.socket.unlink()
    if situation == "remote":
        home.environ["DOCKER_HOST"] = "ssh://server.invalid"
    home.scan("work" if situation == "out of scope" else ".")
    assert not daemon.asked()
