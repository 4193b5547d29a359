"""Building the C that tests load."""

import subprocess
import sysconfig
from pathlib import Path

from support.tools import needs

SHIM = Path(__file__).with_name("awkward_disk.c")


def compiled(source, library, *flags):
    needs("gcc")
    strict = ("-Wall", "-Wextra", "-Werror", "-isystem", sysconfig.get_path("include"))
    subprocess.run(["gcc", "-shared", "-fPIC", "-O1", *strict, *flags, "-o", library, source], check=True)
    return library
