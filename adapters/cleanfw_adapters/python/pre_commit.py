"""pre-commit's clones of hooks. Its `patch` files hold unstaged changes, and never go."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

from attrs import evolve

from cleanfw import (
    Adapter,
    Disposable,
    Fact,
    Gap,
    Host,
    IncompleteError,
    IndexRows,
    Lock,
    Namespace,
    Proof,
    Unproven,
)
from cleanfw.kit import Differences, Folders, Store, env, every, xdg
from cleanfw_adapters.python import _unpacked

_ROOTS = every(xdg("cache", "pre-commit"), env("PRE_COMMIT_HOME"))
_DATABASE = "db.db"
_STATES = (".install_state_v1", ".install_state_v2")
_MAX_ROWS = 100_000


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="pre-commit's clones of hooks, with their environments",
        proofs=(Proof.CACHE_FORMAT,),
        variables=_ROOTS.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return _ROOTS(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    database = root / _DATABASE
    if not (host.is_file(database) or xdg("cache", "pre-commit").names(root, host)):
        return  # a variable alone does not make a folder pre-commit's
    yield Namespace(root, "pre-commit's store; a patch file in it holds unstaged changes")
    try:
        origins = _origins(database) if host.is_file(database) else {}
    except IncompleteError as error:
        origins = {}
        yield Gap(root, str(error))
    store = Store(
        "",
        "pre-commit's clones of hooks",
        Folders(r"repo[a-z0-9_]{6,8}", lambda clone, host: _obstacle(clone, origins.get(clone), host)),
        own=r"README|db\.db(-journal)?|patch\d+(-\d+)?|pre-commit\.log",
        locks=(Lock(".lock"),),
        restore="pre-commit fetches them again on its next run",
        owns_contents=True,
    )
    for fact in store.inspect(root, host):
        if isinstance(fact, Disposable):
            # A row whose folder is gone breaks its hook.
            going = [
                path for path in origins if os.path.dirname(path) == fact.path and path not in fact.stays
            ]
            yield evolve(fact, forget=IndexRows(database, "repos", "path", tuple(sorted(going))))
        else:
            yield fact


def _origins(database: Path) -> dict[str, str]:
    """Where each clone came from, by its path."""
    import sqlite3

    try:
        with closing(sqlite3.connect(f"file:{quote(os.fsencode(database))}?immutable=1", uri=True)) as opened:
            rows = opened.execute("SELECT path, repo FROM repos LIMIT ?", (_MAX_ROWS,)).fetchall()
    except sqlite3.Error as error:
        raise IncompleteError(f"its {_DATABASE} cannot be read: {error}") from None
    return {str(path): str(origin) for path, origin in rows}


def _obstacle(clone: str, origin: str | None, host: Host) -> Unproven | None:
    if origin is None:
        return Unproven(clone, f"pre-commit's {_DATABASE} does not say where it came from")
    # An environment's state file is written when all of it is installed.
    children = [entry.path for entry in host.entries(clone)]
    times = {path: max(_unpacked.modified(f"{path}/{name}", host) for name in _STATES) for path in children}
    built = max(times.values(), default=0)
    environments = {f"{os.path.basename(path)}/": time for path, time in times.items() if time}
    is_local = origin.partition(":")[0] == "local"
    found = (_unpacked.written_after if is_local else _unpacked.checkout_changes)(clone, built, host)
    inside = {name for name in found.added | found.edited if name.startswith(tuple(environments))}
    found = evolve(found, added=found.added - inside, edited=found.edited - inside)
    for name, time in environments.items():
        found |= _environment_changes(f"{clone}/{name[:-1]}", time, host).renamed(name.__add__)
    if is_local:
        return found.obstacle(clone)
    # Added dependencies follow the address after a colon.
    address = re.sub(r"^((file:)?[/.][^:]*):.*", r"\1", origin)
    return (
        _unpacked.own_commits(clone, host)
        or found.obstacle(clone)
        or _unpacked.lost_repository(clone, address)
    )


def _environment_changes(environment: str, installed: int, host: Host) -> Differences:
    if host.is_file(f"{environment}/pyvenv.cfg"):
        return _unpacked.environment_changes(environment, host, own=_STATES)
    return _unpacked.written_after(environment, installed, host)


def cleanfw_sample(home: Any) -> None:
    import sqlite3

    clone = home.write(".cache/pre-commit/repoab12cd34/setup.py").parent
    home.write(clone / "py_env-python3/.install_state_v2", "")
    with closing(sqlite3.connect(clone.with_name(_DATABASE))) as opened, opened:
        opened.execute("CREATE TABLE repos (repo, ref, path)")
        opened.execute("INSERT INTO repos VALUES ('local', '1', ?)", (str(clone),))
