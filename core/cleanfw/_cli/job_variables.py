"""The variables that a scheduled job must share with this shell, to decide as a typed clean would."""

import re
from collections.abc import Mapping, Sequence

from cleanfw._model.variables import is_declared
from cleanfw._plugins.registry import AdapterInfo

_SECRET = re.compile(r"TOKEN|SECRET|PASS(WORD|WD|PHRASE|$)|AUTH|CRED|KEY$|(^|_)(OTP|PAT|PWD)$|HEADER|COOKIE")
_PLACE = re.compile(r"\w*(HOME|ROOT|DIRS?|FOLDER|PREFIX|CACHE|FILE|PATH)")
_ADDRESS = re.compile(r"(?<=://)(?:[^/\s]*@)?([^\s,|?]*)(?:\?[^\s,|]*)?")


def carried(environ: Mapping[str, str], adapters: Sequence[AdapterInfo]) -> tuple[dict[str, str], list[str]]:
    """The variables to store, and the names of those from which a secret was withheld."""
    declared = [name for one in adapters if one.adapter for name in one.adapter.variables]
    # Another distribution's adapter may be older than `Adapter.variables`, and still read its places.
    guesses = any(
        one.adapter and not one.adapter.variables for one in adapters if one.distribution != "cleanfw"
    )
    folders = [folder for folder in environ.get("PATH", "").split(":") if folder.startswith("/")]
    stored, withheld = {}, []
    for name, value in sorted({**environ, "PATH": ":".join(dict.fromkeys(folders))}.items()):
        is_place = value.startswith("/") and _PLACE.fullmatch(name.upper())
        if not (value and name.isascii() and name.isidentifier()):
            continue
        if not is_declared(name, declared) and not (
            is_place and guesses and not name.startswith(("GIT_", "XDG_"))
        ):
            continue
        if is_place or not _SECRET.search(name.upper()):
            stored[name] = _ADDRESS.sub(r"\1", value)
        if stored.get(name) != value:
            withheld.append(name)
    return stored, withheld
