from support.holding import lock_held
from support.meson import meson_project


def test_compiled_files_go_and_come_back_while_the_users_files_stay(home):
    build = meson_project(home)
    mine = [home.write(build / "results.csv"), home.write(build / "app.p/mine.o")]
    restore = home.assert_verdict(build, "recommended").restore
    with lock_held(build / "meson-private/meson.lock"):
        home.clean()
    assert (build / "app").exists()

    home.clean()

    assert not any((build / name).exists() for name in ("app", "extra", "libfoo.so.1.2.3", "app.p/app.c.o"))
    assert all(path.exists() for path in mine)
    home.run("sh", "-c", restore)
    home.run(build / "app")
    home.run(build / "extra")


def test_a_program_whose_source_is_gone_stays_with_its_library(home):
    build = meson_project(home)
    (home / "p/app.c").unlink()
    home.assert_verdict(build / "app", "manual-only", because="app.c is gone")
    home.clean()
    assert not (build / "extra").exists()
    home.run(build / "app")
