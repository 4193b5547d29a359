"""Playwright's browsers, node-gyp's headers, Electron's releases, and Puppeteer and Cypress."""

import hashlib
import io
import json
import os
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from cleanfw_adapters.apps import node_gyp, playwright, puppeteer_cypress
from support.edits import EDITS
from support.python_index import serving
from support.settling import settle
from support.tools import needs

BROWSERS = ".cache/ms-playwright"
UNUSED = f"{BROWSERS}/chromium-1100"


@pytest.fixture(autouse=True)
def _only_these_adapters(home):
    home.installed = ["playwright", "node-gyp", "electron", "puppeteer-cypress"]


def packages():
    """The folder in which the real tools are installed."""
    needs("playwright-core", "node")
    return Path(shutil.which("playwright-core")).resolve().parents[1]


class AnyAddress(dict):
    def __init__(self, content):
        self.content = content

    def __contains__(self, _):
        return True

    def get(self, *_):
        return self.content


def zipped(name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, "program")
    return buffer.getvalue()


def test_a_browser_goes_once_the_real_playwright_has_moved_on(home):
    package = shutil.copytree(packages() / "playwright-core", home / "app/playwright-core")
    install = ("node", package / "cli.js", "install", "ffmpeg")
    with serving(AnyAddress(zipped("ffmpeg-linux"))) as address:
        home.environ |= {"PLAYWRIGHT_DOWNLOAD_HOST": address, "PLAYWRIGHT_SKIP_BROWSER_GC": "1"}
        home.run(*install)
        (old,) = (home / BROWSERS).glob("ffmpeg-*")
        home.assert_verdict(old, "manual-only", because=f"is needed by {package}")
        listing = package / "browsers.json"
        listing.write_text(listing.read_text().replace(f'"{old.name[7:]}"', '"9999"'))
        home.run(*install)
    mine = home.write(f"{BROWSERS}/firefox-1/logins.json")
    home.clean()
    assert {path.name for path in (home / BROWSERS).glob("*-*")} == {"ffmpeg-9999", mine.parent.name}
    home.run(*install)  # with the server gone, so nothing is missing


PLAYWRIGHT_DOUBTS = {
    "cannot be read": lambda home: home.write(f"{BROWSERS}/.links/b", "/unmounted/playwright-core"),
    "nothing records": lambda home: shutil.rmtree(home / BROWSERS / ".links"),
    "is installing": lambda home: (home / BROWSERS / "__dirlock").mkdir(),
}


@pytest.mark.parametrize("doubt", PLAYWRIGHT_DOUBTS)
def test_a_browser_stays_unless_every_installation_answers(home, doubt):
    playwright.cleanfw_sample(home)
    home.write(f"{UNUSED}/DEPENDENCIES_VALIDATED", "")
    home.assert_verdict(UNUSED, "recommended")
    PLAYWRIGHT_DOUBTS[doubt](home)
    home.assert_verdict(UNUSED, "manual-only", because=doubt)


def test_a_revision_for_one_system_counts_as_needed(home):
    playwright.cleanfw_sample(home)
    webkit = {"name": "webkit", "revision": "2200", "revisionOverrides": {"ubuntu20.04-x64": "2092"}}
    home.write("app/playwright-core/browsers.json", json.dumps({"browsers": [webkit]}))
    for revision, verdict, reason in (
        ("2092", "manual-only", "is needed by"),
        ("2000", "recommended", "no inst"),
    ):
        marker = home.write(f"{BROWSERS}/webkit_ubuntu20.04_x64_special-{revision}/INSTALLATION_COMPLETE", "")
        home.assert_verdict(marker.parent, verdict, because=reason)


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    ("adapter", "file"),
    [(playwright, f"{UNUSED}/chrome-linux/chrome"), (node_gyp, ".cache/node-gyp/22.1.0/include/node/node.h")],
    ids=["playwright", "node-gyp"],
)
def test_a_change_after_unpacking_keeps_a_folder(home, adapter, file, edit):
    adapter.cleanfw_sample(home)
    settle(home)
    EDITS[edit](home / file)
    home.assert_verdict((home / file).parent, "manual-only", because="1 file was changed later")


def test_an_old_folder_that_was_moved_in_is_found_before_removal(home):
    mine = home.write("patches/fix.diff").parent
    node_gyp.cleanfw_sample(home)
    settle(home)
    mine = mine.rename(home / ".cache/node-gyp/22.1.0/patches")
    [outcome] = home.clean().outcomes
    assert "changed later: patches/" in outcome.reason
    assert (mine / "fix.diff").exists()


def test_a_copied_home_is_not_taken_for_an_edited_one(home):
    node_gyp.cleanfw_sample(home)
    for path in sorted((home / ".cache/node-gyp").rglob("*"), reverse=True):
        os.utime(path, (1e9, 1e9))
        settle(home)
    home.clean()
    assert not (home / ".cache/node-gyp/22.1.0").exists()


def test_the_real_node_gyp_downloads_its_headers_again(home):
    needs("node-gyp")
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.add(home.write("node.h"), "node-v22.1.0/include/node/node.h")
    name = "node-v22.1.0-headers.tar.gz"
    sums = f"{hashlib.sha256(buffer.getvalue()).hexdigest()}  {name}\n"
    header = home / ".cache/node-gyp/22.1.0/include/node/node.h"
    with serving(
        {f"/v22.1.0/{name}": buffer.getvalue(), "/v22.1.0/SHASUMS256.txt": sums.encode()}
    ) as address:
        install = ("node-gyp", "install", "--ensure", "--target=22.1.0", f"--dist-url={address}")
        home.run(*install)
        mine = home.write(".cache/node-gyp/notes.txt")
        home.clean()
        assert (header.exists(), mine.exists()) == (False, True)
        home.run(*install)
    assert header.exists()


_GET = """
const [library, source, mirror] = process.argv.slice(1)
const downloader = {download: async (_, target) => require("fs").copyFileSync(source, target)}
const options = {downloader, unsafelyDisableChecksums: true, mirrorOptions: mirror ? {mirror} : {}}
require(library).download("30.0.0", options).then(console.log)
"""


def test_electrons_own_releases_go_and_a_custom_build_stays(home):
    get = ("node", "-e", _GET, packages() / "@electron/get", home.write("source.zip", zipped("electron")))
    official, custom = (Path(home.run(*get, *mirror).strip()) for mirror in ((), ("https://builds.test/",)))
    home.assert_verdict(custom, "manual-only", because="custom build")
    home.clean()
    assert (official.exists(), custom.exists()) == (False, True)
    home.run(*get)
    assert official.exists()


def test_puppeteers_and_cypresss_downloads_are_for_review(home):
    puppeteer_cypress.cleanfw_sample(home)
    findings = home.scan().findings
    assert {finding.name for finding in findings} == {"Puppeteer chrome@131.0.6778.85", "Cypress 15.0.0"}
    for finding in findings:
        home.assert_verdict(finding.path, "manual-only", because="does not record which projects")
