"""Downloads from a registry, within bounds. Only a caller's `allow_network` leads here."""

import base64
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from cleanfw._model.errors import IncompleteError, UnavailableError

if TYPE_CHECKING:
    from urllib.request import OpenerDirector

SILENCE = 8.0
"""Seconds without a byte, after which a server counts as unreachable for the rest of the operation."""
MAX_SECONDS = 300.0
MAX_BODY = 1 << 30


class Network:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._openers: dict[tuple[str | None, bool], OpenerDirector] = {}
        self._unreachable: dict[str, str] = {}

    def fetch(self, url: str, headers: Mapping[str, str], ca: str | None) -> bytes:
        from http.client import HTTPException
        from urllib.error import HTTPError
        from urllib.request import Request

        try:
            parts = urlsplit(url)
        except ValueError:
            parts = urlsplit("")
        server = parts.netloc.rpartition("@")[2]  # credentials must appear in no message
        if parts.scheme not in ("http", "https") or not server:
            raise IncompleteError("its registry's address is not an HTTP address")
        if server in self._unreachable:
            raise UnavailableError(self._unreachable[server])
        request = Request(parts._replace(netloc=server).geturl(), headers={"User-Agent": "cleanfw"})
        if parts.username is not None:
            login = base64.b64encode(f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode())
            request.add_unredirected_header("Authorization", f"Basic {login.decode()}")
        for name, value in headers.items():
            # A redirect may lead to another server, which must not see the credentials.
            is_secret = name.lower() == "authorization"
            (request.add_unredirected_header if is_secret else request.add_header)(name, value)
        deadline, body = time.monotonic() + MAX_SECONDS, bytearray()
        try:
            with self._opener(server, ca).open(request, timeout=SILENCE) as response:
                while chunk := response.read1(1 << 20):
                    body += chunk
                    if len(body) > MAX_BODY or time.monotonic() > deadline:
                        raise IncompleteError(f"the download from {server} is too large or too slow")
        except HTTPError as error:
            error.close()
            raise IncompleteError(f"{server} answered {error.code} {error.reason}") from None
        except (ValueError, HTTPException):
            raise IncompleteError(f"the request to {server}, or its answer, is malformed") from None
        except OSError as error:
            self._unreachable[server] = f"{server} cannot be reached: {getattr(error, 'reason', error)}"
            raise UnavailableError(self._unreachable[server]) from None
        return bytes(body)

    def _opener(self, server: str, ca: str | None) -> "OpenerDirector":
        import os
        import ssl
        from urllib import request

        proxies = {
            name.lower().removesuffix("_proxy"): value
            for name, value in sorted(self._environ.items())
            if name.lower().endswith("_proxy") and value
        }
        is_direct = bool(request.proxy_bypass_environment(server, proxies))  # type: ignore[attr-defined]
        if (ca, is_direct) not in self._openers:
            context = ssl.create_default_context()
            for trusted in filter(None, (ca, self._environ.get("SSL_CERT_FILE"))):
                context.load_verify_locations(*((None, trusted) if os.path.isdir(trusted) else (trusted,)))
            self._openers[ca, is_direct] = request.build_opener(
                request.ProxyHandler({} if is_direct else proxies), request.HTTPSHandler(context=context)
            )
        return self._openers[ca, is_direct]
