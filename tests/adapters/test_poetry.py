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
