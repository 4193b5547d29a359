"""`adapters check`: a throwaway home for the conformance checks, and their results as text."""

import os
import shutil
import stat
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from cleanfw._cleaner import Cleaner
from cleanfw._cli import terminal
from cleanfw._config import Config
from cleanfw._model.errors import InputError
from cleanfw._model.text import printable
from cleanfw._views.layout import dim, wrapped
from cleanfw.testing import Check, Home, check_adapter

MAX_SAMPLE_BYTES = 1 << 30
MAX_SAMPLE_FILES = 200_000


def check_in_new_home(name: str, cleaner: Cleaner, sample: Path | None) -> list[Check]:
    with TemporaryDirectory(prefix="cleanfw-check-") as folder, terminal.stray_output_to_stderr():
        home = Home(Path(folder, "home"))
        # A disabled adapter can be checked, but a disabled namesake must stay out of its way.
        home.config = Config(disabled_adapters=set(cleaner.config.disabled_adapters) - {name})
        if sample:
            _copy(sample.resolve(), home.path, cleaner.home)
        return check_adapter(home, name)


def _copy(sample: Path, destination: Path, real_home: Path) -> None:
    advice = "put a little of the producer's data in a folder of its own"
    if real_home.is_relative_to(sample) or destination.is_relative_to(sample):
        raise InputError(f"the sample {sample} is or holds the home or the temporary folder; {advice}")
    files = size = 0

    def copy_file(source: str, target: str) -> None:
        nonlocal files, size
        status = os.lstat(source)
        files, size = files + 1, size + status.st_size
        if files > MAX_SAMPLE_FILES or size > MAX_SAMPLE_BYTES:
            bound = f"{MAX_SAMPLE_BYTES >> 30} GiB or {MAX_SAMPLE_FILES:,} files"
            raise InputError(f"the sample {sample} holds more than {bound}; {advice}")
        if stat.S_ISREG(status.st_mode):
            shutil.copy2(source, target)

    try:
        shutil.copytree(sample, destination, symlinks=True, copy_function=copy_file, dirs_exist_ok=True)
    except shutil.Error as error:
        raise InputError(f"cannot copy the sample: {error.args[0][0][2]}; check its permissions") from None


def lines_of(name: str, checks: list[Check]) -> list[str]:
    lines, columns = [], terminal.width()
    for check in checks:
        mark = click.style("ok  ", fg="green") if check.ok else click.style("FAIL", fg="red")
        first, *rest = wrapped(f"{check.name}: {check.summary}", columns, " " * 5)
        lines += [mark + first[4:], *rest]
        for texts, style in ((check.problems, str), (check.remarks, dim)):
            lines += [style(line) for text in texts for line in wrapped(printable(text), columns, "     - ")]
    failed = [check.name for check in checks if not check.ok]
    return [*lines, f"{printable(name)} {'fails: ' + ', '.join(failed) if failed else 'passes'}."]
