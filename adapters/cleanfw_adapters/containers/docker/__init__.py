"""Docker's build cache and unused images, on daemons of this machine only."""

import os
import pwd
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cleanfw import Adapter, Fact, Gap, Hazard, Host, IncompleteError, Namespace, Proof, Provenance
from cleanfw.kit import env, every, home, installation, xdg
from cleanfw_adapters.containers._engines import is_asked_for
from cleanfw_adapters.containers.docker.build_cache import build_cache
from cleanfw_adapters.containers.docker.client import SYSTEM_SOCKET, Client
from cleanfw_adapters.containers.docker.images import images

_SOCKETS = every(env("XDG_RUNTIME_DIR") / "docker.sock", home(".docker/desktop/docker.sock"))
_ROOTLESS_DATA = xdg("data", "docker")


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Docker's build cache and superseded builds; other unused images for review",
        proofs=(Proof.MANAGER_EFFECT_SET,),
        commands={
            "docker info, system df and image inspect": (),
            "docker builder prune and image rm, by id": (Hazard.DESTRUCTIVE,),
        },
        variables=("DOCKER_HOST", *every(_SOCKETS, _ROOTLESS_DATA).variables),
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return _ROOTLESS_DATA(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if host.is_dir(root / "image"):
        yield from installation(root, "Docker's images, containers and volumes; only Docker removes them")


def cleanfw_managed(scope: Sequence[str], host: Host) -> Iterator[Fact]:
    for socket in _sockets(host):
        if not (is_asked_for(socket, scope) and host.which("docker")):
            continue
        try:
            facts = list(_items(Client(socket, host), host))
        except IncompleteError as error:
            facts = [_gap(socket, str(error))]
        except (KeyError, TypeError, ValueError, AttributeError):
            facts = [_gap(socket, "its answer is not understood")]
        yield from facts


def _sockets(host: Host) -> list[Path]:
    """`DOCKER_HOST` names the only daemon to ask. Contexts, which may lead anywhere, are not followed."""
    if named := host.environ.get("DOCKER_HOST"):
        sockets = [Path(named.removeprefix("unix://"))] if named.startswith("unix:///") else []
    else:
        sockets = _SOCKETS(host)
        # Without a daemon, systemd would start one, and its containers, for whoever connects.
        if host.stat(SYSTEM_SOCKET.with_suffix(".pid")) and _is_accounts_home(host):
            sockets.append(SYSTEM_SOCKET)
    return list(dict.fromkeys(socket.resolve() for socket in sockets if os.path.exists(socket)))


def _is_accounts_home(host: Host) -> bool:
    """Whoever points `HOME` at a scratch folder does not mean the machine's daemon."""
    try:
        return Path(pwd.getpwuid(host.uid).pw_dir).resolve() == host.home
    except KeyError:
        return False


def _items(client: Client, host: Host) -> Iterator[Fact]:
    if not os.access(client.socket, os.W_OK):
        raise IncompleteError("you may not use its socket; run cleanfw with sudo")
    machine = client.ask("info", "--format={{json .Name}}")
    if machine not in (os.uname().nodename, "docker-desktop"):
        raise IncompleteError(f"it runs on another machine, {machine}")
    usage = client.ask("system", "df", "--verbose", "--format={{json .}}")
    # Docker Desktop's socket lies among Docker's settings, which are blocked.
    yield Namespace(client.socket, "Docker's daemon")
    yield from images(usage["Images"] or [], client)
    yield from build_cache(usage["BuildCache"] or [], client, host.cutoff)


def _gap(socket: Path, cause: str) -> Gap:
    detail = f"Docker at {socket} is left out: {cause}"
    return Gap(socket / "daemon", detail, unavailable=True, provenance=Provenance.MANAGER_QUERY)


def cleanfw_sample(home: Any) -> None:
    home.write(".local/share/docker/image/overlay2/repositories.json", "{}")
