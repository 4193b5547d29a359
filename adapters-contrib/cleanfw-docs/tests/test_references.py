import shutil
import unicodedata

import pytest

MKDOCS = {"mkdocs.yml": "site_name: x\n"}
HEADINGS = "# Foo & bar\n\n## Dup\n\n## Dup\n\n## Café `x_y`\n\n## 1. Step\n"


def test_each_broken_reference_is_a_signal_on_its_own_line(repo):
    repo.commit(
        {
            "b.md": "# B\n",
            "a.md": "---\nx: 1\n---\nOne [ok](b.md#b),\ntwo [x](no.md) and ![i](no.png),\n"
            '[y](b.md#no) <img src="gone.png"> [z][ref]\n\n| a |\n|---|\n| [t](#no) |\n\n[ref]: lost.md\n',
        }
    )
    found = [(line, target) for _, line, target in repo.broken()]
    assert found == [
        (5, "no.md"),
        (5, "no.png"),
        (6, "b.md#no"),
        (6, "gone.png"),
        (10, "#no"),
        (12, "lost.md"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "`[x](no.md)`",
        "```\n[x](no.md)\n```",
        "    [x](no.md)",
        "<!-- [x](no.md) <a href='no.md'> -->",
        "[x](https://example.invalid/no.md) [m](mailto:a@example.invalid) [c](crate::Thing)",
        "[x](../../issues) [y](../tree/HEAD/a.md) [z](/docs/route)",
        "[x]({{base}}/no.md) [y](path/to/file.md) [z](url)",
        "[unused]: no.md\n\nNote[^1]\n\n[^1]: word",
        "[x](#) [y](#top) [z](a.md#L10)",
        '<a name="Here"></a>\n\n<h2>In HTML</h2>\n\n[x](#Here) [y](#in-html)',
        "[x](generated/api.md) [y](generated/api.md#any) [z](site)",
        "[x](my%20file.md) [y](<my file.md>) [z](/my%20file.md?plain=1)",
        "## :tada: Party\n\n## ⚠️ Care\n\n[x](#tada-party) [y](#-care)",
    ],
)
def test_what_is_not_broken(repo, text):
    repo.commit({"a.md": text + "\n", "my file.md": "x\n", ".gitignore": "generated/\nsite/\n"})
    assert repo.broken() == []


def test_a_negated_ignore_rule_is_read_as_git_reads_it(repo):
    repo.commit(
        {".gitignore": "*.png\n", "d/.gitignore": "!keep.png\n", "d/a.md": "![](keep.png) ![](x.png)\n"}
    )
    assert repo.broken() == [("d/a.md", 1, "keep.png")]


@pytest.mark.parametrize(
    ("config", "good", "bad"),
    [
        ({}, ["foo--bar", "dup-1", "café-x_y", "caf%C3%A9-x_y", "1-step", "DUP"], ["foo-bar", "dup_1"]),
        (MKDOCS, ["foo-bar", "dup_1", "cafe-x_y"], ["foo--bar", "dup-1"]),
        ({"website/docusaurus.config.js": "path: '../docs'"}, ["foo--bar", "dup-1"], ["foo-bar"]),
        ({"book.toml": '[book]\nsrc = "docs"\n'}, ["foo--bar", "dup-1"], ["foo-bar"]),
        ({"docs/.vitepress/config.ts": ""}, ["foo-bar", "_1-step", "cafe-x-y"], ["1-step"]),
        ({"docs/_config.yml": ""}, ["foo-bar", "foo--bar", "step"], ["nothing"]),
        ({"mkdocs.yml": "slugify: custom\n"}, ["foo-bar", "foo--bar"], ["nothing"]),
    ],
)
def test_anchors_follow_the_renderer(repo, config, good, bad):
    links = "".join(f"[x](b.md#{name})\n" for name in good + bad)
    repo.commit({**config, "docs/b.md": HEADINGS, "docs/a.md": links})
    assert [target for _, _, target in repo.broken()] == [f"b.md#{name}" for name in bad]


def test_links_in_admonitions_and_tabs_are_seen(repo):
    text = '!!! note\n\n    [x](no.md)\n\n    === "Tab"\n\n        [y](gone.md)\n\n            [code](c.md)\n'
    repo.commit({**MKDOCS, "docs/a.md": text})
    assert repo.broken() == [("docs/a.md", 3, "no.md"), ("docs/a.md", 7, "gone.md")]


@pytest.mark.parametrize(
    "files",
    [
        {**MKDOCS, "docs/a.md": "[x](../b/) [y](/elsewhere) [z](b.md#own)", "docs/b.md": "# B {#own}"},
        {**MKDOCS, "docs/a.md": "[x](b.md#pkg.Thing)", "docs/b.md": "::: pkg.Thing\n"},
        {"mkdocs.yml": "plugins:\n  - gen-files\n", "docs/a.md": "[x](reference/api.md)"},
        {"docusaurus.config.js": "", "docs/g/a.mdx": "[x](b.md) [y](slug) ![](/img/x.png)", "docs/b.md": ""},
        {
            "book.toml": "",
            "src/a.md": "[x](b.html) [y](../std/x.md) [z](index.md)",
            "src/b.md": "",
            "src/README.md": "",
        },
        {
            "docs/conf.py": "myst",
            "docs/a.md": "[x](#label) [y](label)\n```{include} ../N.md\n```",
            "N.md": "[z](a/b)",
        },
        {"hugo.toml": "", "content/a.md": "[x](../route/) [y](made.md) ![](pic.png)"},
        {"docs/a.md": "---\ntitle: Built elsewhere\n---\n[x](../other/page)"},
        {"tests/data/a.md": "[x](no.md)", ".github/ISSUE_TEMPLATE/b.md": "[x](no.md)"},
        {
            "a.md": "<!-- This file is generated. -->\n[x](no.md)",
            "b.md": "---\nhygiene: frozen\n---\n[x](no.md)",
        },
    ],
)
def test_what_cannot_be_verified_is_not_reported(repo, files):
    repo.commit(files)
    assert repo.broken() == []


def test_a_page_that_a_plugin_might_make_is_broken_if_it_was_once_a_file(repo):
    repo.commit({"mkdocs.yml": "plugins:\n  - gen-files\n", "docs/a.md": "[x](b.md)", "docs/b.md": "B"})
    repo.commit({"docs/b.md": None})
    assert repo.broken() == [("docs/a.md", 1, "b.md")]


def test_a_path_in_backticks_needs_a_live_doc_a_slash_and_a_past(repo):
    text = "`src/gone.py` `src/never.py` `top.py` `src/here.py`\n"
    repo.commit({"a.md": text, "CHANGELOG.md": text, "src/gone.py": "1", "top.py": "2", "src/here.py": "3"})
    repo.commit({"src/gone.py": None, "top.py": None})
    assert repo.broken() == [("a.md", 1, "src/gone.py")]


def test_a_manual_may_name_the_readers_files(repo):
    repo.commit({**MKDOCS, "src/main.py": "1"})
    repo.commit({"src/main.py": None})
    repo.commit({"docs/a.md": "Create `src/main.py`.\n"})
    assert repo.broken() == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[x](./setup.md#use)", "[x](./guide/setup.md#use)"),
        ("[x](guide/SETUP.md)", "[x](guide/setup.md)"),
        ("[x](guide/setup.md#foo-bar)", "[x](guide/setup.md#foo--bar)"),
        ("[setup.md](setup.md) [b](setup.md)", "[setup.md](guide/setup.md) [b](guide/setup.md)"),
        ("`[x](setup.md)` [x](setup.md 'T')", "`[x](setup.md)` [x](guide/setup.md 'T')"),
        ("[x][r]\n\n[r]: <setup.md>", "[x][r]\n\n[r]: <guide/setup.md>"),
        ("<img src='a b.png'>", "<img src='img/a%20b.png'>"),
        ("[x](twin.md) [y](setup.md#gone)", "[x](twin.md) [y](setup.md#gone)"),
    ],
)
def test_a_link_is_repaired_only_when_one_target_is_possible(repo, before, after):
    others = {
        "guide/setup.md": "# Use\n# Foo & bar\n",
        "img/a b.png": "",
        "one/twin.md": "1",
        "two/twin.md": "2",
    }
    repo.commit({"a.md": before, **others})
    assert all("Git did not clearly see" in concern for concern in repo.concerns())
    assert repo.run("apply", answers="y\ny\n").exit_code == 0
    assert repo.read("a.md") == after


@pytest.mark.parametrize("committed", [True, False])
def test_renames_are_followed(repo, committed):
    repo.commit({"a.md": "[x](src/one.py) `src/one.py`", "src/one.py": "print('the same text')\n"})
    repo.git("mv", "src/one.py", "src/two.py")
    if committed:
        repo.commit({})
    repo.run("apply", "--yes")
    assert repo.read("a.md") == "[x](src/two.py) `src/one.py`"
    repo.run("apply", answers="y\n")
    assert repo.read("a.md") == "[x](src/two.py) `src/two.py`"


def test_both_spellings_of_an_accent_are_the_same(repo):
    repo.commit({unicodedata.normalize("NFD", "café.md"): "# Été\n", "a.md": "[x](café.md#été)"})
    assert repo.broken() == []


def test_a_root_inside_a_project_narrows_the_report_but_not_the_targets(repo):
    repo.commit({"README.md": "[x](no.md)", "docs/a.md": "[x](../README.md) [y](no.md)"})
    for root in ("docs/", "docs/a.md"):
        (candidate,) = repo.report(root=root)["candidates"]
        assert (candidate["path"], len(candidate["signals"])) == ("docs/a.md", 1)


def test_a_plain_directory_works(repo):
    shutil.rmtree(repo.top / ".git")
    repo.write(
        {
            "a.md": "[x](no.md)",
            "node_modules/b/a.md": "[x](no.md)",
            "env/pyvenv.cfg": "",
            "env/a.md": "[x](n.md)",
        }
    )
    assert repo.broken() == [("a.md", 1, "no.md")]


def test_no_program_that_the_repository_configures_is_run(repo, home):
    repo.commit({"a.md": "[x](no.md)", ".gitattributes": "* filter=f\n"})
    for key in ("core.fsmonitor", "filter.f.clean", "core.pager"):
        repo.git("config", key, f"touch {home}/ran")
    repo.write({"a.md": "[y](no.md)"}, days_ago=1)
    assert repo.broken() == [("a.md", 1, "no.md")]
    assert not (home / "ran").exists()


def test_a_comment_silences_one_block(repo):
    comment = "<!-- hygiene: ignore -->"
    repo.commit({"a.md": f"{comment}\n- [x](a1.md)\n- [x](a2.md)\n\n[x](b.md) {comment}\n\n[x](c.md)\n"})
    assert repo.broken() == [("a.md", 7, "c.md")]


def test_a_namesake_that_was_always_there_is_only_a_hint(repo):
    repo.commit({"a.md": "[x](cli/usage.md)", "cli/usage.md": "CLI", "api/usage.md": "API"})
    repo.commit({"cli/usage.md": None})
    assert repo.report()["entries"] == []
    assert "Did you mean api/usage.md?" in repo.run("check").stdout


def test_an_import_in_a_code_sample_does_not_hide_a_broken_anchor(repo):
    repo.commit(
        {"docusaurus.config.js": "", "docs/a.md": "[x](#no)\n```js\nimport a from 'a'\n<Widget />\n```"}
    )
    assert repo.broken() == [("docs/a.md", 1, "#no")]


def test_ignore_files_count_without_a_repository(repo):
    shutil.rmtree(repo.top / ".git")
    repo.write({".gitignore": "built/\n", "a.md": "[x](built/api.md) [y](no.md)", "built/b.md": "[x](no.md)"})
    assert repo.broken() == [("a.md", 1, "no.md")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "`src/gone.py` was split up."),
        ("a.md", "# Upgrading\n\n## Imports\n\nStop using `src/gone.py`."),
        ("MIGRATION.md", "Stop using `src/gone.py`."),
        ("DESIGN_DECISIONS.md", "We start with `src/gone.py`."),
    ],
)
def test_a_path_may_be_named_because_it_is_gone(repo, name, text):
    repo.commit({name: text, "src/gone.py": "1"})
    repo.commit({"src/gone.py": None})
    assert repo.broken() == []
