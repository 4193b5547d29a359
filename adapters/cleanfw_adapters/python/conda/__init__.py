"""conda, mamba and micromamba: downloaded archives can go; environments and installations never do."""

import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Claim, Fact, Host, Namespace, Proof
from cleanfw.kit import installation
from cleanfw_adapters.python._old_settings import named_folder, settings_text, variable_folders

_MARKER = "conda-meta"
_PREFIXES = (
    *(".conda", ".mamba", "micromamba", "anaconda3", "mambaforge"),
    *("miniconda", "miniconda3", "miniforge3"),
)
_PKGS_DIRS = r"(?m)^pkgs_dirs[ \t]*:(.*(?:\n[ \t#-].*|\n(?=\n))*)"


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="conda's and micromamba's archives; protects their environments",
        markers=(_MARKER,),
        proofs=(Proof.CACHE_FORMAT,),
    )


def cleanfw_roots(host: Host) -> Iterator[Path]:
    home = host.home
    prefixes = [
        *(home / name for name in _PREFIXES),
        host.xdg("data") / "mamba",
        *variable_folders(host, "MAMBA_ROOT_PREFIX", "CONDA_ROOT"),
        *(program.parent.parent for program in variable_folders(host, "CONDA_EXE")),
    ]
    for line in settings_text(home / ".conda/environments.txt", host).split("\n")[:1000]:
        prefixes += named_folder(line.strip(), host)
    yield from (prefix / "pkgs" for prefix in prefixes)
    named = host.environ.get("CONDA_PKGS_DIRS", "").split(",")
    files = (
        home / ".condarc",
        home / ".mambarc",
        home / ".conda/.condarc",
        host.xdg("config") / "conda/.condarc",
    )
    for file in (*variable_folders(host, "CONDARC", "MAMBARC"), *files):
        if text := settings_text(file, host):
            named += _listed_folders(text)
    for value in named[:1000]:
        yield from named_folder(value.strip(), host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    if root.name == _MARKER:
        return _protect(root.parent, host)
    from cleanfw_adapters.python.conda.packages import inspect

    return inspect(str(root), host)


def _listed_folders(settings: str) -> list[str]:
    """The items of `pkgs_dirs`, written as a YAML block list or in brackets."""
    match = re.search(_PKGS_DIRS, settings)
    listing = re.sub(r"(?m)(^|\s)#.*", "", match[1]) if match else ""
    return [item.strip().removeprefix("- ").strip("[]'\" ") for item in re.split(r"[\n,]", listing)]


def _protect(prefix: Path, host: Host) -> Iterator[Fact]:
    is_trashed = prefix.parent.name == "files" and host.is_file(
        prefix.parent.with_name("info") / f"{prefix.name}.trashinfo"
    )
    if is_trashed or not host.is_dir(prefix / _MARKER):
        return
    is_base = any(host.stat(prefix / name) for name in ("pkgs", "envs", "condabin"))
    detail = "a conda installation" if is_base else "a conda environment; use: conda env remove"
    yield Namespace(prefix, detail)
    # An installation holds the package cache and the named environments, which are items of their own.
    item = prefix / "lib" if is_base else prefix
    if host.is_dir(item):
        yield from (fact for fact in installation(item, detail) if isinstance(fact, Claim))
