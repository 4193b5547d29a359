"""Where pnpm, Yarn and Bun keep things. A project's own settings never name a place to clean."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Host
from cleanfw.kit import Expand, Place, env, every, home, setting, xdg
from cleanfw_adapters.js.settings import NPM_PREFIXES, NPMRC, in_environment, in_files, read_yarnrc

_BOTH = Expand.TILDE | Expand.VARIABLES


def _pnpm_setting(kind: str) -> Place:
    return every(
        in_environment(f"npm_config_{kind}_dir", f"pnpm_config_{kind}_dir"),
        in_files(every(NPMRC, xdg("config", "pnpm/rc")), f"{kind}-dir"),
        setting(xdg("config", "pnpm/config.yaml"), "yaml", f"{kind}Dir", expand=_BOTH),
    )


def _stores_on_mounts(host: Host) -> Iterator[Path]:
    """Hard links do not cross file systems, so pnpm makes a store at the top of each that it is used on."""
    for top in (host.home, *host.mounts):
        status = host.stat(top / ".pnpm-store")
        if status and status.st_uid == host.uid:
            yield top / ".pnpm-store"


_PNPM_HOME = every(env("PNPM_HOME"), xdg("data", "pnpm"))
PNPM_STORES = every(_pnpm_setting("store"), _PNPM_HOME / "store", Place(_stores_on_mounts))
PNPM_CACHES = every(_pnpm_setting("cache"), xdg("cache", "pnpm"))

# For root, Yarn 1 ignores the home.
_YARN_ROOT_HOME = Place(
    lambda host: [Path("/usr/local/share")] * (host.uid == 0 and host.home == Path("/root"))
)
YARN_1_CACHES = every(
    in_environment("yarn_cache_folder"),
    in_files(home(".yarnrc"), "cache-folder", read_yarnrc),
    xdg("cache", "yarn"),
    _YARN_ROOT_HOME / ".cache/yarn",
)
YARN_FOLDERS = every(
    in_environment("yarn_global_folder"),
    setting(home(".yarnrc.yml"), "yaml", "globalFolder", expand=_BOTH),
    home(".yarn/berry"),
    xdg("data", "yarn/berry"),
)
YARN_CACHES = every(
    in_environment("yarn_cache_folder"), setting(home(".yarnrc.yml"), "yaml", "cacheFolder", expand=_BOTH)
)

BUNFIG = every(home(".bunfig.toml"), xdg("config", ".bunfig.toml"))
_BUN_HOME = every(env("BUN_INSTALL"), home(".bun"), xdg("cache", ".bun"))
BUN_CACHES = every(
    env("BUN_INSTALL_CACHE_DIR"),
    setting(BUNFIG, "toml", "install", "cache", "dir", expand=_BOTH),
    _BUN_HOME / "install/cache",
)

GLOBAL_PACKAGES = {
    "npm's global packages; use: npm uninstall -g": NPM_PREFIXES / "lib/node_modules",
    "pnpm's global packages; use: pnpm remove -g": every(_pnpm_setting("global"), _PNPM_HOME / "global"),
    "Yarn's global packages; use: yarn global remove": every(
        in_files(home(".yarnrc"), "global-folder", read_yarnrc),
        every(home(".config"), xdg("data", "."), _YARN_ROOT_HOME / ".config") / "yarn/global",
    ),
    "Bun's global packages; use: bun remove -g": every(
        env("BUN_INSTALL_GLOBAL_DIR"),
        setting(BUNFIG, "toml", "install", "globalDir", expand=_BOTH),
        _BUN_HOME / "install/global",
    ),
}

REGISTRY_VARIABLE = {
    "npm": "npm_config_registry",
    "pnpm": "pnpm_config_registry",
    "Yarn 1": "yarn_registry",
    "Yarn": "yarn_npm_registry_server",
    "Bun": "bun_config_registry",
}
REGISTRY_VARIABLES = (
    *in_environment(*REGISTRY_VARIABLE.values(), "npm_config_cafile").variables,
    "NODE_EXTRA_CA_CERTS",
)
