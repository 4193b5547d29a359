"""Accounting for every file in an environment."""

import os
import re
import stat
from collections.abc import Callable
from functools import partial
from math import inf

from cleanfw import Host
from cleanfw.kit import Differences, Manifest, Original, compare, digest_of, read_record, written
from cleanfw_adapters.python.venv import scaffold
from cleanfw_adapters.python.venv.packages import Package, installed_packages
from cleanfw_adapters.python.venv.scaffold import Creation

TOOLS = ("pip", "setuptools", "wheel")
"""The packages that creators put into a new environment, and that READMEs have people upgrade."""
TOX_INFO = ".tox-info.json"
_PAUSE = 10 * 10**9  # between the files of one install, on a busy machine
# Bytecode, also half-written, and Numba's compiled functions.
_COMPILED = re.compile(r"(.*/)?__pycache__(/[^/]+\.(py[co](\.\d+)?|nb[ic]))?", re.DOTALL)
# Where installers list a file with no digest: their own notes, and the scripts of virtualenv's seeds.
_UNHASHED = re.compile(
    r"bin/(pip|wheel|easy_install)[\d.-]*|lib(64)?/[^/]+/site-packages/[^/]+"
    r"(\.virtualenv|\.dist-info/(RECORD(\.jws|\.p7s)?|INSTALLER|REQUESTED|direct_url\.json))"
)
# tox empties `log` and `tmp` at each run, and builds the project into `dist`.
_OF_TOX = re.compile(r"\.tox-info\.json|log/\d+-[^/]+\.log|dist/[^/]+-[^/]+\.(whl|tar\.gz)|tmp/.*", re.DOTALL)


def is_seed(package: Package, creation: Creation) -> bool:
    """Whether it came with the environment. uv installs its seeds just after the scaffold."""
    end = creation.finished + _PAUSE * (creation.settings.get("seed") == "true")
    return package.name in TOOLS and package.source is None and package.status.st_mtime_ns <= end


def is_compiled(name: str) -> bool:
    return "__pycache__" in name and _COMPILED.fullmatch(name) is not None


def differences(environment: str, host: Host) -> Differences:
    """How the files of any environment differ from what its creator and installers wrote."""
    creation = scaffold.read_creation(environment, host)
    return account(creation, installed_packages(creation.libraries, host), host)


def account(creation: Creation, packages: list[Package], host: Host) -> Differences:
    top = creation.path
    in_order = sorted(packages, key=lambda package: package.status.st_mtime_ns)
    changed = {} if host.removing(top) else _last_changes(creation, host)
    settled: set[str] = set()

    def is_settled(package: Package, name: str) -> bool:
        """A scan passes over a package's folder if nothing in it looks written after the install."""
        folder = f"{package.record.rsplit('/', 2)[0]}/{name}"
        if name and changed.get(folder, inf) <= package.status.st_mtime_ns:
            settled.add(folder)
        return folder in settled

    records = [(one, listed_files(top, one, host, partial(is_settled, one))) for one in in_order]
    manifest = {name: original for _, files in records for name, original in files.items()}
    found = compare(
        top, manifest, host, installed=creation.finished, skip=lambda name: f"{top}/{name}" in settled
    )

    def listings(name: str) -> list[tuple[Package, Original]]:
        return [(package, files[name]) for package, files in records if name in files]

    edited = {name for name in found.edited if not _is_as_installed(creation, name, listings(name), host)}
    unhashed = [(name, one) for one, files in records for name in files if not manifest[name].digest]
    edited |= {name for name, one in dict(unhashed).items() if _is_late(f"{top}/{name}", one.status, host)}
    edited |= {one.record[len(top) + 1 :] for one in packages if _was_rewritten(one, host)}
    added = set()
    made: dict[str, os.stat_result] = {}
    for name in found.added:
        if is_compiled(name):
            continue
        status = os.lstat(f"{top}/{name}")
        if scaffold.is_scaffold(name, status, is_link=not stat.S_ISREG(status.st_mode)):
            made |= {name: status} if stat.S_ISREG(status.st_mode) else {}
        elif not _is_a_managers(top, name, packages, host):
            added.add(name)
    installs = [package.status for package in packages if not is_seed(package, creation)]
    edited |= scaffold.written_late(made, creation, installs)
    edited |= {name for name in made if scaffold.has_foreign_text(top, name, host)}
    deleted = {name for name in found.deleted if not name.endswith(".pyc")}
    return Differences(frozenset(edited), frozenset(added), frozenset(deleted), found.unreadable)


def _last_changes(creation: Creation, host: Host) -> dict[str, float]:
    """For each folder of code in `site-packages`, when anything but bytecode was last written in it."""
    changes: dict[str, float] = {}
    for site in (f"{library}/site-packages" for library in creation.libraries):
        folders = host.folders(site)
        for path, folder in folders.items():
            name = path[len(site) + 1 :].partition("/")[0]
            if path.endswith("/__pycache__") and all(file.endswith(".pyc") for file in folder.files):
                continue
            bytecode = folders.get(f"{path}/__pycache__")  # making it is a change to its parent
            listed = 0 if bytecode and folder.mtime <= bytecode.mtime else folder.mtime
            last = inf if folder.irregular or name.endswith(".dist-info") else max(listed, folder.written)
            changes[f"{site}/{name}"] = max(last, changes.get(f"{site}/{name}", 0))
    return changes


def listed_files(
    top: str, package: Package, host: Host, skip: Callable[[str], bool] | None = None
) -> Manifest:
    """What the package accounts for, by names that are relative to the environment."""
    installed, own = package.status.st_mtime_ns, package.record[len(top) + 1 :]
    if own.endswith(".egg-link"):
        return dict.fromkeys([own, *(f"bin/{script}" for script in package.scripts)], Original(""))
    site, rows = own.rsplit("/", 2)[0], read_record(package.record, host, installed=installed, skip=skip)
    # Poetry records absolute paths, which stay as they were when the project is moved.
    metadata = f"/{own.removesuffix('RECORD')}METADATA"
    former = next((row.removesuffix(metadata) for row in rows if row.endswith(metadata)), top)
    files = {}
    for row, original in rows.items():
        name = f"{site}/{row}"
        if row.endswith("/") or is_compiled(row):
            continue
        if "./" in row or "//" in name:
            name = os.path.relpath(os.path.join(former, site, row), former)
        if (original.digest or _UNHASHED.fullmatch(name)) and not name.startswith("../"):
            files[name] = original
    return files


def _is_as_installed(
    creation: Creation, name: str, listings: list[tuple[Package, Original]], host: Host
) -> bool:
    """For a file that differs from the last record that lists it."""
    path, package = f"{creation.path}/{name}", listings[-1][0]
    status = host.stat(path)
    if status is None or not stat.S_ISREG(status.st_mode):
        return False
    # An interpreter may bundle a pip that was patched after its RECORD was made.
    record = package.status
    is_untouched = status.st_mtime_ns <= record.st_mtime_ns and written(status) <= written(record)
    if package.name in TOOLS and package.installer == "pip" and status.st_nlink == 1 and is_untouched:
        return True
    return any(digest_of(path, host, other.algorithm) == other.digest for _, other in listings[:-1])


def _is_late(path: str, record: os.stat_result, host: Host) -> bool:
    """For a file with no digest. virtualenv writes pip's scripts just after its RECORD."""
    status = host.stat(path)
    return status is not None and (
        status.st_mtime_ns > record.st_mtime_ns + _PAUSE or written(status) > written(record) + _PAUSE
    )


def _was_rewritten(package: Package, host: Host) -> bool:
    """Whether RECORD, which cannot hold its own digest, is much newer than the file written before it."""
    before = host.stat(f"{os.path.dirname(package.record)}/INSTALLER")
    return before is not None and package.status.st_mtime_ns > before.st_mtime_ns + _PAUSE


def _is_a_managers(top: str, name: str, packages: list[Package], host: Host) -> bool:
    """Whether Pipenv, tox or `setup.py develop` keeps this file."""
    if name == ".project":
        return len(host.head(f"{top}/{name}", 8192).splitlines()) == 1
    if name.endswith("/site-packages/easy-install.pth"):
        links = [host.head(one.record, 8192) for one in packages if one.record.endswith(".egg-link")]
        return set(host.read(f"{top}/{name}").splitlines()) <= {link.partition(b"\n")[0] for link in links}
    return _OF_TOX.fullmatch(name) is not None and host.is_file(f"{top}/{TOX_INFO}")
