import pytest

from support.python_index import index, poetry, poetry_project


def test_the_cache_goes_and_poetrys_own_environment_stays(home):
    with index(home) as address:
        poetry_project(home, address, in_project=False)
        cache = home / ".cache/pypoetry"
        (environment,) = cache.glob("virtualenvs/app-*")
        (artifact,) = cache.glob("artifacts/**/alpha-*.whl")
        mine = {home.write(artifact.with_name("notes.txt")), home.write(cache / "cache/notes.txt")}

        home.clean(cache / "artifacts")
        home.clean(cache / "cache")

        left = {
            path for name in ("artifacts", "cache") for path in (cache / name).rglob("*") if path.is_file()
        }
        assert left == mine
        assert home.run(environment / "bin/app") == "1\n"
        poetry(home, "install", "--with", "docs")
        assert home.run(environment / "bin/beta") == "1\n"


@pytest.mark.parametrize(
    ("tag", "beside", "because"),
    [
        ("py3-none-any", ".created_from_git_dependency", "Git repository"),
        ("cp311-cp311-manylinux_2_36_x86_64", "lib-1.tar.gz", "compiled here"),
    ],
)
def test_a_wheel_that_may_be_the_last_build_stays(home, tag, beside, because):
    wheel = home.write(f".cache/pypoetry/artifacts/aa/bb/cc/{'d' * 58}/lib-1-{tag}.whl")
    home.assert_verdict(wheel, "recommended")
    sign = home.write(wheel.with_name(beside))
    download = home.write(f".cache/pypoetry/artifacts/aa/bb/cc/{'e' * 58}/other-1-{tag}.whl")
    home.assert_verdict(wheel, "manual-only", because=because)
    home.clean()
    assert [path.exists() for path in (wheel, sign, download)] == [True, True, False]


@pytest.mark.parametrize("name", ["mine-1.0-py3-none-any.whl", "backup-2024.tar.gz"])
def test_a_package_that_was_put_beside_a_download_stays(home, name):
    wheel = home.write(f".cache/pypoetry/artifacts/aa/bb/cc/{'d' * 58}/my_lib-1-py3-none-any.whl")
    home.write(wheel.with_name("My.Lib-1.tar.gz"))
    home.assert_verdict(wheel, "recommended")
    mine = home.write(wheel.with_name(name))
    home.clean()
    home.assert_verdict(mine, "manual-only", because="several packages")
