"""What a project's manifests and requirements files ask for."""

import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from packaging.requirements import InvalidRequirement, Requirement

from cleanfw import Host, IncompleteError
from cleanfw.kit import parse
from cleanfw_adapters.python.venv.packages import place_of

MAX_FILE = 16 << 20
MAX_INCLUDES = 100
_INDEX_OPTIONS = {
    **dict.fromkeys(("-i", "--index-url"), "--index-url"),
    **dict.fromkeys(("-f", "--find-links"), "--find-links"),
    "--extra-index-url": "--extra-index-url",
}

NO_INDEX = ("--no-index", "")

Options = tuple[tuple[str, str], ...]
"""Where an installer is to look, as pairs such as `("--index-url", address)`."""


class Declaration(NamedTuple):
    """What one file asks for."""

    file: str
    requirements: list[Requirement]
    places: list[tuple[str, tuple[str, ...]]]
    """Folders, archives and repositories to install from, each with the extras that it asks for."""
    options: Options = ()


def read_declaration(file: str, text: str, host: Host) -> Declaration:
    """A malformed file, or one that is a program, asks for nothing."""
    name = os.path.basename(file)
    with suppress(IncompleteError, ValueError, TypeError, AttributeError, KeyError):
        if name in ("pyproject.toml", "hatch.toml", "Pipfile"):
            return _from_manifest(file, parse(text, "toml", name))
        if name == "setup.cfg":
            tables = parse(text, "ini", name)
            lists = [
                tables.get("options", {}).get("install_requires"),
                *tables.get("options.extras_require", {}).values(),
            ]
            return _from_lines(file, "\n".join(filter(None, lists)), host)
        if name == ".tox-info.json":
            lines = _below(parse(text, "json", name), "*", "*", ("req", "requirements"))
            return _from_lines(os.path.dirname(os.path.dirname(file)), "\n".join(_texts(lines)), host)
        if name.endswith((".txt", ".in", ".lock", ".pip")):
            return _from_lines(file, text, host)
    return Declaration(file, [], [])


def requirements(texts: Iterable[str]) -> list[Requirement]:
    """Those of `texts` that are valid requirements."""
    found = []
    for text in texts:
        with suppress(InvalidRequirement):
            found.append(Requirement(text))
    return found


def poetry_requirements(table: dict[str, Any]) -> list[Requirement]:
    """From a table of Poetry or Pipenv, whose versions only their lockfiles make exact."""
    extras = {name: ",".join(_texts(_below(value, "extras"))) for name, value in table.items()}
    return requirements(f"{name}[{extras[name]}]" for name in table if name != "python")


def listed_group(groups: dict[str, Any], name: str, seen: frozenset[str] = frozenset()) -> list[str]:
    """The requirements of one dependency group, with those of the groups that it includes."""
    entries = groups.get(name, []) if name not in seen and len(seen) < 8 else []
    included = [listed_group(groups, one, seen | {name}) for one in _below(entries, "include-group")]
    return [one for one in entries if isinstance(one, str)] + list(_texts(included))


def _from_manifest(file: str, table: dict[str, Any]) -> Declaration:
    tool = table.get("tool", {})
    lists = [
        *_below(table, "project", "dependencies"),
        *_below(table, "project", "optional-dependencies", "*"),
        *_below(table, "dependency-groups", "*"),
        *_below(table, "build-system", "requires"),
        *_below(tool, "uv", "dev-dependencies"),
        *_below(tool, "rye", "dev-dependencies"),
        *_below(tool, "pdm", "dev-dependencies", "*"),
        *_below([tool.get("hatch"), table], "envs", "*", ("dependencies", "extra-dependencies")),
    ]
    tables = [
        *_below(tool, "poetry", ("dependencies", "dev-dependencies")),
        *_below(tool, "poetry", "group", "*", "dependencies"),
        *_below(table, ("packages", "dev-packages")),
    ]
    named = requirements(_texts(lists)) + [one for table in tables for one in poetry_requirements(table)]
    sources = _below([*tables, *_below(tool, "uv", "sources")], "*", ("path", "git", "url", "file"))
    places: list[tuple[str, tuple[str, ...]]] = [
        (place_of(one, os.path.dirname(file)), ()) for one in _texts(sources)
    ]
    return Declaration(file, named, places)


def _from_lines(file: str, text: str, host: Host) -> Declaration:
    """pip's format. Paths are relative to where pip runs: beside the file, or one folder up."""
    found, options, folder = Declaration(file, [], []), [], os.path.dirname(file)
    for line, beside in _lines(file, text, host, {file}):
        option, value = _option(line)
        if option == "--no-index":
            options.append(NO_INDEX)
        elif option in _INDEX_OPTIONS and value:
            options.append((_INDEX_OPTIONS[option], value if "://" in value else place_of(value, beside)))
        elif option in ("", "-e", "--editable"):
            value = value.partition(" --")[0].strip()
            named = requirements([value]) if "@" in value or not option else []
            if named and (named[0].url or not value.endswith((".whl", ".tar.gz", ".zip"))):
                found.requirements.extend(named)
                continue
            target = value.partition("; ")[0].strip().strip("'\"")
            egg = parse_qs(urlsplit(target).fragment).get("egg", [target])[0]
            extras = tuple(egg.partition("[")[2].rstrip("]").replace(" ", "").split(","))
            for start in (folder, os.path.dirname(folder)):
                found.places.append((source_place(target.partition("[")[0], start), extras))
    return found._replace(options=tuple(options))


def source_place(url: str, folder: str) -> str:
    """The place that pip's `git+https://host/path@revision#egg=name`, a plain URL or a path names."""
    vcs, plus, rest = url.partition("+")
    if plus and vcs in ("git", "hg", "svn", "bzr"):
        parts = urlsplit(rest)
        url = f"{parts.scheme}://{parts.netloc}{parts.path.partition('@')[0]}"
    return place_of(url, folder)


def _lines(file: str, text: str, host: Host, seen: set[str]) -> Iterator[tuple[str, str]]:
    """Each line with the folder of its file, and the lines of an included file in place of `-r`."""
    for raw in text.replace("\\\n", " ").replace("\t", " ").split("\n"):
        line = f" {raw}".partition(" #")[0].strip()
        option, value = _option(line)
        if option in ("-r", "--requirement"):
            included = place_of(value, os.path.dirname(file))
            if included not in seen and len(seen) < MAX_INCLUDES and host.is_file(included):
                seen.add(included)
                yield from _lines(included, host.read_text(included, MAX_FILE), host, seen)
        elif line:
            yield line, os.path.dirname(file)


def _option(line: str) -> tuple[str, str]:
    if not line.startswith("-"):
        return "", line
    first, *rest = shlex.split(line)
    option, value = first.partition("=")[::2] if first.startswith("--") else (first[:2], first[2:])
    return option, value or (rest[0] if rest else "")


def _below(value: object, *keys: str | tuple[str, ...]) -> Iterator[Any]:
    """The values below `keys`, through lists too. A key may be several, or `*` for all."""
    if not keys:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _below(item, *keys)
    elif isinstance(value, dict):
        wanted = keys[0] if isinstance(keys[0], tuple) else (keys[0],)
        for name, item in value.items():
            if name in wanted or wanted == ("*",):
                yield from _below(item, *keys[1:])


def _texts(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        if isinstance(value, list):
            yield from _texts(value)
        elif isinstance(value, str):
            yield value
