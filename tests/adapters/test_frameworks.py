import os
import shutil
import subprocess
import tarfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cleanfw_adapters.builds.frameworks import nextjs
from support.tools import needs

CMAKE_LISTS = """cmake_minimum_required(VERSION 3.20)
project(p C)
include(FetchContent)
FetchContent_Declare(dep URL ${CMAKE_SOURCE_DIR}/dep.tar)
FetchContent_MakeAvailable(dep)
include(ExternalProject)
ExternalProject_Add(prebuilt URL ${CMAKE_SOURCE_DIR}/dep.tar SOURCE_DIR prebuilt
  CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "" BUILD_BYPRODUCTS prebuilt/vendor.lib)
add_custom_command(OUTPUT made.c COMMAND cp ${CMAKE_SOURCE_DIR}/made.in made.c)
add_library(made SHARED made.c)
set_target_properties(made PROPERTIES VERSION 1.2 SOVERSION 1)
add_executable(app main.c)
target_compile_definitions(app PRIVATE OPTION=${OPTION})
target_link_libraries(app made dep)
"""
SMALL_LISTS = """cmake_minimum_required(VERSION 3.20)
project(p C)
add_executable(app app.c)
add_executable(tool tool.c)
add_executable(extra EXCLUDE_FROM_ALL extra.c)
"""
MAIN = '#include <stdio.h>\nextern int dep, made;\nint main() { printf("%d %d %d", dep, made, OPTION); }\n'


def cmake_project(home, generator="Ninja", tree="p/build"):
    needs("cmake", "cc", "ninja", "make")
    home.write("dep/CMakeLists.txt", "add_library(dep STATIC dep.c)\n")
    home.write("dep/dep.c", "int dep = 1;\n")
    home.write("dep/vendor.lib", "!<arch>\n")
    sources = {
        "CMakeLists.txt": CMAKE_LISTS,
        "main.c": MAIN,
        "made.in": "int made = 1;\n",
        ".gitignore": "build\n",
    }
    for name, text in sources.items():
        home.write(f"p/{name}", text)
    with tarfile.open(home / "p/dep.tar", "w") as tar:
        tar.add(home / "dep", "dep")
    home.commit("p")
    home.run(
        "cmake", "-S", "p", "-B", tree, "-G", generator, "-DOPTION=7", "-DCMAKE_EXPORT_COMPILE_COMMANDS=1"
    )
    home.run("cmake", "--build", tree)
    return home / tree


def compiled(tree):
    return [path for pattern in ("*.c.o", "*.a", "*.so.1.2", "app") for path in tree.rglob(pattern)]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_compiled_files_go_while_edits_settings_and_the_users_files_stay(home, generator):
    tree = cmake_project(home, generator)
    home.write(tree / "_deps/dep-src/dep.c", "int dep = 2;\n")
    home.write(tree / "made.c", "int made = 3;\n")
    mine = [home.write(tree / "results/run.csv"), home.write(tree / "CMakeFiles/app.dir/mine.o")]
    mine.append(shutil.copy(tree / "app", tree / "app-v1"))
    mine.append(tree / "prebuilt/vendor.lib")
    assert len(compiled(tree)) == 6
    home.assert_verdict(tree, "recommended")

    home.clean()

    assert not compiled(tree) and all(path.exists() for path in mine)
    home.run("cmake", "--build", tree)
    assert home.run(tree / "app") == "2 3 7"


def test_a_link_or_a_repository_in_the_tree_holds_back_nothing_else(home):
    tree = cmake_project(home)
    (home / "p/compile_commands.json").symlink_to("build/compile_commands.json")
    (home / "tool").symlink_to(tree / "app")
    home.commit(tree / "_deps/dep-src")
    home.clean()
    assert not list(tree.rglob("*.c.o"))
    assert home.run(home / "tool") == "1 1 7"
    (home / "tool").unlink()
    home.clean()
    assert not compiled(tree)
    assert (tree / "_deps/dep-src/.git/HEAD").exists() and (home / "p/compile_commands.json").exists()


def test_an_in_source_build_stays(home):
    cmake_project(home, tree="p")
    shutil.rmtree(home / "p/.git")
    before = home.snapshot()
    home.clean()
    assert home.snapshot() == before


def test_a_tree_that_cannot_be_built_again_stays(home):
    tree = cmake_project(home, tree="out")
    home.assert_verdict(tree, "recommended")
    home.assert_verdict(shutil.copytree(tree, home / "saved", symlinks=True), "manual-only")
    outer = home.write("CMakeCache.txt")
    home.assert_verdict(tree, "manual-only")
    outer.unlink()
    shutil.rmtree(home / "p")
    home.assert_verdict(tree, "manual-only")


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary() | st.sampled_from([b"../p/main.o", b"link/main.o", b"/", b"..", b"\0"]))
def test_a_log_cannot_name_anything_outside_its_tree(home, name):
    home.write("p/CMakeLists.txt")
    outside, inside = home.write("p/main.o"), home.write("out/inside.o")
    values = {"CACHEFILE_DIR": home / "out", "HOME_DIRECTORY": home / "p", "GENERATOR": "Ninja"}
    home.write(
        "out/CMakeCache.txt", "".join(f"CMAKE_{key}:INTERNAL={value}\n" for key, value in values.items())
    )
    home.write("out/build.ninja", "")
    lines = [(inside, b"inside.o", b"a"), (outside, name, b"b")]
    entries = (b"1\t2\t%d\t%s\t%s\n" % (path.stat().st_mtime_ns, *rest) for path, *rest in lines)
    home.write("out/.ninja_log", b"# ninja log v5\n" + b"".join(entries))
    if not (home / "out/link").exists():
        (home / "out/link").symlink_to("../p")
    home.clean()
    assert outside.exists() and not inside.exists()


def small_project(home, generator):
    needs("cmake", "cc", "ninja", "make")
    home.write("my p/CMakeLists.txt", SMALL_LISTS)
    for name in ("app", "tool", "extra"):
        home.write(f"my p/{name}.c", "int main() {}\n")
    home.run("cmake", "-S", "my p", "-B", "out", "-G", generator)
    home.run("cmake", "--build", "out", "--config", "Release", "--target", "all", "extra")
    return {name: next(home.path.glob(f"out/**/{name}")) for name in ("app", "tool", "extra")}


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config", "Unix Makefiles"])
def test_the_way_back_builds_the_same_targets(home, generator):
    programs = small_project(home, generator).values()
    restore = home.assert_verdict("out", "recommended").restore
    home.clean()
    assert not any(path.exists() for path in programs)
    home.run("sh", "-c", restore)
    assert all(path.exists() for path in programs)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_program_whose_source_or_target_is_gone_stays(home, generator):
    programs = small_project(home, generator)
    (home / "my p/app.c").unlink()
    home.write("my p/CMakeLists.txt", SMALL_LISTS.replace("add_executable(tool", "# add_executable(tool"))
    home.assert_verdict(programs["app"], "manual-only", because="app.c is gone")
    home.assert_verdict(programs["tool"], "manual-only", because="its target is gone")
    home.clean()
    assert {name for name, path in programs.items() if path.exists()} == {"app", "tool"}


def test_a_program_that_ninja_no_longer_builds_or_did_not_write_stays(home):
    programs = small_project(home, "Ninja")
    home.write("my p/CMakeLists.txt", SMALL_LISTS.replace("(tool", "(renamed"))
    home.run("cmake", "--build", "out")
    programs["app"].write_bytes(b"\x7fELF, a release from years ago")
    os.utime(programs["app"], (1e9, 1e9))
    home.clean()
    assert {name for name, path in programs.items() if path.exists()} == {"app", "tool"}


# Names from builds by Next.js 16 with webpack and with Turbopack, and from its development server.
NEXT_FILES = (
    *(
        "BUILD_ID",
        "package.json",
        "build-manifest.json",
        "required-server-files.js",
        "next-server.js.nft.json",
    ),
    *(
        "server/app/index.rsc",
        "server/chunks/ssr/[turbopack]_runtime.js.map",
        "static/chunks/0cz1d0mv5g_q7.js",
    ),
    *("types/routes.d.ts", "cache/.rscinfo", "cache/webpack/client-production/0.pack"),
    *("dev/cache/turbopack/v16.5.3-975316f4/00000004.sst", "dev/logs/next-development.log"),
)


@pytest.fixture
def site(home):
    home.write("site/package.json", '\ufeff{"dependencies": {"next": "16"}}\r\n')
    home.write("site/app/page.js")
    home.write("site/.gitignore", ".next\n")
    home.commit("site")
    for name in NEXT_FILES:
        home.write(f"site/.next/{name}")
    for name in ("trace", "dev/trace"):
        home.write(f"site/.next/{name}", '[{"name":"generate-buildid"}]')
    return home / "site/.next"


def test_next_output_goes(home, site):
    home.clean()
    assert not site.exists()


def test_a_users_files_in_next_output_stay(home, site):
    names = ("notes.json", "static/logo.png", "cache/upload.db", "standalone/server.js", "standalone/.env")
    mine = {home.write(site / name) for name in names}
    home.clean()
    assert {path for path in site.rglob("*") if path.is_file()} == mine


def test_what_was_written_after_the_next_build_stays(home, site, monkeypatch):
    monkeypatch.setattr(nextjs, "_SLACK", 0)
    patched = site / "server/app/index.rsc"
    while patched.stat().st_ctime_ns <= (site / "dev/trace").stat().st_ctime_ns:
        patched.write_text("patched")
        os.utime(patched, (1, 1))
    home.clean()
    assert [path for path in site.rglob("*") if path.is_file()] == [patched]


def test_next_output_stays_while_its_project_runs(home, site):
    with subprocess.Popen(["cat"], cwd=site.parent, stdin=subprocess.PIPE):
        home.assert_verdict(site, "manual-only", because="in use")


@pytest.mark.parametrize("gone", ["app", ".git", "package.json"])
def test_a_deployed_next_build_stays(home, site, gone):
    home.assert_verdict(site, "recommended")
    (site.parent / gone).rename(home / "elsewhere")
    home.assert_verdict(site, "manual-only")
