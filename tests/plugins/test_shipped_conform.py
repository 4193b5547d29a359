"""Every shipped adapter passes the conformance checks, on made-up files and on what its producer wrote."""

import gzip
import hashlib
import json
import sys
import tarfile
import zipfile
from importlib.metadata import distribution

import pytest

from cleanfw.testing import assert_conforms, check_adapter
from support import cargo_registry, conda_channel, npm_registry, projects, python_index
from support.apt_root import AptRoot
from support.meson import meson_project
from support.system_roots import filled_dnf, filled_flatpak, filled_pacman
from support.tools import needs

SHIPPED = sorted(distribution("cleanfw").entry_points.select(group="cleanfw").names)


def apt(home):
    root = AptRoot(home)
    root.publish("alpha", fields="Depends: beta\n")
    root.publish("beta")
    root.get("update")
    root.get("install", "alpha")
    root.get("remove", "alpha")
    home.environ["DPKG_ROOT"] = str(root.path)


def cargo_home(home):
    cargo_registry.publish(home / "registry", "abc", "1.0.0", "3/a/abc")
    home.write("app/Cargo.toml", '[package]\nname = "app"\nedition = "2021"\n[dependencies]\nabc = "1"\n')
    home.write("app/src/main.rs", "fn main() {}\n")
    needs("cargo")
    with cargo_registry.serving(home / "registry") as config:
        home.write(".cargo/config.toml", config)
        home.run("cargo", "fetch", cwd="app", env={"RUSTUP_HOME": projects.RUSTUP_HOME})


def cmake(home):
    needs("cmake", "cc", "make")
    home.write(
        "app/CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(p p.c)\n"
    )
    home.write("app/p.c", "int main() {}\n")
    home.run("cmake", "-S", "app", "-B", "app/build")
    home.run("cmake", "--build", "app/build")


def conda(home):
    needs("micromamba")
    index = {
        "name": "alpha",
        "version": "1",
        "build": "0",
        "build_number": 0,
        "depends": [],
        "subdir": "noarch",
    }
    home.write("package/info/index.json", json.dumps(index))
    home.write("package/info/paths.json", '{"paths_version": 1, "paths": []}')
    with tarfile.open(home / "alpha-1-0.tar.bz2", "w:bz2") as archive:
        archive.add(home / "package/info", "info")
    packed = (home / "alpha-1-0.tar.bz2").read_bytes()
    record = index | {"size": len(packed), "sha256": hashlib.sha256(packed).hexdigest()}
    repodata = json.dumps({"info": {"subdir": "noarch"}, "packages": {"alpha-1-0.tar.bz2": record}})
    pages = {"/c/noarch/alpha-1-0.tar.bz2": packed, "/c/noarch/repodata.json": repodata.encode()}
    with python_index.serving(pages) as address:
        places = ("--root-prefix", home / "micromamba", "--prefix", home / "env")
        home.run(
            "micromamba", "create", "--yes", *places, "--override-channels", "-c", f"{address}/c", "alpha"
        )


def go(home):
    needs("go")
    stem = home / "proxy/example.test/lib/@v/v1.0.0"
    module = home.write(f"{stem}.mod", "module example.test/lib\n")
    home.write(f"{stem}.info", '{"Version": "v1.0.0"}')
    with zipfile.ZipFile(f"{stem}.zip", "w") as archive:
        archive.write(module, "example.test/lib@v1.0.0/go.mod")
        archive.writestr("example.test/lib@v1.0.0/lib.go", "package lib\nconst N = 1\n")
    home.write(".config/go/telemetry/mode", "off")
    home.write("app/go.mod", "module app\ngo 1.20\nrequire example.test/lib v1.0.0\n")
    home.write("app/app.go", 'package app\nimport "example.test/lib"\nconst N = lib.N\n')
    env = {"GOPROXY": (home / "proxy").as_uri(), "GOSUMDB": "off", "GOTOOLCHAIN": "local"}
    home.run("go", "build", "-mod=mod", cwd="app", env=env)


def javascript(*installers):
    def install(home):
        with npm_registry.serving(home):
            for installer in installers:
                npm_registry.project(home, installer, installer, "plain@1", "@scope/tool")

    return install


def python(install):
    def with_index(home):
        with python_index.index(home) as address:
            install(home, address)

    return with_index


def pip(home, _):
    home.run(sys.executable, "-m", "pip", "install", "--target", "lib", "alpha")


def tagged(home):
    home.write("app/test_it.py", "def test_it(): pass\n")
    for tool in (("pytest", "-p", "no:xdist", "-p", "no:hypothesispytest"), ("ruff", "check")):
        home.run(sys.executable, "-m", *tool, cwd="app")


def trash(home):
    needs("trash-put")
    home.run("trash-put", home.write("letter.txt"), home.write("folder/photo.jpg").parent)
    home.clock.advance(40 * projects.DAY)


def loose_files(home):
    home.write("Downloads/release.tar.gz", gzip.compress(b"content"))
    home.write("app/server.log")
    home.environ["TMPDIR"] = str(home.write("tmp/scrap").parent)


PRODUCERS = {
    "apt": apt,
    "bytecode": lambda home: projects.bytecode(home, "app"),
    "cargo": lambda home: projects.crate(home, "app"),
    "cargo-home": cargo_home,
    "conda": conda,
    "dnf": filled_dnf,
    "downloads": loose_files,
    "dpkg": apt,
    "flatpak": filled_flatpak,
    "frameworks": cmake,
    "freedesktop-trash": trash,
    "git": lambda home: projects.python_repository(home, "app"),
    "go": go,
    "installations": python(lambda home, _: python_index.uv(home, "tool", "install", "alpha", cwd=".")),
    "logs-locks": loose_files,
    "pacman": filled_pacman,
    "meson": meson_project,
    "node-modules": javascript("npm", "pnpm"),
    "npm": javascript("npm"),
    "pip": python(pip),
    "pixi-envs": conda_channel.pixi_project,
    "pnpm": javascript("pnpm"),
    "poetry": python(python_index.poetry_project),
    "tagged": tagged,
    "tmp": loose_files,
    "uv": python(lambda home, _: python_index.uv_project(home)),
    "venv": python(lambda home, _: python_index.uv_project(home)),
    "venv-stores": python(lambda home, address: python_index.poetry_project(home, address, in_project=False)),
    "yarn": javascript("yarn"),
}


@pytest.mark.parametrize("name", SHIPPED)
def test_on_its_own_sample_or_made_up_files(home, name):
    assert_conforms(home, name)


@pytest.mark.parametrize("name", SHIPPED)
def test_on_its_producers_files(home, name):
    """An adapter that is not in the table brings its sample in `cleanfw_sample`."""
    if name in PRODUCERS:
        PRODUCERS[name](home)
    checks = {check.name: check for check in check_adapter(home, name)}
    assert {check.name: check.problems for check in checks.values() if not check.ok} == {}
    assert checks["answers"].remarks == (), "the sample must reach the code that proves"
