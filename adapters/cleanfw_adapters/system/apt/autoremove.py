"""The packages that `apt-get autoremove` would remove."""

import os
import re
from collections.abc import Iterator

from cleanfw import Fact, Host, IncompleteError, PackageSet, Provenance, Unproven
from cleanfw_adapters.system.apt.layout import NO_CACHES, Layout, ask, command
from cleanfw_adapters.system.apt.stanzas import stanzas

# Whatever apt's settings say, configuration files stay and nothing is installed.
_AUTOREMOVE = (*NO_CACHES, "--no-purge", "--no-fix-broken", "--no-download", "autoremove")
_SIMULATE = ("--simulate", "-o", "Dir::Log::Planner=")  # or it would overwrite the log of the last real run
_NO_SOURCES = ("-o", "Dir::Etc::sourcelist=/dev/null", "-o", "Dir::Etc::sourceparts=/dev/null")
_STEP = re.compile(r"^(Remv|Purg|Inst|Conf) (\S+)", re.MULTILINE)


def unneeded_packages(layout: Layout, host: Host) -> Iterator[Fact]:
    if b"Auto-Installed: 1" not in host.read(layout.marks):
        return
    # Indexing the repositories is nearly all of apt's time, and seldom changes the set. A scan does without.
    sources = () if host.removing(layout.marks) else _NO_SOURCES
    steps = _STEP.findall(os.fsdecode(ask(host, "apt-get", *_SIMULATE, *sources, *_AUTOREMOVE)))
    names = tuple(sorted(name for step, name in steps if step == "Remv"))
    if not names:
        return
    if len(names) < len(steps):
        raise IncompleteError("apt has unfinished work besides; run dpkg --configure -a first")
    yield PackageSet(
        layout.marks,
        "installed automatically, and no longer needed",
        names=names,
        bytes=installed_size(host.read(layout.status), names),
        command=command(host, "apt-get", "--yes", *_AUTOREMOVE, removes=True),
        restore=f"apt-get install --mark-auto {' '.join(names)}",
    )
    if not os.access(os.path.dirname(layout.status), os.W_OK):
        detail = "needs privileges: sudo cleanfw remove --packages apt"
        yield Unproven(layout.marks, detail, provenance=Provenance.FILESYSTEM_METADATA)


def installed_size(status: bytes, names: tuple[str, ...]) -> int:
    """What the packages say that they take. apt adds `:architecture` only to the names of foreign ones."""
    sizes: dict[str, int] = {}
    for record in stanzas(status, {os.fsencode(name.partition(":")[0]) for name in names}):
        package, size = record.get("Package", ""), record.get("Installed-Size", "")
        qualified = f"{package}:{record.get('Architecture')}"
        if size.isdecimal() and len(size) < 16:
            sizes.setdefault(qualified if qualified in names else package, int(size) * 1024)
    return sum(sizes.get(name, 0) for name in names)
