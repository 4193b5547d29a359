"""A private apt and dpkg root with a repository of script-free packages."""

import hashlib
import os

from support.tools import needs

_FOLDERS = (
    *("etc/apt/apt.conf.d", "etc/apt/preferences.d", "etc/apt/sources.list.d", "var/log/apt"),
    *("var/lib/apt/lists/partial", "var/lib/dpkg/info", "var/lib/dpkg/updates"),
)


class AptRoot:
    def __init__(self, home, name="root", cache=None):
        needs("apt-get", "dpkg-deb")
        self.home, self.path, self.repository = home, home / name, home / "repository"
        cache = home / (cache or f"{name}/var/cache/apt")
        self.archives, self.marks = cache / "archives", self.path / "var/lib/apt/extended_states"
        for folder in (*_FOLDERS, self.archives / "partial", self.repository):
            (self.path / folder).mkdir(parents=True)
        home.write(self.path / "var/lib/dpkg/status", "")
        self.sources = home.write(
            self.path / "etc/apt/sources.list", f"deb [trusted=yes] copy:{self.repository} ./\n"
        )
        options = (
            f"--root={self.path}",
            f"--log={self.path}/var/log/dpkg.log",
            "--force-not-root",
            "--force-bad-path",
        )
        self.settings = home.write(
            self.path / "apt.conf",
            f'Dir "{self.path}";\nDir::Cache "{cache}";\n'
            f'Dir::State::status "{self.path}/var/lib/dpkg/status";\n'
            'APT::Sandbox::User "root";\n' + "".join(f'DPkg::Options:: "{option}";\n' for option in options),
        )
        home.environ["APT_CONFIG"] = str(self.settings)
        assert "Invoke" not in home.run("apt-config", "dump"), "the system's apt settings were loaded"

    def publish(self, name, version="1.0", *, fields="", listed_fields="", files=()):
        control = f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: test\n"
        control += f"Installed-Size: 40\n{fields}Description: test\n"
        staging = self.home.path.parent / f"staging-{name}"
        self.home.write(staging / "DEBIAN/control", control)
        for path in (f"usr/share/{name}/data", *files):
            self.home.write(staging / path)
        os.chmod(staging / "DEBIAN", 0o755)
        deb = self.repository / f"{name}.deb"
        self.home.run("dpkg-deb", "-Zgzip", "--build", staging, deb)
        content = deb.read_bytes()
        with (self.repository / "Packages").open("a") as index:
            index.write(f"{control}{listed_fields}Filename: ./{deb.name}\nSize: {len(content)}\n")
            index.write(f"SHA256: {hashlib.sha256(content).hexdigest()}\n\n")

    def get(self, *arguments):
        return self.home.run("apt-get", "--quiet=2", "--yes", *arguments)

    def installed(self):
        listing = self.home.run(
            "dpkg-query", f"--admindir={self.path}/var/lib/dpkg", "-Wf", "${Package} ${Status}\n"
        )
        return {line.split()[0] for line in listing.splitlines() if line.endswith(" installed")}
