import hashlib
import json
import os
import shutil
import socket
import struct
import subprocess
import time
from contextlib import contextmanager

import pytest

from support.cli import cleanfw
from support.edits import EDITS
from support.settling import settle
from support.tools import wants

STORE = ".ollama/models"
HOUR = 3600


@pytest.fixture(autouse=True)
def _only_these_adapters(home):
    home.installed = ["ollama", "torch-hub", "freedesktop-trash"]


def blob(home, content, store=STORE):
    return home.write(f"{store}/blobs/sha256-{hashlib.sha256(content).hexdigest()}", content)


def model(home, name, *contents, store=STORE):
    config, *layers = ({"digest": blob(home, one, store).name.replace("-", ":")} for one in contents)
    path = f"{store}/manifests/registry.ollama.ai/library/{name.replace(':', '/')}"
    return home.write(path, json.dumps({"config": config, "layers": layers}))


@contextmanager
def server(home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    home.environ |= {"OLLAMA_HOST": f"127.0.0.1:{address[1]}", "OLLAMA_NO_CLOUD": "1"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["ollama", "serve"], env=home.environ, cwd="/", **quiet) as process:
        try:
            while process.poll() is None:
                with socket.socket() as client:
                    if not client.connect_ex(address):
                        break
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


def test_the_real_server_still_works_after_a_clean_and_a_pick(home):
    wants("ollama")
    key, value = b"general.architecture", b"llama"
    header = (
        b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, len(key)) + key + struct.pack("<IQ", 8, len(value)) + value
    )
    home.write("tiny.gguf", header.ljust(96, b"\0"))
    with server(home):
        for name in ("first", "second"):
            home.write("Modelfile", f"FROM ./tiny.gguf\nSYSTEM I am the {name}\n")
            home.run("ollama", "create", name)
        unnamed, mine = blob(home, b"left behind"), home.write(f"{STORE}/blobs/notes.txt")
        home.clock.advance(2 * HOUR)
        home.clean()
        assert (unnamed.exists(), mine.exists()) == (False, True)
        home.assert_verdict(".ollama/id_ed25519", "blocked", because="private key")

        cleanfw(home, "remove", "--yes", f"{STORE}/manifests/registry.ollama.ai/library/first/latest")
        assert "first" not in home.run("ollama", "list")
        assert "I am the second" in home.run("ollama", "show", "--system", "second")
        cleanfw(home, "undo")
        assert "I am the first" in home.run("ollama", "show", "--system", "first")


def test_a_model_is_its_names_with_the_blobs_that_only_it_uses(home):
    home.write(".config/cleanfw/config.toml", "keep-models = false\n")
    shared = b"w" * (1 << 20)
    first = model(home, "big:8b", b"config", shared)
    alias = model(home, "big:latest", b"config", shared)
    model(home, "mine:latest", b"other config", shared)
    finding = home.assert_verdict(first, "manual-only", because="pulled or made here")
    assert finding.name == "big:8b, big:latest"
    assert {path.name for path in finding.companions} == {
        alias.name,
        f"sha256-{hashlib.sha256(b'config').hexdigest()}",
    }
    home.assert_verdict(blob(home, shared), "blocked", because="2 models share it")


@pytest.mark.parametrize("edit", ["append", "same size", "cp -p"])
def test_an_edited_blob_is_named_and_stays(home, edit):
    named, unnamed = blob(home, b"weights"), blob(home, b"unnamed")
    manifest = model(home, "tiny:latest", b"config", b"weights")
    settle(home)
    for file in (named, unnamed):
        EDITS[edit](file)
    home.clock.advance(2 * HOUR)
    home.assert_verdict(manifest, "manual-only", because="1 file was edited")
    [outcome] = home.clean().outcomes
    assert "does not have the hash in its name" in outcome.reason
    assert unnamed.exists()


def test_a_partial_download_goes_with_its_parts_an_hour_after_the_last_write(home):
    model(home, "tiny:latest", b"config")
    finished = blob(home, b"first layer")
    os.utime(finished, (1e9, 1e9))
    parts = [home.write(f"{STORE}/blobs/sha256-{'a' * 64}-partial{end}") for end in ("", "-0", "-1")]
    home.assert_verdict(finished, "manual-only", because="may be under way")
    home.clock.advance(2 * HOUR)
    assert len(home.clean().outcomes) == 2
    assert not any(path.exists() for path in (finished, *parts))


def test_a_blob_stays_while_models_in_the_trash_share_it(home):
    manifests = [model(home, f"{name}:latest", name.encode(), b"weights") for name in ("one", "two")]
    weights = blob(home, b"weights")
    cleanfw(home, "remove", "--yes", *manifests)
    home.clock.advance(2 * HOUR)
    home.assert_verdict(weights, "manual-only", because="a model in the trash")
    shutil.rmtree(home / ".local/share/Trash")
    home.assert_verdict(weights, "recommended")


DOUBTS = {
    "cannot be read": lambda home: home.write(f"{STORE}/manifests/host/library/cut/latest", '{"config": '),
    "host cannot be read": lambda home: (home / STORE / "manifests/host").symlink_to(home / "other disk"),
    "not laid out": lambda home: (home / STORE / "manifests").rename(home / STORE / "manifests.old"),
    "OLLAMA_NOPRUNE": lambda home: home.environ.update(OLLAMA_NOPRUNE="1"),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_an_unnamed_blob_stays_when_ollama_would_keep_it(home, doubt):
    model(home, "tiny:latest", b"config")
    unnamed = blob(home, b"unnamed")
    home.clock.advance(2 * HOUR)
    home.assert_verdict(unnamed, "recommended")
    DOUBTS[doubt](home)
    home.assert_verdict(unnamed, "manual-only", because=doubt)


def test_a_store_that_only_a_service_names_is_found(home):
    manifest = model(home, "tiny:latest", b"config", store="volumes/llm")
    assert home.explain(manifest).name == "tiny:latest"


def test_torch_hubs_files_are_for_review(home):
    home.write(".config/cleanfw/config.toml", "keep-models = false\n")
    weights = home.write(".cache/torch/hub/checkpoints/resnet18-f37072fd.pth")
    for item in (weights, home.write(".cache/torch/hub/pytorch_vision_main/hubconf.py").parent):
        assert home.assert_verdict(item, "manual-only", because="does not record").category == "model"
