"""Whether a Go module can be expected to be downloadable again."""

import os
import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from cleanfw import Host, IncompleteError
from cleanfw_adapters.go.settings import go_settings

_MAX_INFO = 1 << 20


class Origins:
    """A proxy keeps what it has served. A repository can be deleted or rewritten."""

    def __init__(self, root: str, host: Host) -> None:
        self._downloads, self._host = f"{root}/cache/download", host
        settings = go_settings(host)
        self._private = (settings.get("GONOPROXY") or settings.get("GOPRIVATE", "")).split(",")
        proxies = re.split(r"[,|]", settings.get("GOPROXY", "https://proxy.golang.org"))
        self._proxies = []
        for proxy in filter(None, map(str.strip, proxies)):
            if proxy in ("off", "direct"):
                break
            self._proxies.append(proxy)
        # Each clone that Go made has a note beside it, such as "git3:https://example.com/repo".
        self._cloned = {
            os.fsdecode(host.head(entry.path, 4096)).strip().partition(":")[2]
            for entry in host.entries(f"{root}/cache/vcs")
            if entry.name.endswith(".info")
        }

    def doubt(self, module: str, archive: str) -> str:
        """Why `archive` may be the only copy of `module`; empty if a proxy should have it."""
        if any(_matches_prefix(pattern, module) for pattern in self._private):
            return "a private module, so it may be the only copy"
        if self._was_cloned(module, archive):
            return "came straight from its repository, so it may be the only copy"
        if not any(self._serves(proxy, archive) for proxy in self._proxies):
            return "no proxy in GOPROXY has it, so it may be the only copy"
        return ""

    def _was_cloned(self, module: str, archive: str) -> bool:
        if not self._cloned:
            return False
        try:
            origin = self._host.read_json(archive.removesuffix(".zip") + ".info", _MAX_INFO).get("Origin")
        except IncompleteError:
            origin = None
        url = origin.get("URL") if isinstance(origin, dict) else None
        return any(
            url == clone or f"{module}/".startswith(clone.partition("://")[2] + "/") for clone in self._cloned
        )

    def _serves(self, proxy: str, archive: str) -> bool:
        if not proxy.startswith("file://"):
            return True
        copy = unquote(proxy.removeprefix("file://")).rstrip("/") + archive[len(self._downloads) :]
        ours, theirs = self._host.stat(archive), self._host.stat(copy)
        if ours is None or theirs is None:
            return False
        return ours.st_size == theirs.st_size and os.path.realpath(copy) != archive


def _matches_prefix(pattern: str, module: str) -> bool:
    wanted, steps = pattern.strip().rstrip("/").split("/"), module.split("/")
    return len(wanted) <= len(steps) and all(map(fnmatchcase, steps, wanted))
