"""Playwright's browsers. Each installation leaves a link to its list of those that it needs."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cleanfw import Adapter, Category, Claim, Fact, Host, IncompleteError, Proof, Recovery, Unproven
from cleanfw.kit import env, every, xdg
from cleanfw_adapters.apps._unpacked import unchanged

_ROOTS = every(xdg("cache", "ms-playwright"), env("PLAYWRIGHT_BROWSERS_PATH"))
_LINKS, _COMPLETE = ".links", "INSTALLATION_COMPLETE"
_BROWSER = re.compile(r"([a-z_]+?)(?:_[a-z]+\d[\w.]*_special)?-(\d+)")


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Browsers that no installation of Playwright needs",
        markers=(_LINKS,),
        nested=False,
        proofs=(Proof.PRODUCER_METADATA,),
        variables=_ROOTS.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return _ROOTS(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name == _LINKS:
        root = root.parent
        # With PLAYWRIGHT_BROWSERS_PATH=0 they lie in Playwright's own package, as a part of that tree.
        if root.name == ".local-browsers" or _ROOTS.names(root, host):
            return
    browsers = [
        (entry, name, record)
        for entry in host.entries(root)
        if (name := _BROWSER.fullmatch(entry.name)) and entry.is_dir(follow_symlinks=False)
        if (record := host.stat(Path(entry, _COMPLETE)))
    ]
    users, doubt = _users(root, host) if browsers else ({}, "")
    for entry, name, record in browsers:
        yield Claim(
            entry.path,
            "a browser that Playwright downloaded",
            category=Category.CACHE,
            identity=entry.name,
            name=f"Playwright's {entry.name}",
            restore=f"npx playwright install {name[1].replace('_', '-')}",
            recovery=Recovery.DOWNLOAD,
        )
        evidence = "no installation of Playwright needs it"
        fact = unchanged(entry.path, evidence, record, host, own=("DEPENDENCIES_VALIDATED",))
        user = users.get((name[1], name[2]))
        if user or doubt:
            yield Unproven(entry.path, f"is needed by {user}" if user else doubt)
        if isinstance(fact, Unproven) or not (user or doubt):
            yield fact


def _users(root: Path, host: Host) -> tuple[dict[tuple[str, str], str], str]:
    """An installation that needs each (browser, revision), and why there may be others."""
    users, links = {}, host.entries(root / _LINKS)
    doubt = "" if links else "nothing records which installations use it"
    for link in links:
        package = link.path
        try:
            package = host.read_text(link, 4096).strip() or package
            for browser in host.read_json(root / package / "browsers.json")["browsers"]:
                for revision in (browser["revision"], *browser.get("revisionOverrides", {}).values()):
                    users[browser["name"].replace("-", "_"), str(revision)] = package
        except (IncompleteError, KeyError, TypeError, AttributeError):
            doubt = f"may be needed by an installation that cannot be read: {package}"
    return users, "Playwright is installing browsers" if host.stat(root / "__dirlock") else doubt


def cleanfw_sample(home: Any) -> None:
    needs = json.dumps({"browsers": [{"name": "chromium", "revision": "1200"}]})
    package = home.write("app/playwright-core/browsers.json", needs).parent
    home.write(f".cache/ms-playwright/{_LINKS}/{'a' * 40}", str(package))
    for browser in ("chromium-1100", "chromium-1200"):
        home.write(f".cache/ms-playwright/{browser}/chrome-linux/chrome")
        home.write(f".cache/ms-playwright/{browser}/{_COMPLETE}", "")
