"""Asking the registry that the user's settings name, with their credentials."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from cleanfw import Host, IncompleteError, UnavailableError
from cleanfw.kit import every, expanded, read_settings, xdg
from cleanfw_adapters.js import tarballs
from cleanfw_adapters.js.formats import Contents, Release, is_from_registry, sha1_integrity, table, text
from cleanfw_adapters.js.places import BUNFIG, REGISTRY_VARIABLE
from cleanfw_adapters.js.settings import NPMRC, read_npmrc, read_yarnrc, with_variables

_PUBLIC = ("https://registry.npmjs.org/", "https://registry.yarnpkg.com/")
_ABBREVIATED = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8"
Settings = dict[str, str]
"""By the names that npm gives them."""


class Registry:
    """The registries of one project. Only `listed` and `original` use the network."""

    def __init__(self, project: str, installer: str, host: Host) -> None:
        self._project, self._installer, self._host = Path(project), installer, host

    def addresses(self, release: Release) -> list[str]:
        """Where an installer is likely to have downloaded it."""
        base, name = self._base(release.name), release.name
        usual = f"{base}{name}/-/{name.rpartition('/')[2]}-{release.version}.tgz"
        return list(dict.fromkeys(filter(None, (release.source.partition("#")[0], usual))))

    def listed(self, release: Release) -> Release:
        """That very version, as the registry lists it."""
        address = self._base_to_ask(release) + quote(release.name, safe="@").replace("%2F", "%2f")
        try:
            document = table(json.loads(self._get(address, {"Accept": _ABBREVIATED})))
        except (ValueError, RecursionError):
            raise IncompleteError("the registry's answer is not JSON") from None
        dist = table(table(table(document.get("versions")).get(release.version)).get("dist"))
        integrity = f"{text(dist.get('integrity'))} {sha1_integrity(dist.get('shasum'))}".strip()
        if not integrity or release.contradicts(integrity):
            raise IncompleteError("the registry does not list that version")
        return release._replace(integrity=release.integrity or integrity, source=text(dist.get("tarball")))

    def original(self, release: Release) -> Contents:
        base = self._base_to_ask(release)
        if release.integrity:
            address = next(one for one in self.addresses(release) if one.startswith(base))
            try:
                return tarballs.unpack(self._get(address), release.integrity, self._host)
            except UnavailableError:
                raise
            except IncompleteError:
                pass  # some registries keep tarballs at other addresses
        release = self.listed(release)
        return tarballs.unpack(self._get(release.source), release.integrity, self._host)

    def _base(self, name: str) -> str:
        scoped = self._settings.get(f"{name.partition('/')[0]}:registry")
        return (scoped or self._settings.get("registry") or _PUBLIC[0]).rstrip("/") + "/"

    def _base_to_ask(self, release: Release) -> str:
        base = self._base(release.name)
        # The name of a private package is not sent to the public registry.
        is_elsewhere = base in _PUBLIC and release.source and not release.source.startswith(_PUBLIC)
        if is_elsewhere or not is_from_registry(str(release)):
            raise IncompleteError("it is from no registry that your settings name")
        return base

    def _get(self, address: str, headers: dict[str, str] | None = None) -> bytes:
        named = self._settings.get("cafile") or self._host.environ.get("NODE_EXTRA_CA_CERTS")
        ca = next(iter(expanded(named, self._host)), None)
        return self._host.fetch(address, {**(headers or {}), **self._credentials(address)}, ca=ca)

    def _credentials(self, address: str) -> dict[str, str]:
        """Those of the longest `//host/path` that the address begins with."""
        parts = _without_scheme(address).split("/")
        for length in range(len(parts), 2, -1):
            for prefix in ("/".join(parts[:length]) + end for end in ("/:", ":")):
                token, pair, user, password = (
                    self._settings.get(prefix + key)
                    for key in ("_authToken", "_auth", "username", "_password")
                )
                if user and password:
                    with suppress(ValueError):
                        pair = pair or _encoded(f"{user}:{base64.b64decode(password).decode()}")
                if token or pair:
                    return {"Authorization": f"Bearer {token}" if token else f"Basic {pair}"}
        return {}

    @cached_property
    def _settings(self) -> Settings:
        merged: Settings = {}
        for layer in self._layers():
            merged = {key: value for key, value in layer.items() if value} | merged
        # Yarn's credentials that name no server are for its main registry.
        main = _without_scheme(merged.get("registry", _PUBLIC[0])).rstrip("/")
        unnamed = {f"{main}/{key}": value for key, value in merged.items() if key.startswith(":")}
        return unnamed | merged

    def _layers(self) -> Iterator[Settings]:
        """The strongest first. A project's files get no variables, so they cannot send a secret elsewhere."""
        host, installer = self._host, self._installer
        lowered = {name.lower(): value for name, value in host.environ.items()}
        yield {"registry": lowered.get(REGISTRY_VARIABLE.get(installer, ""), "")}
        if installer == "Yarn":
            yield {":_authToken": lowered.get("yarn_npm_auth_token", "")}
        else:
            yield {name[11:]: value for name, value in host.environ.items() if name.startswith("npm_config_")}
            yield {key: lowered.get(f"npm_config_{key}", "") for key in ("registry", "cafile")}
        files = {
            "pnpm": [(_pnpm_yaml, "pnpm-workspace.yaml", [host.xdg("config") / "pnpm/config.yaml"])],
            "Yarn 1": [(read_yarnrc, ".yarnrc", [host.home / ".yarnrc"])],
            "Yarn": [(_yarnrc_yml, ".yarnrc.yml", [host.home / ".yarnrc.yml"])],
            "Bun": [(_bunfig, "bunfig.toml", BUNFIG(host))],
        }.get(installer, [])
        pnpm_rc = every(xdg("config", "pnpm/auth.ini"), xdg("config", "pnpm/rc"))(host) * (
            installer == "pnpm"
        )
        npmrc = [(read_npmrc, ".npmrc", [*pnpm_rc, *NPMRC(host)])]
        files = npmrc + files if installer == "Yarn 1" else files + npmrc
        for read, name, _ in files:
            yield {key: value for key, value in read(self._project / name, host).items() if "$" not in value}
        for read, _, own in files:
            for file in own:
                yield {key: with_variables(value, host) for key, value in read(file, host).items()}


def _without_scheme(address: str) -> str:
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    return f"//{parts.netloc}{parts.path}"


def _encoded(login: str) -> str:
    return base64.b64encode(login.encode(errors="replace")).decode()


def _login(address: str, token: object, login: str) -> Settings:
    prefix = f"{_without_scheme(address).rstrip('/')}/" if address else ""
    return {
        f"{prefix}:_authToken": text(token),
        f"{prefix}:_auth": _encoded(login) if ":" in login else login,
    }


def _pnpm_yaml(file: Path, host: Host) -> Settings:
    document = read_settings(file, "yaml", host)
    named = {"default": document.get("registry"), **table(document.get("registries"))}
    return {
        "registry" if key == "default" else f"{key}:registry": text(value) for key, value in named.items()
    }


def _yarnrc_yml(file: Path, host: Host) -> Settings:
    document = read_settings(file, "yaml", host)
    scopes = {f"@{scope}:registry": table(one) for scope, one in table(document.get("npmScopes")).items()}
    settings = {"cafile": text(document.get("httpsCaFilePath"))}
    for key, one in {"registry": document, **scopes}.items():
        settings[key] = text(one.get("npmRegistryServer"))
        settings |= _yarn_login(settings[key], one)
    for address, one in table(document.get("npmRegistries")).items():
        settings |= _yarn_login(address, table(one))
    return settings


def _yarn_login(address: str, section: dict[str, Any]) -> Settings:
    login = text(section.get("npmAuthIdent"))
    found = _login(address, section.get("npmAuthToken"), "" if "$" in login else login)
    return {key: value for key, value in found.items() if value}


def _bunfig(file: Path, host: Host) -> Settings:
    install = table(read_settings(file, "toml", host).get("install"))
    scopes = {f"@{scope.lstrip('@')}:registry": one for scope, one in table(install.get("scopes")).items()}
    settings = {"cafile": text(install.get("cafile"))}
    for key, one in {"registry": install.get("registry"), **scopes}.items():
        details = {name: text(value) for name, value in table(one).items()}
        if address := text(one) or details.get("url"):
            token = details.get("token", "")
            login = f"{details['username']}:{details.get('password', '')}" if "username" in details else ""
            settings |= {
                key: address,
                **_login(address, f"${{{token[1:]}}}" if token[:1] == "$" else token, login),
            }
    return settings
