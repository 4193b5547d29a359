"""Next.js's `.next` folder. Each build empties it but for its caches, and ends by writing `trace`."""

import os
import re
from collections.abc import Iterator

from cleanfw import Category, Claim, Disposable, Fact, Host, IncompleteError, Proof
from cleanfw_adapters.builds.frameworks.sparing import all_but

_TRACE = b'[{"name":"'
_SOURCES = ("app", "pages", "src/app", "src/pages")
_SLACK = 20_000_000  # nanoseconds; a few small files follow the trace
# These are written at any time, so only their names can tell.
_CACHED = re.compile(
    r"trace-build|cache/(\.rscinfo|\.previewinfo|\.tsbuildinfo|config\.json|next-devtools-config\.json"
    r"|webpack/[\w-]+/(\d+|index)\.pack(\.gz)?(\.old|_)?"
    r"|turbopack/[^/]+/(\d+\.(sst|meta|del|blob)|CURRENT|LOG)"
    r"|swc/plugins/.+\.wasmer-cache|eslint/\.cache_\w+|fetch-cache/[0-9a-f]{64}"
    r"|images/[\w=-]+/\d+\.\d+\.[\w.=-]+)"
).fullmatch
_BUILT = re.compile(
    r"BUILD_ID|trace|turbopack|lock|package\.json|export-(marker|detail)\.json"
    r"|[\w-]+-manifest\.json|[\w-]+\.js\.nft\.json|required-server-files\.js(on)?|_events(_\d+)?\.json"
    r"|static/media/[^/]+|logs/next-development\.log"
    r"|(server|static|build|types|diagnostics)/.+\.([cm]?js|json|map|css|html|rsc|meta|body|ts|wasm)"
).fullmatch


def next_facts(folder: str, host: Host) -> Iterator[Fact]:
    manifest = os.path.join(os.path.dirname(folder), "package.json")
    if not host.is_dir(folder) or not _uses_next(manifest, host):
        return
    # Since version 16, `next dev` has a folder of its own with the same layout.
    going = {path for top in (folder, f"{folder}/dev") for path in _output(top, host)}
    if not going:
        return
    yield Claim(
        folder, "Next.js's build folder", category=Category.BUILD, identity=".next", restore="next build"
    )
    # A server reads these files only as it needs them, so its project must be idle.
    yield Disposable(
        folder,
        "output and caches of a Next.js build",
        proof=Proof.PRODUCER_METADATA,
        spare=all_but(going, folder, host),
        lockfile=manifest,
    )


def _uses_next(manifest: str, host: Host) -> bool:
    package = host.read_json(manifest)
    groups = (package.get("dependencies"), package.get("devDependencies"))
    has_pages = any(host.stat(f"{os.path.dirname(manifest)}/{name}") for name in _SOURCES)
    return has_pages and any(isinstance(group, dict) and "next" in group for group in groups)


def _output(top: str, host: Host) -> Iterator[str]:
    trace = host.stat(f"{top}/trace") if host.is_dir(top) else None
    if trace is None or host.head(f"{top}/trace", len(_TRACE)) != _TRACE:
        return
    for entry in host.walk(top, lambda folder: folder.path not in (f"{top}/dev", f"{top}/standalone")):
        if not entry.is_file(follow_symlinks=False):
            continue
        name = entry.path[len(top) + 1 :]
        if _CACHED(name) or (_BUILT(name) and _changed_at(entry) <= trace.st_ctime_ns + _SLACK):
            yield entry.path


def _changed_at(entry: os.DirEntry[str]) -> int:
    """By ctime, so that a file that was moved or copied in with its old mtime counts as new."""
    try:
        return entry.stat(follow_symlinks=False).st_ctime_ns
    except OSError as error:
        raise IncompleteError(f"cannot read {entry.path}: {error.strerror}") from None
