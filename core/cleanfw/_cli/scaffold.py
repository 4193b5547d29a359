"""`adapters new`: a package to start from, filled in from the files in `template/`."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from cleanfw._model.errors import InputError
from cleanfw._model.statements import CORE

_FILES = {
    "pyproject.toml": "pyproject.toml.txt",
    "README.md": "README.md.txt",
    ".gitignore": "gitignore.txt",
    "src/$module/__init__.py": "adapter.py.txt",
    "src/$module/py.typed": None,
    "tests/test_$module.py": "tests.py.txt",
}
_MAX_NAME = 30


def adapter_name(typed: str) -> str:
    name = typed.strip().rstrip("/").lower().replace("_", "-").removeprefix("./").removeprefix("cleanfw-")
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) or len(name) > _MAX_NAME:
        raise InputError(
            f"{typed!r} cannot name an adapter; use up to {_MAX_NAME} of a-z, 0-9 and -, like my-tool"
        )
    if name in (CORE, "adapters"):  # the second would shadow the package of the shipped adapters
        raise InputError(f"the name {name!r} is reserved; choose another")
    return name


def write_package(name: str) -> tuple[Path, Path]:
    """Returns the new folder, and the adapter's module in it."""
    folder, words = Path(f"cleanfw-{name}"), {"name": name, "module": f"cleanfw_{name.replace('-', '_')}"}
    try:
        folder.mkdir()
    except FileExistsError:
        raise InputError(f"./{folder} exists already; move it away, or choose another name") from None
    except OSError as error:
        raise InputError(f"cannot create ./{folder}: {error.strerror}; change to another folder") from None
    for relative, source in _FILES.items():
        path = folder / Template(relative).substitute(words)
        text = (files(__package__) / "template" / source).read_text(encoding="utf-8") if source else ""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Template(text).substitute(words), encoding="utf-8")
    return folder, Path("src", words["module"], "__init__.py")
