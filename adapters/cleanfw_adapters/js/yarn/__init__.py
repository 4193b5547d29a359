"""Yarn 1's cache holds copies. Later versions run code straight from theirs, so that one is protected."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Host, Keep, Namespace, Proof
from cleanfw_adapters.js.npm.settings import in_environment, in_files

_LIVE_CODE = "projects load their code straight from Yarn's cache"


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Yarn 1's cache; protects the caches that Plug'n'Play projects run from",
        markers=(".pnp.js", ".pnp.cjs"),
        nested=False,
        proofs=(Proof.CACHE_FORMAT,),
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return [*_classic_folders(host), *_modern_folders(host)]


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name in (".pnp.js", ".pnp.cjs"):
        yield from _plug_and_play(root, host)
        return
    from cleanfw_adapters.js.yarn import classic

    if root in [folder.resolve() for folder in _modern_folders(host)] or classic.holds_archives(root, host):
        yield Namespace(root, _LIVE_CODE)
    if host.is_dir(root / "v6"):
        yield from classic.inspect(str(root / "v6"), host)


def _classic_folders(host: Host) -> list[Path]:
    folders = [
        *in_environment(host, "yarn_cache_folder"),
        *in_files(host, [host.home / ".yarnrc"], "(?:--)?cache-folder", " "),
        host.xdg("cache") / "yarn",
    ]
    if host.uid == 0 and host.home == Path("/root"):
        folders.append(Path("/usr/local/share/.cache/yarn"))  # for root, Yarn 1 ignores the home
    return folders


def _modern_folders(host: Host) -> list[Path]:
    return [
        *in_environment(host, "yarn_global_folder"),
        *in_files(host, [host.home / ".yarnrc.yml"], "(?:global|cache)Folder", ":"),
        host.home / ".yarn/berry",
        host.xdg("data") / "yarn/berry",
    ]


def _plug_and_play(loader: Path, host: Host) -> Iterator[Fact]:
    if host.is_dir(cache := loader.parent / ".yarn/cache"):
        yield Namespace(cache, _LIVE_CODE)
    if loader.name == ".pnp.js" and b"/v6/npm-" in host.head(loader, 16 << 20):
        for folder in _classic_folders(host):
            yield Keep(folder.resolve() / "v6", f"{loader.parent} loads its code straight from this cache")
