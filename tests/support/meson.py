"""A small Meson project."""

from support.tools import needs

SCRIPT = """project('p', 'c')
shared = shared_library('foo', 'foo.c', version: '1.2.3')
executable('app', 'app.c', link_with: shared)
executable('extra', 'extra.c', build_by_default: false)
"""


def meson_project(home):
    """Built, with a target that a plain build leaves out. Returns the build folder."""
    needs("meson", "ninja", "cc")
    home.write("p/meson.build", SCRIPT)
    home.write("p/foo.c", "int foo() { return 0; }\n")
    home.write("p/app.c", "int foo(); int main() { return foo(); }\n")
    home.write("p/extra.c", "int main() {}\n")
    home.commit("p")
    home.run("meson", "setup", "build", cwd="p")
    home.run("ninja", "-C", "p/build", "all", "extra")
    return home / "p/build"
