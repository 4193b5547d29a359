"""A small npm registry on loopback, and projects that the real installers make from it."""

import base64
import hashlib
import io
import json
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from support.tools import needs

BUILD = (
    "echo made > made.txt && echo addon > addon.node && rm cli.js && cp index.js cli.js && chmod +x cli.js"
)
PACKAGES = [
    ("plain", "1.0.0", {}, {"lib/deep/util.js": "// util\n", ".gitignore": "coverage\n"}),
    ("plain", "2.0.0", {}, {}),
    ("extra", "1.0.0", {}, {}),
    ("inner", "1.0.0", {}, {}),
    ("Mixed", "1.0.0", {}, {}),
    (
        "@scope/tool",
        "1.0.0",
        {"bin": {"tool": "cli.js"}, "dependencies": {"plain": "2.0.0"}},
        {"cli.js": "#!/usr/bin/env node\r\nconsole.log('ran')\r\n", "gyp/run.py": "pass\n"},
    ),
    (
        "bundler",
        "1.0.0",
        {"dependencies": {"inner": "1.0.0"}, "bundleDependencies": ["inner"]},
        {
            "node_modules/inner/package.json": '{"name": "inner", "version": "1.0.0"}',
            "node_modules/inner/index.js": "// bundled\n",
            "test/node_modules/fixture.js": "// fixture\n",
        },
    ),
    ("scripted", "1.0.0", {"scripts": {"install": "echo made > made.txt"}}, {}),
    ("plugin", "1.0.0", {"peerDependencies": {"plain": "^2"}}, {}),
    (
        "compiled",
        "1.0.0",
        {"scripts": {"install": "cc -shared -o addon.node addon.c"}},
        {"addon.c": "int n;\n"},
    ),
    ("elsewhere", "1.0.0", {"os": ["aix"]}, {}),
    (
        "native",
        "1.0.0",
        {"scripts": {"install": BUILD}, "optionalDependencies": {"elsewhere": "1.0.0"}},
        {"cli.js": "#!/usr/bin/env node\n// placeholder\n"},
    ),
]
_TYPES = {"tgz": "gzip", "ts": "typescript"}
_YARN_SETTINGS = """unsafeHttpWhitelist: [127.0.0.1]
nodeLinker: node-modules
enableScripts: true
enableTelemetry: false
"""
EVERYTHING = ("plain@1", "@scope/tool", "bundler", "native", "Mixed", "other@npm:extra@1")
LOAD_EVERYTHING = "for (const name of ['plain', '@scope/tool', 'bundler', 'native', 'other']) require(name)"


def tarball(name, version="1.0.0", fields=None, files=None):
    manifest = json.dumps({"name": name, "version": version, **(fields or {})})
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        contents = {
            "package.json": manifest,
            "index.js": f"exports.id = '{name}@{version}'\n",
            **(files or {}),
        }
        for path, text in contents.items():
            header = tarfile.TarInfo(f"package/{path}")
            header.size, header.mode = len(text), 0o755 if text.startswith("#!") else 0o644
            archive.addfile(header, io.BytesIO(text.encode()))
    return packed.getvalue()


def integrity(data):
    return "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode()


def _pages(address):
    pages, documents = {}, {}
    for name, version, fields, files in PACKAGES:
        path = f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        data = pages[path] = tarball(name, version, fields, files)
        dist = {
            "tarball": address + path,
            "shasum": hashlib.sha1(data).hexdigest(),
            "integrity": integrity(data),
        }
        document = documents.setdefault(name, {"name": name, "dist-tags": {}, "versions": {}, "time": {}})
        document["dist-tags"]["latest"] = version
        document["versions"][version] = {"name": name, "version": version, "dist": dist, **fields}
        document["time"][version] = "2020-01-01T00:00:00.000Z"
    return pages | {
        f"/{name}": json.dumps(one, separators=(",", ":")).encode() for name, one in documents.items()
    }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.pages.get(unquote(self.path), b"")
        if self.server.token and self.headers["Authorization"] != f"Bearer {self.server.token}":
            body = b""
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "application/" + _TYPES.get(self.path.rpartition(".")[2], "json"))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(home):
    """Point every installer in `home` at a registry of `PACKAGES`. Gives the server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        server.pages, server.address, server.requests, server.token = _pages(address), address, [], None
        home.write(".yarnrc", f'registry "{address}"\ndisable-self-update-check true\n')
        home.write(".yarnrc.yml", f"npmRegistryServer: {address}\n{_YARN_SETTINGS}")
        home.write(".npmrc", f"registry={address}/\naudit=false\nfund=false\nupdate-notifier=false\n")
        home.write(".config/pnpm/config.yaml", "updateNotifier: false\ndangerouslyAllowAllBuilds: true\n")
        home.environ |= {
            "npm_config_globalconfig": str(home / "no-global-npmrc"),
            "npm_config_prefix": str(home / ".npm-global"),
            "npm_config_dangerously_allow_all_builds": "true",
            "DENO_NO_UPDATE_CHECK": "1",
        }
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def project(home, name, installer, *arguments, **manifest):
    """A committed project in which `installer add` was run. Returns its tree."""
    needs(installer)
    home.write(f"{name}/package.json", json.dumps({"name": "app", "version": "1.0.0", **manifest}))
    home.write(f"{name}/.gitignore", "node_modules\n.yarn/*\n!.yarn/patches\n")
    home.run(installer, "add" if arguments else "install", *arguments, cwd=name)
    home.commit(name)
    return home / name / "node_modules"


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def clean(home, path=".", *, allow_network=False, older_than=None):
    cleaner = home.cleaner()
    report = cleaner.scan(home / path, allow_network=allow_network, older_than=older_than)
    return cleaner.apply(cleaner.plan(report), allow_network=allow_network)


def round_trip(home, tree, **options):
    """Clean the whole home, and restore `tree`. Returns the packages that came back different."""
    assert not skipped(clean(home, **options))
    assert not tree.exists()
    cleaner, printed = home.cleaner(), []
    (outcome,) = cleaner.restore(cleaner.plan_restore([tree]), output=printed.append).outcomes
    assert outcome.status == "restored", (outcome.reason, printed)
    return outcome.differences


def loads(home, name, folder="app"):
    """The name and version that a package exports."""
    return home.run("node", "-p", f"require('{name}').id", cwd=folder).strip()


def skipped(run):
    """Why each item of a run was not deleted, by path."""
    return {outcome.path: outcome.reason for outcome in run.outcomes if outcome.status != "deleted"}
