"""A conda channel of one package."""

import hashlib
import io
import json
import tarfile

from support.python_index import serving
from support.tools import needs

ARCHIVE = "alpha-1.0-0.tar.bz2"


def channel():
    """The files of a channel that offers one package, by URL path."""
    script = b"#!/bin/sh\necho 1\n"
    index = {"name": "alpha", "version": "1.0", "build": "0", "build_number": 0, "depends": []}
    index |= {"subdir": "noarch", "noarch": "generic"}
    path = {"_path": "bin/alpha", "path_type": "hardlink", "size_in_bytes": len(script)}
    paths = {"paths_version": 1, "paths": [path | {"sha256": hashlib.sha256(script).hexdigest()}]}
    members = {"info/index.json": json.dumps(index).encode(), "info/paths.json": json.dumps(paths).encode()}
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:bz2") as archive:
        for name, content in {**members, "bin/alpha": script}.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            archive.addfile(member, io.BytesIO(content))
    packed = stream.getvalue()
    record = index | {"size": len(packed), "sha256": hashlib.sha256(packed).hexdigest()}
    repodata = {"info": {"subdir": "noarch"}, "packages": {ARCHIVE: record}}
    return {f"/c/noarch/{ARCHIVE}": packed, "/c/noarch/repodata.json": json.dumps(repodata).encode()}


def pixi_project(home):
    """A committed pixi project in `p`. Returns its environment. The channel is served only meanwhile."""
    with serving(channel()) as address:
        return pixi_project_from(home, f"{address}/c")


def pixi_project_from(home, url):
    needs("pixi")
    home.run("pixi", "init", "--channel", url, "p")
    home.run("pixi", "add", "alpha", cwd="p")
    home.commit("p")
    return home / "p/.pixi/envs/default"
