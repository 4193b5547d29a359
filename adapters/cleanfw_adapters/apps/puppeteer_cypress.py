"""What Puppeteer and Cypress download. Neither records who needs a version, so all are for review."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cleanfw import Adapter, Category, Claim, Fact, Host, Recovery, Unproven
from cleanfw.kit import env, every, home, xdg

_PUPPETEER = every(home(".cache/puppeteer"), env("PUPPETEER_CACHE_DIR"))
_CYPRESS = every(xdg("cache", "Cypress"), env("CYPRESS_CACHE_FOLDER"))
_BROWSERS = ("chrome", "chrome-headless-shell", "chromedriver", "chromium", "firefox")


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="The browsers of Puppeteer and Cypress, for review",
        variables=every(_PUPPETEER, _CYPRESS).variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return every(_PUPPETEER, _CYPRESS)(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    for browser in _BROWSERS if _PUPPETEER.names(root, host) else ():
        for entry in host.entries(root / browser) if host.is_dir(root / browser) else ():
            if (build := re.fullmatch(r"linux(?:_arm)?-([\w.]+)", entry.name)) and host.is_dir(entry):
                version = f"{browser}@{build[1]}"
                yield from _download(
                    entry.path, "Puppeteer", version, f"npx puppeteer browsers install {version}"
                )
    for entry in host.entries(root) if _CYPRESS.names(root, host) else ():
        if (
            re.fullmatch(r"\d[\w.-]*", entry.name)
            and host.is_dir(entry)
            and host.is_dir(Path(entry, "Cypress"))
        ):
            yield from _download(entry.path, "Cypress", entry.name, f"npx cypress@{entry.name} install")


def _download(path: str, tool: str, version: str, restore: str) -> Iterator[Fact]:
    yield Claim(
        path,
        f"a download of {tool}",
        category=Category.CACHE,
        identity=version,
        name=f"{tool} {version}",
        restore=restore,
        recovery=Recovery.DOWNLOAD,
    )
    yield Unproven(path, f"{tool} does not record which projects need it")


def cleanfw_sample(home: Any) -> None:
    home.write(".cache/puppeteer/chrome/linux-131.0.6778.85/chrome-linux64/chrome")
    home.write(".cache/Cypress/15.0.0/Cypress/Cypress")
