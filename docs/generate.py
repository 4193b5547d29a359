"""Write the catalogues that the code defines into the docs. `--check` fails if that would change them."""

import re
import sys
import textwrap
from pathlib import Path

from cleanfw import Confidence, Provenance
from cleanfw._config import TEMPLATE
from cleanfw._model import catalogues
from cleanfw_adapters.desktop.downloads import FORMATS

BLOCK = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end-generated: \2 -->)", re.DOTALL)


def words(values):
    return textwrap.fill(", ".join(f"`{value}`" for value in values), 110, break_on_hyphens=False)


CONTENT = {
    "source-basenames": words(catalogues.SOURCE_BASENAMES),
    "source-suffixes": words(catalogues.SOURCE_SUFFIXES),
    "document-roots": words(catalogues.DOCUMENT_ROOTS),
    "vcs-markers": words(catalogues.VCS_MARKERS),
    "provenance": words(Provenance),
    "confidence": words(Confidence),
    "config": f"```toml\n{TEMPLATE}```",
    "download-formats": "| Format | Suffixes | Category |\n|---|---|---|\n"
    + "\n".join(f"| {known.name} | {words(known.suffixes)} | `{known.category}` |" for known in FORMATS),
}


def main():
    check, unused, stale = "--check" in sys.argv, set(CONTENT), []
    for page in sorted(Path(__file__).parent.rglob("*.md")):
        text = page.read_text()
        unused -= {block[2] for block in BLOCK.finditer(text)}
        fresh = BLOCK.sub(lambda block: f"{block[1]}{CONTENT[block[2]]}\n{block[3]}", text)
        if fresh != text:
            stale.append(page.name)
            if not check:
                page.write_text(fresh)
    if unused:
        sys.exit(f"no page has a block for: {', '.join(sorted(unused))}")
    if check and stale:
        sys.exit(f"out of date: {', '.join(stale)}; run: make docs")


if __name__ == "__main__":
    main()
