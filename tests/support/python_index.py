"""A Python package index on loopback, and projects that the real installers build from it."""

import base64
import hashlib
import io
import sys
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.tools import needs

SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)

# A build backend with no requirements, so that building needs no index.
BACKEND = """\
import base64, hashlib, os, tomllib, zipfile

def _build(directory, files):
    with open("pyproject.toml", "rb") as stream:
        project = tomllib.load(stream)["project"]
    stem = "{name}-{version}".format(**project)
    metadata = "Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n"
    needs = [f"Requires-Dist: {one}\\n" for one in project.get("dependencies", [])]
    for extra, names in project.get("optional-dependencies", {}).items():
        needs.append(f"Provides-Extra: {extra}\\n")
        needs += [f"Requires-Dist: {one}; extra == '{extra}'\\n" for one in names]
    files[stem + ".dist-info/METADATA"] = metadata.format(**project) + "".join(needs)
    files[stem + ".dist-info/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    rows = [stem + ".dist-info/RECORD,,"]
    with zipfile.ZipFile(f"{directory}/{stem}-py3-none-any.whl", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
            digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
            rows.append(f"{name},sha256={digest},{len(text)}")
        archive.writestr(stem + ".dist-info/RECORD", "\\n".join(rows))
    return stem + "-py3-none-any.whl"

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    return _build(wheel_directory, {"built.py": "n = 1\\n"})

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    return _build(wheel_directory, {os.path.basename(os.getcwd()) + ".pth": os.getcwd()})
"""
BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


def wheel(name, version="1.0", code="n = 1\n", metadata="", tag="py3-none-any"):
    """A wheel's file name and bytes. It has a script, a data file and a name that RECORD must quote."""
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}/__init__.py": code + "def main(): print(n)\n",
        f"{name}/a, b.txt": "text\n",
        f"{name}-{version}.data/data/share/{name}/manual.txt": "manual\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    rows = []
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
            digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
            rows.append(",".join([f'"{path}"' if "," in path else path, f"sha256={digest}", str(len(text))]))
        archive.writestr(zipfile.ZipInfo(f"{info}/RECORD"), "\n".join([*rows, f"{info}/RECORD,,\n"]))
    return f"{name}-{version}-{tag}.whl", stream.getvalue()


def sdist(name):
    files = {"pyproject.toml": f'[project]\nname = "{name}"\nversion = "1.0"\n{BUILD_SYSTEM}'}
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for path, text in {**files, "backend.py": BACKEND}.items():
            member = tarfile.TarInfo(f"{name}-1.0/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return f"{name}-1.0.tar.gz", stream.getvalue()


@contextmanager
def serving(pages):
    """Serve `pages`, a mapping from URL path to bytes, on a free loopback port. Yields the address."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html" if self.path[-1] == "/" else "application/x-binary")
            self.send_header("Content-Length", str(len(pages.get(self.path, b""))))
            self.send_header("Cache-Control", "max-age=3600")
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(pages.get(self.path, b""))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def index(home, *more):
    """Point pip and uv in `home` at an index of a few wheels, the source package `built`, and `more`."""
    names = ("alpha", "beta", "gamma", "delta", "pip", "setuptools", "wheel")
    pages = {}
    for file, content in [*map(wheel, names), wheel("alpha", "0.9"), sdist("built"), *more]:
        page = f"/simple/{file.partition('-')[0]}/"
        link = f'<a href="/{file}#sha256={hashlib.sha256(content).hexdigest()}">{file}</a>'
        pages |= {f"/{file}": content, page: pages.get(page, b"<!DOCTYPE html>") + link.encode()}
    with serving(pages) as address:
        home.environ |= {
            "PIP_CONFIG_FILE": "/dev/null",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_INDEX_URL": f"{address}/simple",
            "PIP_TRUSTED_HOST": "127.0.0.1",
            "UV_DEFAULT_INDEX": f"{address}/simple",
            "UV_PYTHON": sys.executable,
            "UV_PYTHON_DOWNLOADS": "never",
            "POETRY_KEYRING_ENABLED": "false",
            "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
        }
        yield address


def project(home, name, dependencies=("alpha",), more=""):
    """The sources of a package that can be installed editable."""
    head = f'[project]\nname = "{name.rpartition("/")[2]}"\nversion = "1.0"\nrequires-python = ">=3.11"\n'
    home.write(f"{name}/pyproject.toml", f"{head}dependencies = {list(dependencies)}\n{more}\n{BUILD_SYSTEM}")
    home.write(f"{name}/backend.py", BACKEND)
    home.write(f"{name}/.gitignore", "__pycache__\n")


def uv(home, *arguments, cwd="p", **env):
    needs("uv")
    return home.run("uv", "--quiet", *arguments, cwd=cwd, env=env)


def uv_project(home, name="p", dependencies=("alpha",), more="", **env):
    """A committed and synced uv project. Returns its environment."""
    project(home, name, dependencies, more)
    uv(home, "sync", cwd=name, **env)
    home.commit(name)
    return home / name / ".venv"


def poetry(home, *arguments, cwd="p"):
    needs("poetry")
    return home.run("poetry", "--no-interaction", *arguments, cwd=cwd)


def poetry_project(home, address, *, in_project=True):
    """A committed and installed Poetry project in `p`, with a script and a group that is left out."""
    home.write(
        "p/pyproject.toml",
        '[project]\nname = "app"\nversion = "1.0"\nrequires-python = ">=3.11"\ndependencies = ["alpha"]\n'
        '[project.scripts]\napp = "app:main"\n'
        "[tool.poetry.group.docs]\noptional = true\n"
        '[tool.poetry.group.docs.dependencies]\nbeta = "*"\n'
        f'[[tool.poetry.source]]\nname = "loopback"\nurl = "{address}/simple"\n',
    )
    home.write("p/poetry.toml", f"[virtualenvs]\nin-project = {str(in_project).lower()}\n")
    home.write("p/app/__init__.py", "from alpha import main\n")
    home.write("p/.gitignore", "__pycache__\n")
    poetry(home, "install")
    home.commit("p")
    return home / "p/.venv"
