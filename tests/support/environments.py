"""Python environments that pip makes, and the way there and back for any environment."""

import sys

from support.python_index import SITE


def pip(home, *arguments, cwd="p"):
    return home.run(sys.executable, "-m", "pip", "--python", ".venv/bin/python", *arguments, cwd=cwd)


def pip_project(home, files, *arguments):
    """A committed project in `p` with these files, after `pip install` with these arguments."""
    for name, text in {**files, ".gitignore": ".venv\n__pycache__\n*.egg-info\n"}.items():
        home.write(f"p/{name}", text)
    home.commit("p")
    home.run(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd="p")
    pip(home, "install", *arguments)
    return home / "p/.venv"


def assert_kept(home, because, environment="p/.venv"):
    finding = home.assert_verdict(environment, "manual-only", because=because)
    assert finding.category == "environment"
    prefix = str((home / environment).relative_to(home.path))
    before = {name: state for name, state in home.snapshot().items() if name.startswith(prefix)}
    home.clean()
    assert before.items() <= home.snapshot().items()
    return finding


def installed(environment):
    """Each package and version, less those that a creator puts in."""
    names = {info.name.removesuffix(".dist-info") for info in environment.glob(f"{SITE}/*.dist-info")}
    return {name for name in names if not name.startswith(("pip-", "setuptools-"))}


def round_trip(home, environment, *, expected=None, allow_network=False):
    """Use the environment, clean, restore, and use it again. Returns its finding."""
    expected = expected or installed(environment)
    assert home.run(environment / "bin/python", "-c", "import alpha; alpha.main()") == "1\n"
    cleaner = home.cleaner()
    finding = cleaner.explain(environment, allow_network=allow_network)
    assert finding.verdict == "recommended", finding.reason
    report = cleaner.scan(home.path, allow_network=allow_network)
    cleaner.apply(cleaner.plan(report), allow_network=allow_network)
    assert not environment.exists()

    printed = []
    run = cleaner.restore(cleaner.plan_restore(environment), output=printed.append)

    assert [outcome.status for outcome in run.outcomes] == ["restored"], (run.outcomes, printed)
    assert installed(environment) == expected, (installed(environment), finding.restore)
    assert home.run(environment / "bin/python", "-c", "import alpha; alpha.main()") == "1\n"
    again = cleaner.explain(environment, allow_network=allow_network)
    assert again.verdict == "recommended", again.reason
    return finding
