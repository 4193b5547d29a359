"""Private roots for pacman, dnf and Flatpak, filled by the real tools."""

import hashlib
import io
import os
import shutil
import tarfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from support.tools import needs

_SPEC = (
    "Name: {}\nVersion: 1\nRelease: 1\nSummary: s\nLicense: MIT\nBuildArch: noarch\n%description\n%files\n"
)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _tar(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return path.read_bytes()


def pacman_repository(home, *names):
    records = {}
    for name in names:
        file = f"{name}-1-1-any.pkg.tar.gz"
        packed = _tar(
            home / "repository" / file, {".PKGINFO": f"pkgname = {name}\npkgver = 1-1\narch = any\n"}
        )
        fields = {"FILENAME": file, "NAME": name, "VERSION": "1-1", "CSIZE": len(packed), "ARCH": "any"}
        fields["SHA256SUM"] = hashlib.sha256(packed).hexdigest()
        records[f"{name}-1-1/desc"] = "".join(f"%{key}%\n{value}\n\n" for key, value in fields.items())
    _tar(home / "repository/test.db", records)


def pacman(home, server, *arguments):
    """Runs pacman on a root of its own, which `pacman-conf` then names too. Returns the cache."""
    needs("pacman", "pacman-conf")
    root = home / "root"
    for folder in ("db", "cache", "hooks"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    settings = home.write(
        root / "pacman.conf",
        f"[options]\nRootDir = {root}\nDBPath = {root}/db\nCacheDir = {root}/cache\nHookDir = {root}/hooks\n"
        f"GPGDir = {root}/gpg\nLogFile = {root}/log\nSigLevel = Never\n[test]\nServer = {server}\n",
    )
    home.write(
        "bin/pacman-conf", f"#!/bin/sh\nexec {shutil.which('pacman-conf')} --config {settings}\n"
    ).chmod(0o755)
    home.environ["PATH"] = f"{home / 'bin'}:{home.environ['PATH']}"
    home.run("pacman", "--config", settings, "--noconfirm", *arguments)
    return root / "cache"


def filled_pacman(home):
    needs("pacman")
    pacman_repository(home, "alpha", "beta")
    with serving(home / "repository") as server:
        return pacman(home, server, "-Syw", "alpha", "beta")


def filled_dnf(home, *options):
    """Downloads two packages from a repository that is indexed with these options. Returns their folder."""
    needs("dnf", "rpmbuild", "createrepo_c")
    folders = (
        "-D",
        f"_topdir {home / 'rpm'}",
        "-D",
        f"_rpmdir {home / 'repository'}",
        "-D",
        f"_tmppath {home / 'rpm'}",
    )
    specs = [home.write(f"rpm/{name}.spec", _SPEC.format(name)) for name in ("alpha", "beta")]
    home.run("rpmbuild", "-bb", *folders, *specs)
    home.run("createrepo_c", "--no-database", *options, "repository")
    with serving(home / "repository") as server:
        home.write("root/etc/yum.repos.d/test.repo", f"[test]\nbaseurl={server}\ngpgcheck=0\n")
        settings = home.write("root/etc/dnf/dnf.conf", "[main]\nplugins=0\n")
        root = ("--config", settings, "--installroot", home / "root", "--releasever", "1")
        home.run("dnf", *root, "--assumeyes", "install", "--downloadonly", "alpha", "beta")
    return next(home.path.glob("root/var/cache/dnf/test-*/packages"))


def flatpak(home, *arguments):
    nowhere = f"unix:path={home / 'no-bus'}"
    apart = {"DBUS_SYSTEM_BUS_ADDRESS": nowhere, "DBUS_SESSION_BUS_ADDRESS": nowhere}
    return home.run("flatpak", *arguments, env=apart)


def filled_flatpak(home):
    """Three runtimes: `Used` by an application, `Pinned` by its user, and `Old`, whose application went."""
    needs("flatpak", "ostree")
    home.environ["FLATPAK_SYSTEM_DIR"] = str(home / "system")
    home.run("ostree", "init", "--mode=archive-z2", "--repo=remote")
    for name in ("Used", "Old", "Pinned"):
        home.write(f"{name}/metadata", f"[Runtime]\nname=org.test.{name}\n")
        home.write(f"{name}/usr/data", os.urandom(30_000))
        (home / name / "files").mkdir()
        flatpak(home, "build-export", "--runtime", "remote", name, "1")
    machine = flatpak(home, "--default-arch").strip()
    for name in ("Used", "Old"):
        metadata = f"[Application]\nname=org.test.App{name}\nruntime=org.test.{name}/{machine}/1\n"
        for folder in ("files", "export"):
            (home.write(f"App{name}/metadata", metadata).parent / folder).mkdir()
        flatpak(home, "build-export", "remote", f"App{name}")
    flatpak(home, "--user", "remote-add", "--no-gpg-verify", "test", "remote")
    wanted = ("org.test.AppUsed", "org.test.AppOld", "org.test.Pinned")
    flatpak(home, "--user", "install", "--noninteractive", "test", *wanted)
    flatpak(home, "--user", "uninstall", "--noninteractive", "org.test.AppOld")
