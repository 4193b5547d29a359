"""npm's cache folder: `_cacache` is proven by its format, while `_npx` and `_logs` are only for review."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Fact,
    Host,
    IncompleteError,
    Namespace,
    Proof,
    Recovery,
    Unproven,
)
from cleanfw_adapters.js.settings import NPM_CACHES


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="npm's download cache, npx installations and logs",
        proofs=(Proof.CACHE_FORMAT,),
        variables=NPM_CACHES.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return NPM_CACHES(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    from cleanfw_adapters.js.npm import cacache

    parts = {"_cacache": cacache.inspect, "_npx": _npx_installations, "_logs": _logs}
    present = [name for name in parts if host.is_dir(root / name)]
    if present:
        yield Namespace(root, "npm's cache folder")
    for name in present:
        try:
            yield from parts[name](str(root / name), host)
        except IncompleteError as error:
            yield Claim(root / name, "is in npm's cache folder", category=Category.CACHE, identity=name)
            yield Unproven(root / name, str(error))


def _npx_installations(folder: str, host: Host) -> Iterator[Fact]:
    for entry in host.entries(folder):
        try:
            manifest = host.read_json(f"{entry.path}/package.json", 1 << 20)
        except IncompleteError:
            continue
        if isinstance(wanted := manifest.get("dependencies"), dict):
            yield Claim(
                entry.path,
                f"was installed by npx for {', '.join(list(wanted)[:3])}",
                category=Category.ENVIRONMENT,
                identity=entry.name,
                restore="npx installs it again on its next run",
                recovery=Recovery.DOWNLOAD,
            )
            yield Unproven(entry.path, "is an npx installation, which no tracked lockfile describes")


def _logs(folder: str, host: Host) -> Iterator[Fact]:
    for entry in host.entries(folder):
        if entry.name.endswith((".log", "-timing.json")) and entry.is_file(follow_symlinks=False):
            yield Claim(
                entry.path,
                "is the log of an npm command",
                category=Category.LOG,
                identity=entry.name,
                recovery=Recovery.NONE,
            )
