"""Next.js's `.next` folder. Each build empties it but for its caches, and ends by writing `trace`."""

import os
import re
from collections.abc import Iterator

from cleanfw import Category, Claim, Fact, Host, Receipt, Step
from cleanfw.kit import listed_output, read_settings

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
    project = os.path.dirname(folder)
    package = read_settings(f"{project}/package.json", "json", host)
    groups = (package.get("dependencies"), package.get("devDependencies"))
    uses_next = any(isinstance(group, dict) and "next" in group for group in groups)
    if not (uses_next and any(host.stat(f"{project}/{name}") for name in _SOURCES)):
        return
    # Since version 16, `next dev` has a folder of its own with the same layout.
    if going := {path for top in (folder, f"{folder}/dev") for path in _output(top, host)}:
        is_built = f"{folder}/BUILD_ID" in going
        claim = Claim(
            folder,
            "Next.js's build folder",
            category=Category.BUILD,
            identity=".next",
            project=project,
            restore="" if is_built else "next dev rewrites it",
            receipt=Receipt(project, (_build(package.get("scripts")),)) if is_built else None,
        )
        evidence = "output and caches of a Next.js build"
        yield from listed_output(claim, evidence, going, host, lockfile=f"{project}/package.json")


def _build(scripts: object) -> Step:
    """The project's own script has the flags that it builds with."""
    if isinstance(scripts, dict) and "next build" in str(scripts.get("build")):
        return Step(("npm", "run", "build"))
    return Step(("node_modules/.bin/next", "build"))


def _output(top: str, host: Host) -> Iterator[str]:
    trace = host.stat(f"{top}/trace") if host.is_dir(top) else None
    if trace is None or host.head(f"{top}/trace", len(_TRACE)) != _TRACE:
        return
    for path, folder in host.folders(top).items():
        for file in (f"{path}/{name}" for name in folder.files if name not in folder.irregular):
            name = file[len(top) + 1 :]
            # By ctime, so that a file that was moved or copied in with its old mtime counts as new.
            status = host.stat(file) if _BUILT(name) else None
            if _CACHED(name) or (status and status.st_ctime_ns <= trace.st_ctime_ns + _SLACK):
                yield file
