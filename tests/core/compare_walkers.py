"""Run as a program: walks a tree with both walkers, and prints how many of each thing they agree on."""

import json
import sys
from collections import Counter
from importlib.util import module_from_spec, spec_from_file_location

from attrs import asdict

library, top, *skip = sys.argv[1:]
spec = spec_from_file_location("cleanfw._disk._native", library)
sys.modules[spec.name] = module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])

from cleanfw._disk.names import NameTable  # noqa: E402
from cleanfw._disk.walk import walk  # noqa: E402

counts = Counter()
for globs, budget in [(["*.log", "Été*", "*~", "[ab]?"], 10**9), (["*.LOG"], 7), (["*"], 100)]:
    table, groups = (
        NameTable(["marker", "mär\udcffker"], globs),
        [(top.rpartition("/")[0], [top.rpartition("/")[2]])],
    )
    while groups:
        in_c, in_python = (
            asdict(walk(groups, table, skip, budget, name), recurse=False) for name in ("C", "Python")
        )
        for name, value in in_c.items():
            is_list = isinstance(value, list)
            assert (sorted(value) == sorted(in_python[name])) if is_list else (value == in_python[name]), name
            counts[name] += value if name == "entries" else len(value)
        groups = in_c["remaining"]
print(json.dumps(counts))
