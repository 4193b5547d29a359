"""Sizes and durations as people type and read them."""

import re
from datetime import timedelta

from cleanfw._model.errors import InputError

_NUMBER = r"(\d{1,15}(?:\.\d{1,15})?|\.\d{1,15})"
_DAY = 86400
_SECONDS = {
    name: seconds
    for seconds, names in {
        1: "s sec secs second seconds",
        60: "min mins minute minutes",
        3600: "h hr hrs hour hours",
        _DAY: "d day days",
        7 * _DAY: "w wk wks week weeks",
        30 * _DAY: "mo mos month months",
        365 * _DAY: "y yr yrs year years",
    }.items()
    for name in names.split()
}
_LONGEST = 1000 * 365 * _DAY
_PREFIXES = {"k": "kilo|kibi", "m": "mega|mebi", "g": "giga|gibi", "t": "tera|tebi", "p": "peta|pebi"}


def _tidied(text: str) -> str:
    """With plain spaces, and a point for a decimal comma. `1,500` could be either, so it stays an error."""
    typed = " ".join(text.lower().split()).removeprefix("+")  # as find(1) writes "more than"
    return re.sub(r"(?<=\d),(?=\d{1,2}(?!\d))", ".", typed)


def parse_duration(text: str) -> timedelta:
    """`30d`, `2 weeks`, `1.5y`, `1d 12h`. A bare number means days."""
    typed = re.sub(" (ago|old)$", "", _tidied(text))
    if re.fullmatch(_NUMBER, typed):
        typed += "d"
    piece = re.compile(rf"{_NUMBER} *([a-z]+)[ ,]*(?:and )?")
    terms = piece.findall(typed) if len(typed) < 100 and not piece.sub("", typed) else []
    if any(unit == "m" for _, unit in terms):
        raise InputError(f"{text!r} could mean minutes or months; write 'min' or 'mo'")
    if not terms or any(unit not in _SECONDS for _, unit in terms):
        raise InputError(f"{text!r} is not a duration; write it like 30d, 2 weeks or 6mo")
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in terms)
    if seconds > _LONGEST:
        raise InputError(f"{text!r} is more than 1,000 years; give a shorter duration")
    return timedelta(seconds=seconds)


def parse_size(text: str) -> int:
    """`20G`, `1.5 GiB`, `500mb`. Units are powers of 1024, as in `df -h`."""
    match = re.fullmatch(rf"{_NUMBER} *([a-z]*)", _tidied(text))
    if match and re.fullmatch("(b|bytes?)?", match[2]):
        return int(float(match[1]))
    for power, (letter, words) in enumerate(_PREFIXES.items(), start=1):
        if match and re.fullmatch(f"{letter}(i?b?|igs?|egs?)|({words})bytes?", match[2]):
            return int(float(match[1]) * 1024**power)
    raise InputError(f"{text!r} is not a size; write it like 20G, 1.5 GiB or 500MB")


def exact_size(size: int) -> str:
    """A short text that `parse_size` reads back exactly."""
    power = next((power for power in (4, 3, 2, 1) if size and size % 1024**power == 0), 0)
    return f"{size // 1024**power}{'BKMGT'[power]}"


def format_size(size: int) -> str:
    amount = float(size)
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if amount < 999.5 or unit == "TiB":
            break
        amount /= 1024
    return f"{amount:.1f} {unit}" if unit != "B" and amount < 99.95 else f"{amount:.0f} {unit}"


def format_age(age: timedelta) -> str:
    days = age.days
    if days < 1:
        return "today"
    if days < 60:
        return f"{days}d ago"
    return f"{days // 30}mo ago" if days < 730 else f"{days // 365}y ago"


def format_duration(duration: timedelta) -> str:
    """The shortest text that `parse_duration` reads back exactly."""
    seconds = round(duration.total_seconds())
    unit = next(unit for unit in ("d", "h", "min", "s") if seconds % _SECONDS[unit] == 0)
    return f"{seconds // _SECONDS[unit]}{unit}"
