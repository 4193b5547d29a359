"""Go's build and module caches. `go` is never run: even `go env` writes telemetry files."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Gap, Host, IncompleteError, Proof
from cleanfw_adapters.go.settings import go_settings

_README = b"This directory holds cached build artifacts from the Go build system."


def cleanfw_adapter() -> Adapter:
    return Adapter(api_version=1, summary="Go's build and module caches", proofs=(Proof.CACHE_FORMAT,))


def cleanfw_roots(host: Host) -> Iterator[Path]:
    settings = go_settings(host)
    first_workspace = settings.get("GOPATH", "").partition(":")[0]
    builds = (host.xdg("cache") / "go-build", Path(settings.get("GOCACHE", "")))
    modules = (
        host.home / "go/pkg/mod",
        Path(first_workspace, "pkg/mod"),
        Path(settings.get("GOMODCACHE", "")),
    )
    yield from (root for root in builds if root.is_absolute() and _is_build_cache(root, host))
    yield from (root for root in modules if root.is_absolute() and _is_module_cache(root, host))


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    try:
        if _is_module_cache(root, host):
            from cleanfw_adapters.go.modules import module_facts

            yield from module_facts(str(root), host)
        elif _is_build_cache(root, host):
            from cleanfw_adapters.go.builds import build_facts

            yield from build_facts(str(root), host)
    except IncompleteError as error:
        yield Gap(root, str(error))


def _is_build_cache(root: Path, host: Host) -> bool:
    return host.head(root / "README", len(_README)) == _README


def _is_module_cache(root: Path, host: Host) -> bool:
    return host.is_dir(root / "cache") and host.is_dir(root / "cache/download")
