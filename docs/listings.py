"""Tables and signatures for the docs, read from the code and from the adapters' pages."""

import ast
import re
from importlib import import_module
from pathlib import Path

from cleanfw import kit

TOP = Path(__file__).parents[1]
CORE = TOP / "core/cleanfw"
COVERAGE = "| Adapter | Recommended | For review | Tested with |\n|---|---|---|---|\n"
NOT_OF_INPUT = "NAMED|SHOWN|AREAS|CLIMB"
"""Constants that only shorten a message, pick a faster search or describe a layout."""


def _declaration(node, indent=""):
    """A function's signature, or a class with its public members, each with its docstring."""
    doc = ast.get_docstring(node)
    lines = [f"{indent}    # {line}" for line in doc.splitlines() if line] if doc else []
    if isinstance(node, ast.FunctionDef):
        arguments, result = (
            ast.unparse(node.args).removeprefix("self").removeprefix(", "),
            ast.unparse(node.returns),
        )
        is_property = any(ast.unparse(decorator) == "property" for decorator in node.decorator_list)
        return [f"{indent}{node.name}{': ' if is_property else f'({arguments}) -> '}{result}", *lines]
    return [f"class {node.name}", *lines, *_members(node, "    ")]


def _members(node, indent=""):
    lines = []
    for member, following in zip(node.body, [*node.body[1:], None], strict=True):
        if isinstance(member, ast.FunctionDef) and not member.name.startswith(
            ("_", "cleanfw_") if indent else "_"
        ):
            lines += _declaration(member, indent)
        elif isinstance(member, (ast.AnnAssign, ast.Assign)):
            text = (
                re.sub(r" = (auto\(\)|0)$", "", ast.unparse(member))
                if isinstance(member, ast.Assign)
                else _field(member)
            )
            is_described = isinstance(following, ast.Expr)
            lines.append(indent + text + (f"  # {following.value.value}" if is_described else ""))
    return lines


def _field(node):
    default = node.value
    if isinstance(default, ast.Call) and ast.unparse(default.func) == "field":
        default = next((word.value for word in default.keywords if word.arg in ("default", "factory")), None)
    return f"{node.target.id}: {ast.unparse(node.annotation)}" + (
        f" = {ast.unparse(default)}" if default else ""
    )


def _block(lines):
    return "```text\n" + "\n".join(lines) + "\n```"


def _definitions(file):
    return [
        node for node in ast.parse(file.read_text()).body if isinstance(node, (ast.ClassDef, ast.FunctionDef))
    ]


def members(file, name):
    return _block(_members(next(node for node in _definitions(CORE / file) if node.name == name)))


def kit_names(*modules, others=False):
    """The kit's public definitions in these modules; with `others`, in all the rest."""
    files = [CORE / f"kit/_{module}.py" for module in modules]
    if others:
        files = [*sorted({*(CORE / "kit").glob("_*.py")} - {*files}), CORE / "_disk/folders.py"]
    nodes = [node for file in files for node in _definitions(file) if node.name in kit.__all__]
    return _block(line for node in nodes for line in _declaration(node))


def coverage():
    """The first table of each adapter's page, all in one."""
    rows = []
    for page in sorted([*TOP.glob("docs/adapters/*.md"), *TOP.glob("adapters-contrib/*/README.md")]):
        table = page.read_text().partition(COVERAGE)[2].partition("\n\n")[0]
        is_shipped = page.parent.name == "adapters"
        link = page.name if is_shipped else f"../../{page.relative_to(TOP)}"
        for row in table.splitlines() if (page.name, is_shipped) != ("README.md", True) else ():
            name, _, rest = row.removeprefix("| ").partition(" | ")
            origin = "" if is_shipped else f" ({page.parent.name})"
            rows.append((not is_shipped, name.strip("`"), f"| [{name.strip('`')}]({link}){origin} | {rest}"))
    return COVERAGE + "\n".join(row for *_, row in sorted(rows))


def amount(value):
    """Sizes are powers of two, times are floats, and anything else is a count."""
    if isinstance(value, float):
        return f"{value:g} s"
    for shift, unit in ((30, "GiB"), (20, "MiB"), (10, "KiB")):
        if value % (1 << shift) == 0 and value % 1000:
            return f"{value >> shift} {unit}"
    return f"{value:,}"


def bounds(template):
    """Each `{module.NAME}` in `template` becomes that constant of the core."""
    return re.sub(
        r"\{([\w.]+)\.(\w+)\}",
        lambda use: amount(getattr(import_module(f"cleanfw.{use[1]}"), use[2])),
        template,
    )


def adapter_bounds():
    rows = []
    for file in sorted((TOP / "adapters/cleanfw_adapters").rglob("*.py")):
        names = re.findall(rf"^(_?MAX_(?!{NOT_OF_INPUT})\w+) = ", file.read_text(), re.MULTILINE)
        parts = [
            part for part in file.relative_to(TOP / "adapters").with_suffix("").parts if part != "__init__"
        ]
        values = [getattr(import_module(".".join(parts)), name) for name in names]
        said = [
            f"{name.partition('MAX_')[2].lower().replace('_', ' ')} {amount(value)}"
            for name, value in zip(names, values, strict=True)
        ]
        rows += [f"| `{'.'.join(parts[1:])}` | {'; '.join(said)} |"] if said else []
    return "| Module | At most |\n|---|---|\n" + "\n".join(rows)
