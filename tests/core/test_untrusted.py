"""Whatever an untrusted adapter states, no verdict of a whole scan becomes more permissive."""

import os
import random
from types import SimpleNamespace

import pytest
from attrs import evolve

from cleanfw import (
    Adapter,
    Candidate,
    Category,
    Claim,
    Disposable,
    Keep,
    Namespace,
    Note,
    Proof,
    Verdict,
    WorkTree,
)
from cleanfw._model.limits import CAUTION
from cleanfw.testing import Home
from support.plugins import adapter, proven
from support.projects import python_repository, trashed


def vetoer(home):
    """Like a project that loads from a cache: its marker, far from the store, keeps one entry."""
    described = Adapter(api_version=1, summary="vetoes", markers=("loads.txt",), nested=False)
    return SimpleNamespace(
        cleanfw_adapter=lambda: described, cleanfw_inspect=lambda: [Keep(home / "store/loaded", "is loaded")]
    )


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(
        tmp_path_factory.mktemp("untrusted") / "home", installed=["git", "bytecode", "freedesktop-trash"]
    )
    python_repository(home, "p")
    trashed(home, "old", files=["a"])
    for name in ("store/loaded/a", "store/free/a", "store/foreign/a", "app/sub/loads.txt", "sockets/a"):
        home.write(name)
    os.mkfifo(home / "sockets/pipe")
    home.adapters["store"] = adapter(
        lambda root: [Namespace(root, "a store"), *proven(root / "loaded"), *proven(root / "free")]
    )
    home.adapters["vetoer"] = vetoer(home)
    return home


def any_facts(path, rng):
    flags = {name: rng.random() < 0.5 for name in ("owns_contents", "divisible", "encloses")}
    facts = [
        Claim(path, "mine", category=rng.choice(list(Category)), identity="x", **flags),
        Disposable(path, "goes", proof=Proof.CACHE_FORMAT, spare=[f"{path}/a"] * rng.randrange(2)),
        Namespace(path, "my place"),
        WorkTree(path, "clean", tracked=(), untracked=(), finished=True),
        Candidate(path, "a guess"),
        Note(path, "a note"),
    ]
    return [fact for fact in facts if rng.random() < (0.8 if isinstance(fact, Claim) else 0.3)]


def with_untrusted(home, facts):
    cleaner = home.cleaner()
    stranger = adapter(
        lambda root: [fact for fact in facts if fact.path == str(root)],
        roots=lambda: [fact.path for fact in facts],
    )
    cleaner._extra["stranger"] = stranger
    loaded = cleaner._registry.loaded
    loaded["stranger"] = evolve(loaded["stranger"], trusted=False)
    return cleaner


@pytest.mark.parametrize("seed", range(25))
def test_adding_an_untrusted_adapter_never_loosens_a_verdict(home, seed):
    rng = random.Random(seed)
    folders = sorted(folder for folder, _, _ in os.walk(home.path) if ".git/" not in folder)[1:]
    chosen = rng.sample(folders, 3)
    cleaner = with_untrusted(home, [fact for path in chosen for fact in any_facts(path, rng)])
    before = {finding.path: finding.verdict for finding in home.scan().findings}
    assert before[home / "store/loaded"] is Verdict.MANUAL_ONLY
    for finding in cleaner.scan(home.path).findings:
        earlier = before.get(finding.path) or home.explain(finding.path).verdict
        assert CAUTION[finding.verdict] >= CAUTION[earlier], finding


def test_an_untrusted_claim_hides_no_marker(home):
    claim = Claim(home / "app", "mine", category=Category.BUILD, identity="app")
    report = with_untrusted(home, [claim]).scan(home.path)
    assert {finding.path: finding.reason for finding in report.findings}[home / "store/loaded"] == "is loaded"
