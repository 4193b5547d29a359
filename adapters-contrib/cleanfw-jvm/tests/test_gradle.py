import functools
import http.server
import os
import re
import select
import subprocess
import sys
import threading
import zipfile

import pytest

from cleanfw.testing import Home, assert_conforms
from cleanfw_jvm import gradle

CACHES = ".gradle/caches"
BUILD = """
repositories { maven { url = "http://127.0.0.1:%d"; allowInsecureProtocol = true } }
configurations { libs }
dependencies { libs "org.example:lib:1.0@jar" }
tasks.register("fetch", Copy) { from configurations.libs; into "out" }
"""
POM = "<project><groupId>org.example</groupId><artifactId>lib</artifactId><version>1.0</version></project>"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home", adapters={"gradle": gradle}, installed=False)


@pytest.fixture
def jar(home):
    gradle.cleanfw_sample(home)
    return next((home / CACHES).rglob("*.jar"))


@pytest.fixture
def port(tmp_path):
    """A repository with one library, served on the loopback interface."""
    folder = tmp_path / "served/org/example/lib/1.0"
    folder.mkdir(parents=True)
    (folder / "lib-1.0.pom").write_text(POM)
    zipfile.ZipFile(folder / "lib-1.0.jar", "w").close()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_real_caches_wait_for_the_daemon_go_whole_and_come_back(home, needs, port):
    needs("gradle")
    home.environ["GRADLE_USER_HOME"] = str(home / ".gradle")  # the JVM does not go by HOME
    home.environ["JAVA_TOOL_OPTIONS"] = f"-Duser.home={home.path} -XX:-UsePerfData -XX:TieredStopAtLevel=1"
    properties = home.write(".gradle/gradle.properties", "org.gradle.daemon.idletimeout=120000\n")
    home.write("app/settings.gradle", "")
    home.write("app/build.gradle", BUILD % port)
    try:
        home.run("gradle", "--daemon", "--build-cache", "fetch", cwd="app")
        finding = home.assert_verdict(CACHES, "manual-only", because="gradle --stop")
        daemon = os.pidfd_open(int(re.search(r"pid (\d+)", finding.reason)[1]))
    finally:
        home.run("gradle", "--stop", cwd="app")
    assert select.select([daemon], [], [], 60)[0]
    os.close(daemon)

    assert_conforms(home, "gradle")
    assert home.clean().ok
    assert {path.name for path in (home / CACHES).iterdir()} <= {"CACHEDIR.TAG"}
    assert properties.exists()
    assert home.scan().select() == []
    home.run("gradle", "--no-daemon", "fetch", cwd="app")
    assert list((home / CACHES).rglob("lib-1.0.jar"))


@pytest.mark.parametrize(
    "name",
    [
        "notes.txt",
        "mine/a.jar",
        "modules-2/notes.txt",
        "modules-2/files-2.1/org.example/a.jar",
        "8.5/notes.txt",
    ],
)
def test_a_users_file_stays_while_the_rest_goes(home, jar, name):
    mine = home.write(f"{CACHES}/{name}")
    assert home.clean().ok
    assert mine.exists()
    assert not jar.exists()


def test_a_patched_download_stays(home, jar):
    jar.write_bytes(b"my patch")
    home.clean()
    assert jar.read_bytes() == b"my patch"


def test_a_held_lock_stops_the_removal(home, jar):
    cleaner = home.cleaner()
    plan = cleaner.plan(cleaner.scan(home.path))
    hold = "import fcntl, sys; fcntl.lockf(f := open(sys.argv[1], 'r+'), 2, 1); print(flush=True); input()"
    command = [sys.executable, "-c", hold, home / CACHES / "modules-2/modules-2.lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        run = cleaner.apply(plan)
        holder.communicate(b"\n")
    assert [outcome.status for outcome in run.outcomes] == ["skipped"]
    assert jar.exists()


def test_the_log_of_a_dead_daemon_holds_nothing_back(home, jar):
    home.write(f".gradle/daemon/9.0/daemon-{os.getppid()}.out.log")
    home.assert_verdict(CACHES, "recommended")


def test_folders_that_only_look_like_caches_prove_nothing(home):
    home.write("work/caches/1.0/report/final.bin")
    home.environ["GRADLE_USER_HOME"] = str(home / "work")
    assert home.scan().select() == []


def test_it_conforms_on_its_sample(home):
    assert_conforms(home, "gradle")
