"""Asking the user's own package indexes whether they list a version."""

import base64
import json
import netrc
import os
from collections.abc import Iterator
from contextlib import suppress
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote, urlsplit

from cleanfw import Host, IncompleteError, UnavailableError
from cleanfw.kit import read_settings
from cleanfw_adapters.python.venv.declarations import NO_INDEX, Options
from cleanfw_adapters.python.venv.lockfiles import PYPI
from cleanfw_adapters.python.venv.packages import Package

_ACCEPT = "application/vnd.pypi.simple.v1+json, text/html;q=0.5"
_YES = ("1", "true", "yes", "on")


class Indexes:
    """The indexes that `installer`, pip or uv, would use in `project`."""

    def __init__(self, installer: str, project: str, host: Host) -> None:
        self._host = host
        self._ca: str | None = None
        self._logins: dict[str, tuple[str, str]] = {}
        self._default, self._extra = self._of_uv(project) if installer == "uv" else self._of_pip()

    def lists(self, package: Package, options: Options) -> bool:
        """Raises `UnavailableError` if none lists it and one could not be reached."""
        if NO_INDEX in options:
            return False
        default = [place for option, place in options if option == "--index-url"] or self._default
        extra = [place for option, place in options if option == "--extra-index-url"]
        unreachable = None
        for index in dict.fromkeys([*default, *extra, *self._extra]):
            try:
                page = self._host.fetch(
                    f"{index.rstrip('/')}/{package.name}/", self._headers(index), ca=self._ca
                )
            except UnavailableError as error:
                unreachable = error
            except IncompleteError:
                continue  # an index answers an unknown name with an error
            else:
                if any(map(package.is_released_as, _files(page))):
                    return True
        if unreachable:
            raise unreachable
        return False

    def _of_pip(self) -> tuple[list[str], list[str]]:
        host, named = self._host, self._host.environ.get("PIP_CONFIG_FILE", "")
        shared = [f"{one}/pip/pip.conf" for one in host.environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")]
        own = (
            []
            if os.path.isfile(named)
            else [f"{host.home}/.pip/pip.conf", f"{host.xdg('config')}/pip/pip.conf"]
        )
        files = [] if named == os.devnull else [*shared, "/etc/pip.conf", *own, named]
        tables = [read_settings(file, "ini", host) for file in files if file]
        sections = [table.get(name, {}) for name in ("global", "install") for table in tables]
        sections.append({name[4:]: value for name, value in host.environ.items() if name.startswith("PIP_")})
        values = {
            key.lower().replace("_", "-"): value for one in sections for key, value in one.items() if value
        }
        self._ca = values.get("cert") or host.environ.get("REQUESTS_CA_BUNDLE")
        if values.get("no-index", "").lower() in _YES:
            return [], []
        return [values.get("index-url", PYPI)], values.get("extra-index-url", "").split()

    def _of_uv(self, project: str) -> tuple[list[str], list[str]]:
        host, environ = self._host, self._host.environ
        files = [environ.get("UV_CONFIG_FILE") or host.xdg("config") / "uv/uv.toml", "/etc/uv/uv.toml"]
        tables = [
            read_settings(f"{project}/uv.toml", "toml", host)
            or read_settings(f"{project}/pyproject.toml", "toml", host).get("tool", {}).get("uv", {}),
            *(read_settings(file, "toml", host) for file in files),
        ]
        default = [
            self._named(one) for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL") if (one := environ.get(name))
        ]
        extra = [
            self._named(one)
            for name in ("UV_INDEX", "UV_EXTRA_INDEX_URL")
            for one in environ.get(name, "").split()
        ]
        try:
            for table in (part for whole in tables for part in (whole.get("pip", {}), whole)):
                if table.get("no-index"):
                    return [], []
                for index in (
                    one for one in table.get("index", ()) if one.get("default") or not one.get("explicit")
                ):
                    (default if index.get("default") else extra).append(
                        self._named(f"{index.get('name', '')}={index['url']}")
                    )
                default += [str(table["index-url"])] if "index-url" in table else []
                extra += map(str, table.get("extra-index-url", ()))
        except (AttributeError, TypeError, KeyError):
            raise IncompleteError("uv's settings name its indexes in a form that is not known") from None
        return default[:1] or [PYPI], extra

    def _named(self, index: str) -> str:
        """The address in uv's `name=address`. The name leads to a login in the environment."""
        if "=" not in index.partition("://")[0]:
            return index
        name, _, url = index.partition("=")
        prefix = "UV_INDEX_" + "".join(one if one.isalnum() else "_" for one in name.upper())
        user, password = (self._host.environ.get(f"{prefix}_{part}", "") for part in ("USERNAME", "PASSWORD"))
        if user or password:
            self._logins[url] = user, password
        return url

    def _headers(self, index: str) -> dict[str, str]:
        login = self._logins.get(index)
        with suppress(OSError, ValueError, netrc.NetrcParseError):
            file, parts = self._host.environ.get("NETRC") or str(self._host.home / ".netrc"), urlsplit(index)
            if not login and parts.password is None and os.path.isfile(file):
                entry = netrc.netrc(file).hosts.get(parts.hostname or "")
                login = entry and (entry[0], entry[2])
        if not login:
            return {"Accept": _ACCEPT}
        return {
            "Accept": _ACCEPT,
            "Authorization": f"Basic {base64.b64encode(':'.join(login).encode()).decode()}",
        }


def _files(page: bytes) -> Iterator[str]:
    """The file names on a project's page, which is JSON or HTML."""
    links: list[str] = []

    class Links(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, Any]]) -> None:
            links.extend(value for name, value in attrs if (tag, name) == ("a", "href") and value)

    try:
        yield from [str(file["filename"]) for file in json.loads(page)["files"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        Links().feed(page.decode(errors="replace"))
        yield from (unquote(link.partition("#")[0].partition("?")[0].rpartition("/")[2]) for link in links)
