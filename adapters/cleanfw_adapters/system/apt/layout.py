"""Where apt keeps things, and how it is asked."""

import os
import re
from typing import NamedTuple

from cleanfw import Command, Hazard, Host, IncompleteError

_QUERY_TIMEOUT = 20.0
_REMOVAL_TIMEOUT = 3600.0  # ending dpkg half-way does more harm than waiting
_MAX_SETTINGS = 1 << 20
# Even a simulation writes these two caches when it can.
NO_CACHES = ("-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache=")
_MOVES_FOLDERS = rb"(?i)#\s*include|\b(Root)?Dir\b(?!::Cache::(src)?pkgcache)"


class Layout(NamedTuple):
    archives: str
    lists: str
    status: str
    marks: str
    """The file that says which packages were installed automatically."""
    methods: str


_KEYS = Layout(
    "Dir::Cache::archives/d",
    "Dir::State::lists/d",
    "Dir::State::status/f",
    "Dir::State::extended_states/f",
    "Dir::Bin::methods/d",
)
_DEBIAN = Layout(
    "/var/cache/apt/archives",
    "/var/lib/apt/lists",
    "/var/lib/dpkg/status",
    "/var/lib/apt/extended_states",
    "/usr/lib/apt/methods",
)


def find_layout(host: Host) -> Layout:
    if _is_stock_debian(host):
        return _resolved(_DEBIAN)
    pairs = (word for pair in zip(Layout._fields, _KEYS, strict=True) for word in pair)
    answer = os.fsdecode(ask(host, "apt-config", "shell", *pairs))
    values = {name: value.replace("'\\''", "'") for name, value in re.findall(r"(?m)^(\w+)='(/.*)'$", answer)}
    if "\0" in answer or values.keys() != set(Layout._fields):
        raise IncompleteError("apt-config does not name apt's folders; check apt's settings")
    return _resolved(Layout(**values))


def presumed_layout(host: Host) -> Layout:
    """Where to report that apt cannot be asked. With APT_CONFIG set, the system's folders are not meant."""
    return Layout("", "", "", "", "") if host.path_variable("APT_CONFIG") else _DEBIAN


def _resolved(layout: Layout) -> Layout:
    return Layout._make(map(os.path.realpath, layout))


def _is_stock_debian(host: Host) -> bool:
    """Whether this is the system's apt and no setting moves a folder, which spares starting apt-config."""
    if host.path_variable("APT_CONFIG") or str(host.which("apt-config")) != "/usr/bin/apt-config":
        return False
    try:
        paths = ["/etc/apt/apt.conf", *(entry.path for entry in host.entries("/etc/apt/apt.conf.d"))]
        texts = [host.read(path, _MAX_SETTINGS, follow=True) for path in paths if host.stat(path)]
    except IncompleteError:
        return False
    return not re.search(_MOVES_FOLDERS, re.sub(rb"(?m)^\s*(//|# ).*", b"", b"\n".join(texts)))


def command(host: Host, *argv: str, removes: bool = False) -> Command:
    env = {"DEBIAN_FRONTEND": "noninteractive"}
    privileged = True
    if settings := host.path_variable("APT_CONFIG"):
        env["APT_CONFIG"] = str(settings)
        # apt's settings can name programs to run, so root must not take them from the user.
        privileged = all(_only_root_writes(host.stat(path)) for path in (settings, *settings.parents))
    return Command(
        argv,
        hazards=[Hazard.DESTRUCTIVE] * removes,
        env=env,
        timeout=_REMOVAL_TIMEOUT if removes else _QUERY_TIMEOUT,
        privileged=privileged,
    )


def _only_root_writes(status: os.stat_result | None) -> bool:
    return status is not None and status.st_uid == 0 and not status.st_mode & 0o022


def ask(host: Host, *argv: str) -> bytes:
    output = host.run(command(host, *argv))
    if output.status:
        raise IncompleteError(f"{os.path.basename(argv[0])} failed: {output.complaint}")
    return output.stdout
