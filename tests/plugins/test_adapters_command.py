"""`cleanfw adapters`, and subcommands from plugins."""

import pytest

from support.cli import cleanfw, cleanfw_json
from support.plugins import install
from support.projects import age, bytecode


def listed(home, name="extra"):
    return next(one for one in cleanfw_json(home, "adapters", "list")["adapters"] if one["name"] == name)


def test_a_third_party_restricts_at_once_and_recommends_only_while_trusted(home):
    entry, cache = home.write("store/entry"), bytecode(home, "app")
    age(home.path, 1)
    install(home, "def cleanfw_screen(host):\n    yield Keep(host.home / 'app', 'is in use')")
    assert (
        listed(home).items()
        >= {"distribution": "cleanfw-extra", "version": "1.2", "state": "untrusted"}.items()
    )
    cleanfw(home, "clean", "--yes", home.path)
    assert entry.exists()

    cleanfw(home, "adapters", "trust", "Cleanfw-Extra")
    assert listed(home)["state"] == "active"
    cleanfw(home, "adapters", "trust", "--revoke", "extra")
    assert "adapters trust extra" in cleanfw_json(home, "explain", entry)["reason"]

    cleanfw(home, "adapters", "trust", "extra")
    cleanfw(home, "clean", "--yes", home.path)
    assert not entry.exists()
    assert cache.exists()


def test_a_disabled_adapter_is_not_imported_and_comments_survive(home):
    install(home, "open(os.environ['HOME'] + '/imported', 'w').close()")
    config = home.write(".config/cleanfw/config.toml", "# mine\nkeep = []\n")
    cleanfw(home, "adapters", "disable", "extra")
    (home / "imported").unlink()
    assert listed(home)["state"] == "disabled"
    assert not (home / "imported").exists()
    cleanfw(home, "adapters", "enable", "extra")
    assert listed(home)["state"] == "untrusted"
    assert config.read_text() == "# mine\nkeep = []\n"


def test_enable_says_where_the_users_own_file_overrides_it(home):
    home.write(".config/cleanfw/config.toml", 'disabled-adapters = ["tmp"]\n')
    assert "config.toml" in cleanfw(home, "adapters", "enable", "tmp", status=2).stderr


def test_list_and_show_say_what_it_finds_runs_and_lacks(home):
    home.write("store/entry")
    home.write(".config/cleanfw/config.toml", 'trusted-adapters = ["extra"]\n')
    install(
        home,
        """
        def cleanfw_adapter():
            commands = {"absent prune": (Hazard.DESTRUCTIVE,)}
            return Adapter(api_version=1, summary="a \\x1b[2J test", proofs=(Proof.CACHE_FORMAT,),
                           commands=commands, requires=("absent",))
        """,
    )
    assert (listed(home)["state"], listed(home)["hazards"]) == ("unavailable", ["destructive"])
    assert "absent is not on PATH" in cleanfw(home, "adapters", "list").stdout
    text = cleanfw(home, "adapters", "show", "extra").stdout
    assert all(words in text for words in ("~/store", "cache_format", "absent prune [destructive]"))
    assert "\x1b" not in text
    assert cleanfw_json(home, "adapters", "show", "extra")["roots"] == [str(home / "store")]


def test_show_says_why_the_roots_cannot_be_found(home):
    install(home, "def cleanfw_roots(): raise OSError('boom')")
    text = cleanfw(home, "adapters", "show", "extra").stdout
    assert "OSError: boom" in text
    assert "none found" not in text


@pytest.mark.parametrize("command", ["show", "trust", "check"])
def test_a_misspelt_name_gets_a_suggestion(home, command):
    assert "did you mean 'bytecode'" in cleanfw(home, "adapters", command, "bytcode", status=2).stderr


def test_check_needs_only_a_name_and_leaves_the_home_alone(home):
    home.write("store/entry")
    install(home, "def cleanfw_inspect(root, host):\n    (root / 'seen').touch()")
    before = home.snapshot()
    result = cleanfw_json(home, "adapters", "check", "extra", status=1)
    assert [check["name"] for check in result["checks"] if not check["ok"]] == ["read-only"]
    assert cleanfw(home, "adapters", "check", "git").stdout.endswith("git passes.\n")
    assert home.snapshot() == before


def test_check_reports_a_broken_adapter(home):
    install(home, "raise RuntimeError('boom')")
    assert "RuntimeError: boom" in cleanfw(home, "adapters", "check", "extra", status=1).stdout


def test_check_works_on_a_copy_of_a_sample(home):
    bytecode(home, "sample/app")
    before = home.snapshot()
    assert "tried on 1 file" in cleanfw(home, "adapters", "check", "bytecode", "--sample", "sample").stdout
    assert home.snapshot() == before
    refused = cleanfw(home, "adapters", "check", "bytecode", "--sample", ".", status=2)
    assert "is or holds the home" in refused.stderr


GREETER = """
import click
open(os.environ["HOME"] + "/imported", "w").close()

@click.command()
@click.argument("who")
def greet(who):
    click.echo(f"hello {who}")
    sys.exit(3)
"""


def test_a_plugins_subcommand_is_loaded_only_when_called(home):
    install(home, GREETER, name="greet", group="cleanfw.commands", attribute="greet")
    assert "greet" in cleanfw(home, "--help").stdout
    cleanfw(home, "adapters", "list")
    cleanfw(home, "scan", home.path)
    assert not (home / "imported").exists()
    assert cleanfw(home, "greet", "you", status=3).stdout == "hello you\n"


def test_a_plugin_cannot_replace_a_built_in_command(home):
    install(home, GREETER, name="scan", group="cleanfw.commands", attribute="greet")
    assert cleanfw_json(home, "scan", home.path)["schema"] == 1


@pytest.mark.parametrize("source", ["raise RuntimeError('boom')", "greet = 1"])
def test_a_broken_subcommand_is_a_plain_error(home, source):
    install(home, source, name="greet", group="cleanfw.commands", attribute="greet")
    assert "greet command cannot be loaded" in cleanfw(home, "greet", status=2).stderr
