"""pip's cache, and the two that Pipenv and pip-tools have pip keep for them."""

from pathlib import Path

from cleanfw import Content, Host, Unproven
from cleanfw.kit import Cache, Expand, Folders, Place, Store, env, every, home, setting, xdg
from cleanfw_adapters.python._wheels import LAST_BUILD, compiled_here, responses

_MAX_ORIGIN = 1 << 16
_CHOSEN = env("PIP_CONFIG_FILE")
_FILES = every(
    _CHOSEN,
    xdg("config", "pip/pip.conf"),
    *map(home, (".pip/pip.conf", "/etc/pip.conf", "/etc/xdg/pip/pip.conf")),
)
# /dev/null is pip's switch for reading no settings at all.
_SETTINGS = Place(lambda host: [] if _CHOSEN(host) == [Path("/dev/null")] else _FILES(host), _FILES.variables)


def _built_wheel(folder: str, host: Host) -> Unproven | None:
    entries = host.entries(folder)
    wheels = [one for one in entries if one.name.endswith(".whl") and one.is_file(follow_symlinks=False)]
    if added := [one.name for one in entries if one.name != "origin.json" and one not in wheels]:
        return Unproven(folder, f"holds {added[0]}, which pip did not put there", content=Content.CHANGED)
    if wheels[1:]:
        detail = f"holds both {wheels[0].name} and {wheels[1].name}, where pip builds one wheel"
        return Unproven(folder, detail, content=Content.CHANGED)
    if not wheels:
        return None
    if not host.is_file(f"{folder}/origin.json"):
        return Unproven(folder, f"a wheel of unknown origin; {LAST_BUILD}")
    origin = host.read_json(f"{folder}/origin.json", _MAX_ORIGIN)
    if "archive_info" not in origin or not str(origin.get("url")).startswith(("https://", "http://")):
        return Unproven(folder, f"built from a local or version-controlled source; {LAST_BUILD}")
    return compiled_here(wheels[0].path)


def _cache(tool: str, *roots: Place) -> Cache:
    stores = (
        Store("http", f"{tool}'s cached downloads", responses()),
        Store("http-v2", f"{tool}'s cached downloads", responses()),
        Store(
            "wheels",
            f"wheels that {tool} built",
            Folders(r"([0-9a-f]{2}/){3}[0-9a-f]{50}", _built_wheel),
            restore="they are built again from their downloaded sources",
        ),
    )
    folder = tool.lower()
    return Cache(
        tool=tool,
        summary=f"{tool}'s downloads and built wheels",
        roots=every(xdg("cache", folder), *roots),
        stores=stores,
        sample={f".cache/{folder}/http-v2/0/0/0/0/0/{'0' * 56}": "cc=4,"},
    )


pip = _cache(
    "pip",
    env("PIP_CACHE_DIR", Expand.TILDE),
    *(setting(_SETTINGS, "ini", "*", key, expand=Expand.TILDE) for key in ("cache-dir", "cache_dir")),
)
pipenv = _cache("Pipenv", env("PIPENV_CACHE_DIR", Expand.TILDE))
pip_tools = _cache("pip-tools", env("PIP_TOOLS_CACHE_DIR", Expand.TILDE))
