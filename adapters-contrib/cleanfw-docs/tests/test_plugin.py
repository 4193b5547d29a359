"""The installed plugin, through the real `cleanfw` command."""

import json
import os
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

pytestmark = pytest.mark.skipif(
    not entry_points(group="cleanfw.commands", name="docs"), reason="cleanfw-docs is not installed"
)
BOOK = ".cleanfw-docs.toml"
RULE = '[[rule]]\nglob = "plans/*.md"\nlifetime = "temporary"\nmax_age_days = 30\n'
LONG_AGO = 4000  # days; another process has the real clock


def cleanfw(*arguments):
    command = [sys.executable, "-m", "cleanfw", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)


def test_the_subcommand_is_there(repo):
    repo.commit({"a.md": "[x](no.md)"})
    result = cleanfw("docs", "check", repo.top)
    assert result.returncode == 1 and result.stdout.startswith("a.md:1: broken_reference")
    assert cleanfw("docs", "check", repo.top / "nowhere").returncode == 2


def test_expired_docs_are_listed_but_never_recommended(repo):
    repo.commit({BOOK: RULE, "plans/tracked.md": "T"}, days_ago=LONG_AGO)
    repo.write({"plans/untracked.md": "U", "plans/fresh.md": "F"}, days_ago=LONG_AGO)
    os.utime(repo.top / "plans/fresh.md")
    assert cleanfw("adapters", "trust", "docs").returncode == 0
    findings = json.loads(cleanfw("scan", "--json", repo.top).stdout)["findings"]
    verdicts = {os.path.basename(f["path"]): f["verdict"] for f in findings if f["adapter"] == "docs"}
    assert verdicts.pop("untracked.md") == "manual-only" and verdicts.keys() <= {"tracked.md"}
    assert (
        json.loads(cleanfw("explain", "--json", repo.top / "plans/tracked.md").stdout)["verdict"] == "blocked"
    )


def test_a_bad_rulebook_does_not_stop_a_scan(repo):
    repo.commit({BOOK: "[[rule"})
    result = cleanfw("scan", "--json", repo.top)
    assert result.returncode == 0 and "not valid TOML" in result.stdout


def test_loading_the_adapter_imports_nothing_heavy():
    heavy = {"markdown_it", "pygit2", "yaml", "wcmatch"}
    code = f"import sys, cleanfw_docs.adapter; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
