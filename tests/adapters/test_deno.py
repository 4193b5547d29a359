"""The cache of the real Deno."""

import os

from support.npm_registry import files_in, serving, skipped
from support.tools import needs

PROGRAM = """
import "npm:plain@2"; import "npm:extra"; import "npm:@scope/tool"; import "{address}/module.ts";
const runs: number = Number(localStorage.getItem("runs")) + 1;
localStorage.setItem("runs", String(runs)); console.log(String(runs));
"""


def test_downloads_go_but_edits_and_programs_data_stay(home):
    needs("deno")
    cache = home / ".cache/deno"
    with serving(home) as registry:
        registry.pages["/module.ts"] = b"export const n: number = 1\n"
        home.write("main.ts", PROGRAM.format(address=registry.address))
        assert home.run("deno", "run", "--allow-all", "main.ts") == "1\n"
        assert files_in(cache / "remote") and files_in(cache / "gen")
        edited = home.write(next(cache.glob("npm/*/extra/1.0.0/index.js")), "// mine\n")
        (module,) = files_in(cache / "remote")
        os.utime(module, (0, (downloaded := module.stat().st_mtime) + 60))
        home.assert_verdict(module, "manual-only", because="changed after it was downloaded")
        os.utime(module, (0, downloaded))
        home.assert_verdict(cache / "location_data", "blocked", because="Deno's cache")
        assert not skipped(home.clean())
        assert files_in(cache / "remote") == files_in(cache / "gen") == []
        assert files_in(cache / "npm") == files_in(edited.parent)
        assert home.run("deno", "run", "--allow-all", "main.ts") == "2\n"
