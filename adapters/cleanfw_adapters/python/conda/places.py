"""Where conda, mamba, micromamba and pixi keep their packages."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Host, IncompleteError
from cleanfw.kit import Expand, Place, env, every, expanded, home, setting, xdg

_EXPAND = Expand.TILDE | Expand.VARIABLES
_MAX_ENVIRONMENTS = 1000
_MAX_LIST = 1 << 20
_EXE = env("CONDA_EXE")
_DEFAULTS = ".conda .mamba micromamba anaconda3 mambaforge miniconda miniconda3 miniforge3"
_BASES = every(
    *map(home, _DEFAULTS.split()),
    xdg("data", "mamba"),
    env("MAMBA_ROOT_PREFIX", _EXPAND),
    env("CONDA_ROOT", _EXPAND),
    Place(lambda host: [program.parent.parent for program in _EXE(host)], _EXE.variables),
)
_SETTINGS_FOLDERS = every(
    *map(home, ("/etc/conda", "/var/lib/conda", ".config/conda", ".config/mamba")),
    xdg("config", "conda"),
    xdg("config", "mamba"),
    _BASES,
    env("CONDA_PREFIX"),
)


def _listed(folder: Path, host: Host) -> list[Path]:
    try:
        return [Path(entry.path) for entry in host.entries(folder)]
    except IncompleteError:
        return []


def _settings_files(host: Host) -> Iterator[Path]:
    for folder in _SETTINGS_FOLDERS(host):
        for path in _listed(folder, host):
            if path.name in (".condarc", "condarc", ".mambarc", "mambarc"):
                yield path
            elif path.name in ("condarc.d", "mambarc.d"):
                yield from (file for file in _listed(path, host) if file.suffix in (".yml", ".yaml"))


def _registered(host: Host) -> list[Path]:
    try:
        lines = host.read_text(host.home / ".conda/environments.txt", _MAX_LIST, follow=True).split("\n")
    except IncompleteError:
        return []
    return [path for line in lines[:_MAX_ENVIRONMENTS] for path in expanded(line.strip(), host)]


def _named_by_variable(host: Host) -> list[Path]:
    values = host.environ.get("CONDA_PKGS_DIRS", "").split(",")
    return [path for value in values for path in expanded(value.strip(), host, _EXPAND)]


_SETTINGS = every(
    Place(_settings_files, _SETTINGS_FOLDERS.variables),
    *map(home, (".condarc", ".mambarc")),
    *(env(name, _EXPAND) for name in ("CONDARC", "MAMBARC")),
)
_PREFIXES = every(_BASES, Place(_registered), setting(_SETTINGS, "yaml", "root_prefix", expand=_EXPAND))
CACHES = every(
    _PREFIXES / "pkgs",
    Place(_named_by_variable, ("CONDA_PKGS_DIRS",)),
    setting(_SETTINGS, "yaml", "pkgs_dirs", expand=_EXPAND),
)
PIXI_CACHES = every(
    xdg("cache", "rattler/cache"), xdg("cache", "pixi"), env("PIXI_CACHE_DIR"), env("RATTLER_CACHE_DIR")
)


def installed_packages(host: Host) -> set[str]:
    """The `name-version-build` of each package that a known environment records in its `conda-meta`."""
    prefixes = _PREFIXES(host)
    prefixes += [named for prefix in prefixes for named in _listed(prefix / "envs", host)]
    return {record.stem for prefix in set(prefixes) for record in _listed(prefix / "conda-meta", host)}
