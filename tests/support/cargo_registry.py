"""A sparse Cargo registry on the loopback interface."""

import hashlib
import io
import json
import tarfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def publish(folder, name, version, index_path):
    files = {
        "Cargo.toml": f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n',
        "src/lib.rs": "pub const N: u8 = 1;\n",
    }
    crate = folder / "crates" / name / version / "download"
    crate.parent.mkdir(parents=True)
    with tarfile.open(crate, "w:gz") as tar:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{name}-{version}/{path}")
            member.size, member.mtime = len(text), 1153704088
            tar.addfile(member, io.BytesIO(text.encode()))
    checksum = hashlib.sha256(crate.read_bytes()).hexdigest()
    record = {"name": name, "vers": version, "deps": [], "features": {}, "cksum": checksum, "yanked": False}
    (folder / index_path).parent.mkdir(parents=True, exist_ok=True)
    with (folder / index_path).open("a") as index:
        index.write(json.dumps(record) + "\n")


@contextmanager
def serving(folder):
    """Serves `folder`, and gives the Cargo settings that use it in place of crates.io."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        (folder / "config.json").write_text(json.dumps({"dl": f"{url}/crates"}))
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f'[source.crates-io]\nreplace-with = "test"\n[source.test]\nregistry = "sparse+{url}/"\n'
        finally:
            server.shutdown()
