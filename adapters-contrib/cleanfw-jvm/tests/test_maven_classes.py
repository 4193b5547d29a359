import os
from pathlib import Path

import pytest

from cleanfw.testing import Home, assert_conforms
from cleanfw_jvm import maven_classes

SYSTEM = Path("/usr/share/maven-repo")  # Debian's plugins, so that Maven needs no network
SETTINGS = f"""<settings><mirrors><mirror>
<id>debian</id><mirrorOf>*</mirrorOf><url>{SYSTEM.as_uri()}</url>
</mirror></mirrors></settings>"""
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
</properties><build><plugins>{}</plugins></build></project>"""


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home", adapters={"maven-classes": maven_classes}, installed=False)


def plugin(name, needs):
    folder = SYSTEM / f"org/apache/maven/plugins/maven-{name}-plugin"
    needs(f"libmaven-{name}-plugin-java", installed=folder.is_dir())
    version = max((path.name for path in folder.glob("[0-9]*")), key=lambda one: [*map(int, one.split("."))])
    return f"<plugin><artifactId>{folder.name}</artifactId><version>{version}</version></plugin>"


def test_real_classes_go_and_come_back_while_the_rest_stays(home, needs):
    needs("mvn")
    needs("javac")
    home.environ["MAVEN_OPTS"] = f"-Duser.home={home.path} -XX:-UsePerfData -XX:TieredStopAtLevel=1"
    home.write(".m2/settings.xml", SETTINGS)
    home.write("app/pom.xml", POM.format(plugin("compiler", needs) + plugin("resources", needs)))
    home.write("app/src/main/java/a/A.java", "package a; public class A { static class Inner {} }")
    home.run("mvn", "--batch-mode", "compile", cwd="app")
    made = set(home.path.glob("app/target/classes/a/*"))
    mine = [
        home.write(f"app/target/{name}", b"\xca\xfe\xba\xbe") for name in ("a-1.jar", "classes/Mine.class")
    ]
    restore = home.assert_verdict("app/target/classes", "recommended").restore

    home.clean()

    assert len(made) == 2 and not any(path.exists() for path in made)
    assert all(path.exists() for path in mine)
    home.run("sh", "-c", restore, cwd="app")
    assert all(path.exists() for path in made)


def test_classes_whose_source_is_gone_stay(home):
    maven_classes.cleanfw_sample(home)
    home.assert_verdict("app/target/classes", "recommended")
    (home / "app/A.java").unlink()
    home.assert_verdict("app/target/classes", "manual-only", because="source is gone: A.java")


def test_a_class_that_was_written_after_the_build_stays(home):
    maven_classes.cleanfw_sample(home)
    patched = home / "app/target/classes/A.class"
    home.assert_verdict(patched, "recommended")
    os.utime(patched, (home.clock.now() + 60,) * 2)
    home.assert_verdict(patched, "manual-only")


def test_it_conforms_on_its_sample(home):
    assert_conforms(home, "maven-classes")
