from pathlib import Path

import pytest

from cleanfw import RefusedError
from cleanfw.testing import Home, assert_conforms
from cleanfw_jvm import maven

REPOSITORY = ".m2/repository"
SYSTEM = Path("/usr/share/maven-repo")  # Debian's plugins, so that Maven needs no network
PLUGIN = "org/apache/maven/plugins/maven-install-plugin"
SETTINGS = f"""<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
<localRepository>${{user.home}}/moved</localRepository>
<mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf><url>{SYSTEM.as_uri()}</url></mirror></mirrors>
</settings>"""


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home", adapters={"maven": maven}, installed=False)


def test_real_downloads_can_be_picked_and_what_was_installed_cannot(home, needs):
    needs("mvn")
    needs("libmaven-install-plugin-java", installed=(SYSTEM / PLUGIN).is_dir())
    home.write(".m2/settings.xml", SETTINGS)
    home.write("app/own.txt")
    version = max(path.name for path in (SYSTEM / PLUGIN).glob("[0-9]*"))
    install = [
        *("mvn", "--batch-mode", f"org.apache.maven.plugins:maven-install-plugin:{version}:install-file"),
        *("-Dfile=own.txt", "-DgroupId=org.mine", "-DartifactId=own", "-Dversion=1", "-Dpackaging=txt"),
    ]
    home.run(*install, cwd="app", env={"MAVEN_OPTS": f"-Duser.home={home.path} -XX:-UsePerfData"})

    home.assert_verdict("moved/org/mine/own/1", "blocked", because="mvn install")
    assert home.assert_verdict(f"moved/{PLUGIN}", "manual-only").path == home / "moved/org/apache"
    assert home.scan().select() == []
    assert_conforms(home, "maven")
    cleaner = home.cleaner()
    with pytest.raises(RefusedError, match="blocked"):
        cleaner.plan_removal(home / "moved/org")
    assert cleaner.apply(cleaner.plan_removal(home / "moved/org/apache")).ok
    assert (home / "moved/org/mine/own/1/own-1.txt").exists()


@pytest.mark.parametrize(
    ("name", "content", "verdict"),
    [
        ("lib-1.0.jar.sha1", "0", "manual-only"),
        ("lib-1.0.pom.lastUpdated", "", "manual-only"),
        ("_remote.repositories", "#NOTE\r\nlib-1.0.jar>central=\r\n", "manual-only"),
        ("_remote.repositories", "lib-1.0.jar>central=\nlib-1.0.jar>=\n", "blocked"),
        ("_remote.repositories", "lib-1.0.jar>cen", "blocked"),
        ("copied-by-hand.jar", "mine", "blocked"),
        ("maven-metadata-local.xml", "<metadata/>", "blocked"),
    ],
)
def test_every_file_must_be_a_recorded_download(home, name, content, verdict):
    maven.cleanfw_sample(home)
    folder = f"{REPOSITORY}/org/example/lib/1.0"
    home.write(f"{folder}/{name}", content)
    home.assert_verdict(folder, verdict)


def test_a_downloaded_snapshot_has_a_copy_without_the_timestamp(home):
    folder = f"{REPOSITORY}/org/lib/1-SNAPSHOT"
    home.write(f"{folder}/_remote.repositories", "lib-1-20250101.120000-3.jar>snapshots=\n")
    home.write(f"{folder}/lib-1-20250101.120000-3.jar")
    home.write(f"{folder}/lib-1-SNAPSHOT.jar")
    home.assert_verdict(folder, "manual-only", because="downloaded by Maven")


def test_a_repository_named_in_the_options_is_found(home):
    (home / "other place").mkdir()
    home.environ["MAVEN_OPTS"] = f'-Xmx1g -Dmaven.repo.local="{home / "other place"}"'
    assert home.cleaner().roots("maven") == [home / "other place"]


def test_it_conforms_on_its_sample(home):
    assert_conforms(home, "maven")
