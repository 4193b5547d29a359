"""A Hatch build hook that refuses to put another tool's caches or build output in a wheel."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

from cleanfw import Category, Cleaner, Config, Finding, Ownership, __version__, printable

ADAPTERS = ["git", "bytecode", "tagged", "venv", "node-modules", "cargo", "frameworks"]
DISPOSABLE = {Category.BUILD, Category.CACHE, Category.DEPENDENCIES, Category.ENVIRONMENT}


def is_disposable(finding: Finding) -> bool:
    # Not the verdict: a cache that is in use is unsafe to delete, and still does not belong in a wheel.
    # What Git tracks has the category `source`, so it passes.
    return finding.ownership is Ownership.AUTHORITATIVE and finding.category in DISPOSABLE


class RefuseDisposableFiles(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        # Neither the user's settings nor their plugins, so that the build is the same for everyone.
        # That is safe only because this hook removes nothing.
        report = Cleaner(Config(), installed=ADAPTERS).scan(self.root)
        if report.halted:
            raise RuntimeError(f"cleanfw {__version__} cannot judge the files: {printable(report.halted)}")
        disposable = {finding.path: finding for finding in report.findings if is_disposable(finding)}
        refused: dict[Path, Finding] = {}
        for file in self.build_config.builder.recurse_included_files():
            path = Path(file.path).resolve()
            refused |= {place: disposable[place] for place in (path, *path.parents) if place in disposable}
        if refused:
            lines = [printable(f"  {path} ({one.adapter}: {one.category})") for path, one in refused.items()]
            raise RuntimeError("\n".join(["exclude or delete these disposable files:", *sorted(lines)]))
