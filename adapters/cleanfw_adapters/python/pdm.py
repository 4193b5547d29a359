"""PDM's cache. Its `packages` folder stays, since environments link into it."""

from cleanfw import Unproven
from cleanfw.kit import Cache, Expand, Files, Store, env, every, setting, xdg
from cleanfw_adapters.python._wheels import LAST_BUILD

_SETTINGS = every(env("PDM_CONFIG_FILE", Expand.TILDE), xdg("config", "pdm/config.toml"))
_RESPONSES = (
    Files(r"(?P<entry>http-cache\.db)", starts=b"SQLite format 3\0"),
    Files(r"(?P<entry>http-cache\.db)-(wal|shm|journal)"),
)
_WHEELS = Files(
    r"([0-9a-f]{2}/){3}[0-9a-f]{50}/[^/]+\.whl",
    check=lambda wheel, _: Unproven(wheel, f"a wheel of unknown origin; {LAST_BUILD}"),
)

pdm = Cache(
    tool="PDM",
    summary="PDM's downloads",
    roots=every(
        xdg("cache", "pdm"),
        env("PDM_CACHE_DIR", Expand.TILDE),
        setting(_SETTINGS, "toml", "cache_dir", expand=Expand.TILDE),
    ),
    stores=(
        Store("http", "PDM's cached downloads", _RESPONSES, own=r"\.gitignore"),
        Store("hashes", "PDM's cached hashes", Files(r"([0-9a-f]{2}/){4}[0-9a-f]{48}", starts=b"sha")),
        Store("metadata", "PDM's cached metadata", Files(r"package_meta_[0-9a-f]{40}\.json", starts=b"{")),
        Store("wheels", "wheels that PDM built", _WHEELS),
    ),
    sample={".cache/pdm/http/http-cache.db": "SQLite format 3\0"},
)
