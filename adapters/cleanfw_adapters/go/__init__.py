"""Go's build and module caches. `go` is never run: even `go env` writes telemetry files."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Gap, Host, IncompleteError, Namespace, Proof
from cleanfw_adapters.go.builds import BUILD_CACHE, is_build_cache
from cleanfw_adapters.go.modules import is_module_cache, module_facts
from cleanfw_adapters.go.settings import VARIABLES, go_settings


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Go's build and module caches",
        proofs=(Proof.CACHE_FORMAT,),
        variables=(*VARIABLES, "GOENV", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"),
    )


def cleanfw_roots(host: Host) -> Iterator[Path]:
    settings = go_settings(host)
    workspace = settings.get("GOPATH", "").partition(":")[0]
    builds = (host.xdg("cache") / "go-build", Path(settings.get("GOCACHE", "")))
    modules = (host.home / "go/pkg/mod", Path(workspace, "pkg/mod"), Path(settings.get("GOMODCACHE", "")))
    yield from (root for root in builds if root.is_absolute() and is_build_cache(root, host))
    yield from (root for root in modules if root.is_absolute() and is_module_cache(root, host))


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    try:
        if is_module_cache(root, host):
            yield Namespace(root, "Go's module cache")
            yield from module_facts(str(root), host)
        elif is_build_cache(root, host):
            yield Namespace(root, "Go's build cache and fuzz corpus")
            yield from BUILD_CACHE.inspect(root, host)
    except IncompleteError as error:
        yield Gap(root, str(error))
