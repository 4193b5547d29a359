"""Real tools and privileges that a test needs."""

import os
import shutil

import pytest


def missing(reason):
    """Skip the test; in CI, which installs everything, fail it."""
    if os.environ.get("CLEANFW_REQUIRE_TOOLS"):
        pytest.fail(reason)
    pytest.skip(reason)


def needs(*programs):
    for program in programs:
        if not shutil.which(program):
            missing(f"needs {program} on PATH")


def needs_root():
    if os.geteuid() != 0:
        missing("needs root")


def wants(*programs):
    """Skip the test, even in CI, without programs that are too large to install there."""
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program} on PATH")
