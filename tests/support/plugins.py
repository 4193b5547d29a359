"""Third-party adapters for tests: as objects, and as installed distributions."""

import textwrap
from types import SimpleNamespace

from cleanfw import Adapter, Category, Claim, Disposable, Proof


def proven(path):
    return [
        Claim(path, "an entry", category=Category.CACHE, identity="entry"),
        Disposable(path, "can be made again", proof=Proof.CACHE_FORMAT),
    ]


def adapter(inspect, *, root="store", description=None, **hooks):
    """An adapter object with one root in the home. `hooks` add to its hooks, or replace them."""
    described = Adapter(api_version=1, summary="a test", **(description or {"proofs": (Proof.CACHE_FORMAT,)}))
    hooks = {
        "adapter": lambda: described,
        "roots": lambda host: [host.home / root],
        "inspect": inspect,
        **hooks,
    }
    return SimpleNamespace(**{f"cleanfw_{name}": hook for name, hook in hooks.items()})


PRELUDE = """\
import os, sys, threading
from cleanfw import *

def cleanfw_adapter():
    return Adapter(api_version=1, summary="a test", proofs=(Proof.CACHE_FORMAT,))

def cleanfw_roots(host):
    yield host.home / "store"

def proven(path):
    yield Claim(path, "an entry", category=Category.CACHE, identity="entry")
    yield Disposable(path, "can be made again", proof=Proof.CACHE_FORMAT)

def cleanfw_inspect(root, host):
    yield from proven(root / "entry")
"""


def install(home, source="", *, name="extra", distribution="cleanfw-extra", group="cleanfw", attribute=""):
    """A distribution whose module is the prelude and then `source`. Commands run in `home` see it."""
    site, module = home.path.parent / "site", distribution.replace("-", "_")
    info = site / f"{module}-1.2.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {module}{attribute and ':' + attribute}\n")
    (site / f"{module}.py").write_text(PRELUDE + textwrap.dedent(source))
    home.environ |= {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
