"""Builds the C walker into the wheel. Where that fails, the wheel is pure and the Python walker serves."""

import os
import shlex
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCE = "core/cleanfw/_disk/_native.c"
LIBRARY = "_native.abi3.so"


class Walker(BuildHookInterface):
    def initialize(self, version, build_data):
        self._scratch = tempfile.TemporaryDirectory()
        source = Path(self.root, SOURCE)
        built = (source.parent if version == "editable" else Path(self._scratch.name)) / LIBRARY
        command = [*shlex.split(os.environ.get("CC", "cc")), "-O2", "-shared", "-fPIC", "-o", built, source]
        # Android's linker wants to be told where Python's own functions are.
        libraries = shlex.split(sysconfig.get_config_var("LIBPYTHON") or "")
        try:
            subprocess.run([*command, "-I", sysconfig.get_path("include"), *libraries], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"The C walker was not built, so scans will be slower: {error}")
            return
        if version != "editable":
            platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
            build_data["force_include"][str(built)] = f"cleanfw/_disk/{LIBRARY}"
            build_data.update(pure_python=False, tag=f"cp311-abi3-{platform}")
