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
    ("elsewhere", "1.0.0", {"os": ["aix"]}, {}),
    (
        "native",
        "1.0.0",
        {"scripts": {"install": BUILD}, "optionalDependencies": {"elsewhere": "1.0.0"}},
        {"cli.js": "#!/usr/bin/env node\n// placeholder\n"},
    ),
]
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


def _pages(address):
    pages, documents = {}, {}
    for name, version, fields, files in PACKAGES:
        path = f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        data = pages[path] = tarball(name, version, fields, files)
        dist = {
            "tarball": address + path,
            "shasum": hashlib.sha1(data).hexdigest(),
            "integrity": "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode(),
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
        body = self.server.pages.get(unquote(self.path), b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "application/" + ("gzip" if ".tgz" in self.path else "json"))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(home):
    """Point every installer in `home` at a registry of `PACKAGES`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        server.pages = _pages(address)
        home.write(".npmrc", f"registry={address}/\naudit=false\nfund=false\nupdate-notifier=false\n")
        home.write(".config/pnpm/config.yaml", "updateNotifier: false\ndangerouslyAllowAllBuilds: true\n")
        home.environ |= {
            "npm_config_globalconfig": str(home / "no-global-npmrc"),
            "npm_config_prefix": str(home / ".npm-global"),
            "npm_config_dangerously_allow_all_builds": "true",
            "YARN_REGISTRY": address,
            "YARN_DISABLE_SELF_UPDATE_CHECK": "true",
        }
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield address
        finally:
            server.shutdown()
            thread.join()


def project(home, name, installer, *arguments, **manifest):
    """A committed project in which `installer add` was run. Returns its tree."""
    needs(installer)
    home.write(f"{name}/package.json", json.dumps({"name": "app", "version": "1.0.0", **manifest}))
    home.write(f"{name}/.gitignore", "node_modules\n")
    home.run(installer, "add" if arguments else "install", *arguments, cwd=name)
    home.commit(name)
    return home / name / "node_modules"


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def skipped(run):
    """Why each item of a run was not deleted, by path."""
    return {outcome.path: outcome.reason for outcome in run.outcomes if outcome.status != "deleted"}
