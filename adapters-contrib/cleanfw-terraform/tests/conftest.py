import os
import shutil

import pytest


@pytest.fixture
def needs():
    """Skips a test whose real tool is missing; in CI, which installs them all, fails it."""

    def check(program):
        if not shutil.which(program):
            (pytest.fail if os.environ.get("CLEANFW_REQUIRE_TOOLS") else pytest.skip)(f"needs {program}")

    return check
