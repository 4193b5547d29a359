"""Write the catalogues that the code defines into the docs. `--check` fails if that would change them."""

import re
import sys
import textwrap
from pathlib import Path

import listings

from cleanfw import Confidence, Provenance
from cleanfw._config import TEMPLATE
from cleanfw._model import catalogues
from cleanfw_adapters.desktop.downloads import FORMATS

BLOCK = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end-generated: \2 -->)", re.DOTALL)


def words(values):
    return textwrap.fill(", ".join(f"`{value}`" for value in values), 110, break_on_hyphens=False)


BOUNDS = """\
| What | Bound | Past it |
|---|---|---|
| Entries in one scan | {_scanning.walker.MAX_ENTRIES} | The rest is blocked |
| A path's length | {_disk.descent.MAX_PATH} | The item that holds it is not recommended |
| Processes | {_system.processes.MAX_PROCESSES} | Nothing is removed |
| Their open and mapped files | {_system.processes.MAX_REFERENCES} | Nothing is removed |
| Loading an adapter | {_plugins.registry.LOAD_TIMEOUT} | It counts as broken, and nothing is removed |
| One adapter call | The setting `adapter-timeout` | Its root is blocked |
| A call to remove, or with the network | {_scanning.gatherer._COMPARING_FACTOR} times that | Likewise |
| Facts from one call | {_plugins.calls.MAX_FACTS} | As for a crash of the adapter |
| Roots of one adapter | {_plugins.calls.MAX_ROOTS} | As for a crash of the adapter |
| One read by an adapter, unless it sets its own bound | {_plugins.host.MAX_READ} | Incomplete |
| A file that an adapter hashes or unpacks | {_plugins.host.MAX_STREAM} | Incomplete |
| Entries of one listing or walk by an adapter | {_plugins.host.MAX_ENTRIES} | Incomplete |
| A manager's settings file | {kit._settings.MAX_SETTINGS} | It is not consulted |
| A Python package's `RECORD` | {kit._manifests.MAX_RECORD} | It proves nothing |
| An archive's members | {kit._manifests.MAX_MEMBERS} | It proves nothing |
| An archive, unpacked | {kit._manifests.MAX_UNPACKED} | It proves nothing |
| Commits searched for a lockfile's versions | {kit._git.MAX_COMMITS} | Older ones prove nothing |
| A command's output | {_system.programs.MAX_OUTPUT} | It is ended; incomplete or `failed` |
| A registry's silence | {_system.network.SILENCE} | It is not asked again, and proves nothing |
| One download | {_system.network.MAX_BODY}, {_system.network.MAX_SECONDS} | It proves nothing |
| Age of a proof when a removal begins | {_removal.proving.PROOF_LIFE}; more for trash | It is proven again |
| Age of the process list at that moment | {_removal.watch.SNAPSHOT_LIFE} | It is read again |
| Paths that one keep rule matches at one depth | {_scanning.keep_rules.MAX_MATCHES} | Refused |
| Alternatives in a keep rule's braces | {_scanning.keep_rules.MAX_ALTERNATIVES} | Refused |
| A settings file | {_config.MAX_BYTES} | Refused |
| A plan | {_removal.plan_file.MAX_BYTES} | Refused |
| Parts of a dotted key in settings or a plan | {_system.files._MAX_KEY_PARTS} | Refused |
| A history file | {_removal.history.MAX_BYTES}, {_removal.history.MAX_LINES} lines | Left out |
| One of its lines | {_removal.history.MAX_LINE} | Left out, with a warning |
| Runs that a plain `undo` searches | {_removal.undo.MAX_RUNS_SEARCHED} | Name the run |
| Runs that a plain `restore` searches | {_removal.deletions.MAX_RUNS_SEARCHED} | Name the run |
| Bytes of a name in the trash | {_removal.trash._MAX_NAME} | It is shortened, but not in the record |
| Items of the same name in one trash | {_removal.trash._MAX_NAMESAKES} | The item stays |
| Links followed to a program under `sudo` | {_system.root_only._MAX_LINKS} | It is not run |
| Hops of a link into an item | {_disk.links._MAX_HOPS} | The link is not seen; the kernel stops there too |
| Entries of a `PATH` folder | {_disk.links._MAX_PROGRAMS} | Further links are not seen |
| Entries searched for hidden folders that are links | {_scanning.wishes.MAX_HIDDEN} | The rest are not seen |
| Arguments of a process | {_system.processes.MAX_ARGUMENTS} | Further paths are not seen |"""
PLACES, LAYOUTS = ("places", "settings"), ("layouts", "entries")
COMPARISON = ("comparison", "manifests", "downloads", "git")

CONTENT = {
    "bounds": listings.bounds(BOUNDS),
    "adapter-bounds": listings.adapter_bounds(),
    "coverage": listings.coverage(),
    "hooks": listings.members("_plugins/hooks.py", "Specs"),
    "host": listings.members("_plugins/host.py", "Host"),
    "kit-places": listings.kit_names(*PLACES),
    "kit-layouts": listings.kit_names(*LAYOUTS),
    "kit-comparison": listings.kit_names(*COMPARISON),
    "kit-rest": listings.kit_names(*PLACES, *LAYOUTS, *COMPARISON, others=True),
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
