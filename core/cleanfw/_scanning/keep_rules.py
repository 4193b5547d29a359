"""The user's keep rules as patterns over real paths."""

import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from cleanfw._config import Config
from cleanfw._model.errors import InputError
from cleanfw._model.keep import name_matcher
from cleanfw._system.user import User

MAX_MATCHES = 1_000_000
MAX_ALTERNATIVES = 10_000
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def keep_patterns(config: Config, user: User) -> list[str]:
    """The keep rules as absolute patterns. One that is relative matches at any depth."""
    patterns = []
    for typed in (one for rule in config.keep for one in dict.fromkeys([rule, *_alternatives(rule)])):
        # Stray spaces or backslashes are more likely slips than part of a name, so both readings are kept.
        # The same goes for no-break spaces, and for accents, which macOS stores as separate characters.
        slips = (typed.strip(), typed.strip().replace("\\", "/"), typed.strip().replace("\xa0", " "))
        accents = (unicodedata.normalize(form, typed.strip()) for form in ("NFC", "NFD"))
        for reading in dict.fromkeys((typed, *slips, *accents)):
            expanded = user.expand(reading)
            if not os.path.isabs(expanded):
                patterns.append(os.path.normpath("/**/" + os.path.normpath(expanded).removeprefix("../")))
                expanded = os.path.join(user.home, expanded)
            absolute = "/" + os.path.normpath(expanded).lstrip("/")
            patterns += [absolute, *_through_links(absolute)]
    return patterns


def dead_rules(config: Config, user: User) -> Iterator[str]:
    """The rules whose start, up to the first wildcard, does not exist. Such a rule is likely a slip."""
    for rule in config.keep:
        for typed in _alternatives(rule):
            patterns = keep_patterns(Config(keep=[typed]), user)
            starts = (re.split(r"/[^/]*[*?\[]", pattern)[0] for pattern in patterns)
            if not any(map(os.path.lexists, patterns)) and not any(map(_exists_in_any_case, starts)):
                yield typed


def _exists_in_any_case(path: str) -> bool:
    places = ["/"]
    for part in path.split("/")[1:]:
        places = [found for place in places for found in _matching(place, part)]
    return bool(places)


def _alternatives(rule: str) -> list[str]:
    """What a shell makes of `{a,b}`."""
    done, pending = [], [rule]
    while pending:
        text = pending.pop()
        if braces := _BRACES.search(text):
            pending += [
                text[: braces.start()] + one.strip() + text[braces.end() :] for one in braces[1].split(",")
            ]
        else:
            done.append(text)
        if len(done) + len(pending) > MAX_ALTERNATIVES:
            raise InputError(f"the keep rule {rule} has over {MAX_ALTERNATIVES:,} alternatives; use a glob")
    return list(filter(None, done))


def _through_links(pattern: str) -> Iterator[str]:
    """The pattern again, from the target of each link that it matches before any `**`."""
    parts, places = pattern.split("/")[1:], ["/"]
    for depth, part in enumerate(parts):
        if part == "**":
            return
        found = list(islice((path for place in places for path in _matching(place, part)), MAX_MATCHES + 1))
        if len(found) > MAX_MATCHES:
            raise InputError(
                f"the keep rule {pattern} matches over {MAX_MATCHES:,} paths; keep a folder instead"
            )
        places = []
        for path in found:
            if os.path.islink(path):
                path = os.path.realpath(path)
                yield os.path.join(path, *parts[depth + 1 :])
            places.append(path)


def _matching(folder: str, part: str) -> list[str]:
    if os.path.lexists(exact := os.path.join(folder, part)) and not any(wild in part for wild in "*?["):
        return [exact]
    try:
        return [os.path.join(folder, name) for name in filter(name_matcher(part), os.listdir(folder))]
    except OSError:
        return []
