"""The real command, on a pseudo-terminal."""

from support.cli import COMMAND, cleanfw
from support.keyboard import Keyboard


def test_what_it_trashed_is_told_on_leaving_and_undo_brings_it_back(home):
    download = home.write("Downloads/big.iso")
    with Keyboard(home, *COMMAND, "review", home.path) as keyboard:
        keyboard.type("", until="big.iso")
        keyboard.type("d", until="Remove these?")
        keyboard.type("y", until="Moved 1 item")
        keyboard.type("q", until="cleanfw undo")
        assert keyboard.process.wait(120) == 0
    assert not download.exists()
    cleanfw(home, "undo")
    assert download.exists()


def test_being_ended_gives_the_terminal_back(home):
    with Keyboard(home, *COMMAND, "review", home.path) as keyboard:
        keyboard.type("", until="Nothing to review")
        keyboard.process.terminate()
        keyboard.type("", until="\x1b[?1049l")
        assert keyboard.process.wait(120) == 130


def test_without_a_terminal_it_exits_2_with_a_hint(home):
    assert "cleanfw scan" in cleanfw(home, "review", home.path, status=2).stderr


def test_a_missing_path_is_told_before_the_screen_opens(home):
    with Keyboard(home, *COMMAND, "review", home / "absent") as keyboard:
        keyboard.type("", until="check the path")
        assert keyboard.process.wait(120) == 2


def test_a_keep_rule_from_another_terminal_counts(home):
    download = home.write("Downloads/big.iso")
    with Keyboard(home, *COMMAND, "review", home.path) as keyboard:
        keyboard.type("", until="big.iso")
        keyboard.type("d", until="Remove these?")
        cleanfw(home, "config", "keep", download)
        keyboard.type("y", until="1 skipped")
    assert download.exists()
