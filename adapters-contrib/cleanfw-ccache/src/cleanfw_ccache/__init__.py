"""The local stores of the compiler caches ccache 4 and sccache. Neither tool is run."""

from cleanfw import Recovery
from cleanfw.kit import Cache, Expand, Files, Store, env, every, home, setting, xdg

_KEY = r"([0-9a-f]/){2,4}[0-9a-v]{28,40}"
_SETTINGS = every(
    env("CCACHE_CONFIGPATH"),
    xdg("config", "ccache/ccache.conf"),
    home(".ccache/ccache.conf"),
    home("/etc/ccache.conf"),
)

CCACHE = Cache(
    tool="ccache",
    summary="The compiler cache of ccache",
    roots=every(
        home(".ccache"),
        xdg("cache", "ccache"),
        env("CCACHE_DIR"),
        setting(_SETTINGS, "ini", "", "cache_dir", expand=Expand.VARIABLES),
    ),
    stores=(
        Store(
            "",
            "ccache's store",
            (
                Files(rf"{_KEY}[MR]?", starts=b"\xcc\xac"),
                Files(rf"{_KEY}(\d+W|_[0-9a-f]{{2}})", starts=b"\x7fELF"),  # hard-linked or cloned objects
            ),
            own=r"ccache\.conf|(tmp|lock)/.*|([0-9a-f]/)*(stats(\.lock|\.alive)?|CACHEDIR\.TAG)",
            restore="compile again",
            recovery=Recovery.REBUILD,
        ),
    ),
    sample={f".cache/ccache/a/b/{'0' * 31}R": b"\xcc\xac" + bytes(30)},
)

SCCACHE = Cache(
    tool="sccache",
    summary="The compiler cache of sccache",
    roots=every(
        xdg("cache", "sccache"),
        env("SCCACHE_DIR"),
        setting(every(env("SCCACHE_CONF"), xdg("config", "sccache/config")), "toml", "cache", "disk", "dir"),
    ),
    stores=(
        Store(
            "",
            "sccache's store",
            (
                Files(r"([0-9a-f])/([0-9a-f])/\1\2[0-9a-f]{62}", starts=b"PK\3\4"),
                Files(r"preprocessor/([0-9a-f])/([0-9a-f])/([0-9a-f])/\1\2\3[0-9a-f]{61}", starts=b"\0"),
            ),
            restore="compile again",
            recovery=Recovery.REBUILD,
        ),
    ),
    sample={f".cache/sccache/a/b/ab{'0' * 62}": b"PK\3\4"},
)

# The module itself is the ccache adapter too.
cleanfw_adapter, cleanfw_roots = CCACHE.cleanfw_adapter, CCACHE.cleanfw_roots
cleanfw_inspect, cleanfw_sample = CCACHE.cleanfw_inspect, CCACHE.cleanfw_sample
