"""The code in the documentation, for tests to run."""

import re
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def page(name):
    return (REPOSITORY / "docs" / name).read_text(encoding="utf-8")


def code_blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page(name), re.MULTILINE | re.DOTALL)
