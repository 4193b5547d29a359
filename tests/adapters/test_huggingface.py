import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cleanfw_adapters.models import _allowance
from support.cli import cleanfw
from support.edits import EDITS
from support.holding import lock_held
from support.settling import settle
from support.tools import needs

HUB = ".cache/huggingface/hub"
COMMIT = "c" * 40
FILES = {"config.json": b"{}", "onnx/model.onnx": b"weights" * 1000}


@pytest.fixture(autouse=True)
def _only_these_adapters(home):
    home.installed = ["huggingface", "tagged", "logs-locks"]


def digest(name, content):
    if name.endswith(".json"):
        return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
    return hashlib.sha256(content).hexdigest()


def download(home, name="org--name", hub=HUB, *, shared=False):
    """Write a model as the library does. Returns its folder."""
    model = home / hub / f"models--{name}"
    home.write(model / "refs/main", COMMIT)
    for file, content in FILES.items():
        blob = home.write(model / "blobs" / digest(file, content), content)
        if shared and not file.endswith(".json"):
            home.write(f"{hub}/blobs/.huggingface-shared-blobs", "1\n")
            stored = home.write(f"{hub}/blobs/ab/{'ab' * 32}", content)
            home.write(f"{stored}.refs", f"{model.name}/blobs/{blob.name}\n")
            blob.unlink()
            blob.symlink_to(os.path.relpath(stored, blob.parent))
        link = model / "snapshots" / COMMIT / file
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(blob, link.parent))
    settle(home)
    return model


def weights(model):
    return (model / "snapshots" / COMMIT / "onnx/model.onnx").resolve()


def let_models_go(home):
    home.write(".config/cleanfw/config.toml", "keep-models = false\n")


@pytest.fixture
def endpoint():
    """As much of the hub as a download needs."""

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            listing = [
                {"type": "file", "path": file, "size": len(content), "oid": digest(".json", content)}
                | ({} if file.endswith(".json") else {"lfs": lfs(file, content)})
                for file, content in FILES.items()
            ]
            about = {"id": "org/name", "sha": COMMIT, "siblings": [{"rfilename": file} for file in FILES]}
            body = FILES.get(name) or json.dumps(listing if "/tree/" in self.path else about).encode()
            self.send_response(200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", digest(name, body))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    def lfs(file, content):
        return {"oid": digest(file, content), "size": len(content), "pointerSize": 130}

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("without_links", ["0", "1"])
def test_a_real_download_goes_and_comes_back(home, endpoint, without_links):
    needs("hf")
    quiet = dict.fromkeys(("HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_UPDATE_CHECK"), "1")
    home.environ |= {"HF_ENDPOINT": endpoint, "HF_HUB_DISABLE_SYMLINKS": without_links, **quiet}
    home.run("hf", "download", "org/name")
    model, mine = home / HUB / "models--org--name", home.write(f"{HUB}/notes.txt")

    finding = home.assert_verdict(model, "manual-only", because="keep-models")
    assert (finding.name, finding.content) == ("org/name", "verified")
    let_models_go(home)
    home.clean()
    assert not model.exists()
    assert mine.exists()

    cleanfw(home, "restore", "--yes", model)
    assert weights(model).read_bytes() == FILES["onnx/model.onnx"]
    assert (model / "refs/main").read_text() == COMMIT


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_keeps_a_model(home, edit):
    let_models_go(home)
    edited, untouched = download(home), download(home, "org--other")
    EDITS[edit](weights(edited))
    home.assert_verdict(edited, "manual-only", because="1 file was")
    home.clean()
    assert edited.exists()
    assert not untouched.exists()


@pytest.mark.parametrize(
    "file", [f"snapshots/{COMMIT}/adapter.bin", "refs/notes", ".no_exist/x", "notes.txt"]
)
def test_an_added_file_is_named(home, file):
    home.write(download(home) / file)
    home.assert_verdict(f"{HUB}/models--org--name", "manual-only", because="1 file was added")


@pytest.mark.parametrize("shared", [False, True])
def test_an_edit_that_a_scan_cannot_see_is_found_before_removal(home, shared):
    let_models_go(home)
    model = download(home, shared=shared)
    EDITS["same size"](weights(model))
    link = model / "snapshots" / COMMIT / "onnx/model.onnx"
    os.utime(link, follow_symlinks=False)
    home.assert_verdict(model, "recommended")
    [outcome] = home.clean().outcomes
    assert "1 file was edited: onnx/model.onnx" in outcome.reason
    assert link.exists()


def test_a_model_that_is_too_large_to_hash_is_for_review(home):
    let_models_go(home)
    model = download(home)
    home.assert_verdict(model, "recommended")
    os.truncate(weights(model), _allowance.MAX_HASHED + 1)
    home.assert_verdict(model, "manual-only", because="at most 64 GiB")


def test_a_shared_file_goes_with_its_last_model(home):
    first, second = download(home, shared=True), download(home, "org--other", shared=True)
    stored = weights(first)
    home.assert_verdict(stored, "blocked", because="2 models share it")
    cleanfw(home, "remove", "--yes", "--permanent", first)
    assert weights(second).exists()
    cleanfw(home, "remove", "--yes", "--permanent", second)
    assert not stored.exists()


def test_a_shared_file_without_a_model_goes_unless_a_model_was_moved_away(home):
    model = download(home, shared=True)
    stored = weights(model)
    model.symlink_to(model.rename(home / "elsewhere"))
    home.assert_verdict(stored, "blocked", because="shared files")
    model.unlink()
    home.clean(HUB)
    assert not stored.exists()


@pytest.mark.parametrize("suffix", [".incomplete", ".0123abcd.incomplete"])
def test_a_partial_download_goes_when_its_lock_is_free(home, suffix):
    model = download(home)
    partial = home.write(model / f"blobs/{'d' * 64}{suffix}")
    with lock_held(home.write(f"{HUB}/.locks/{model.name}/{'d' * 64}.lock", "")):
        home.clean()
        assert partial.exists()
    assert {model, partial} <= {finding.path for finding in home.scan().findings}
    home.clean()
    assert not partial.exists()
    assert weights(model).exists()


def test_transfer_caches_go_and_tokens_and_uploads_stay(home):
    xet = home / ".cache/huggingface/xet/server"
    going = [
        home.write(xet / f"chunk-cache/Ab/Ab{'x' * 50}==/{'A' * 27}="),
        home.write(xet / f"shard-cache/{'e' * 64}.mdb", b"HFRepoMetaData\0"),
    ]
    staying = [home.write(xet / name) for name in ("staging/upload", "chunk-cache/Ab/notes.txt")]
    for token in ("token", "stored_tokens"):
        home.assert_verdict(home.write(f".cache/huggingface/{token}"), "blocked", because="access tokens")
    home.clean()
    assert [path for path in going + staying if path.exists()] == staying


@pytest.mark.parametrize("marker", ["CACHEDIR.TAG", ".locks/x"])
def test_a_cache_that_a_program_named_is_found(home, marker):
    model = download(home, hub="work/models")
    home.write(
        f"work/models/{marker}", "Signature: 8a477f597d28d172789f06886806bc55\n# created by huggingface_hub"
    )
    finding = home.assert_verdict(model, "manual-only", because="keep-models")
    assert f"--cache-dir {model.parent}" in finding.restore
