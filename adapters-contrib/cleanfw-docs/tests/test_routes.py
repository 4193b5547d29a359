"""Links that name a site's addresses, and not its files."""

import pytest

HUGO = {"site/config/_default/hugo.toml": "", "site/content/en/docs/b.md": "# B\n"}
HUGO_PAGE = "site/content/en/docs/a.md"
JEKYLL = {"_config.yml": "", "_docs/b.md": "---\npermalink: /docs/bee/\n---\n# B\n"}
SITES = {
    "hugo": (HUGO, HUGO_PAGE, ["/docs/b/#b", "../B/"], ["/docs/lost/", "../lost/", "lost.md", "lost.png"]),
    "vitepress": (
        {"docs/.vitepress/config.ts": "", "docs/public/logo.png": "", ".gitignore": "*.html\n"},
        "docs/guide/a.md",
        ["/logo.png"],
        ["/guide/lost", "/lost", "/lost.png", "lost.html"],
    ),
    "docusaurus": (
        {"docusaurus.config.js": "baseUrl: '/tool/'", "docs/01-start/B.md": "---\nid: bee\n---\n# B\n"},
        "docs/a.md",
        ["/docs/start/bee#b", "/tool/docs/start/bee", "/docs/category/start", "/docs/1.x/old", "/app"],
        ["/docs/start/lost", "/docs/start/bee#no", "/tool/docs/start/lost"],
    ),
    "starlight": (
        {"astro.config.mjs": "", "src/content/docs/guides/b.md": "# B\n"},
        "src/content/docs/fr/a.md",
        ["/guides/b/", "/fr/guides/b/", "/api/elsewhere/"],
        ["/fr/guides/lost/"],
    ),
    "jekyll": (JEKYLL, "_docs/a.md", ["/docs/bee/#b"], ["/docs/lost/", "/docs/bee/#no"]),
    "mkdocs": ({"mkdocs.yml": "", "docs/b.md": "# B\n"}, "docs/a.md", ["../b/"], ["../lost/"]),
}


@pytest.mark.parametrize("name", SITES)
def test_a_route_needs_a_page(repo, name):
    files, page, good, bad = SITES[name]
    for target in bad:
        repo.write({**files, page: "".join(f"[x]({link})\n" for link in (*good, target))})
        assert repo.broken() == [(page, len(good) + 1, target)]


@pytest.mark.parametrize(
    "files",
    [
        {"site/content/en/docs/c.md": "---\naliases: [/first/, /docs/other/]\n---\n"},
        {"site/content/en/docs/c.md": '+++\nslug = "other"\n+++\n'},
        {"netlify.toml": '[[redirects]]\nfrom = "/docs/other"\n'},
        {"site/static/_redirects": "/docs/* /manual/:splat\n"},
        {"scripts/fetch.sh": "curl $URL > content/en/docs/other.md\n"},
        {"site/content/en/docs/_content.gotmpl": ""},
        {".gitignore": "other.md\n"},
        {"site/content/en/docs/c.md": "[x](/docs/made/) [y](/docs/fetched/)"},
    ],
)
def test_a_route_may_be_served_without_a_page_of_that_name(repo, files):
    repo.commit({**HUGO, HUGO_PAGE: "[x](/docs/b/) [y](/docs/other/)", **files})
    assert repo.broken() == []


def test_a_route_whose_page_was_removed_needs_no_other_evidence(repo):
    repo.commit({**HUGO, HUGO_PAGE: "[x](/docs/c/)", "site/content/en/docs/c.md": "C"})
    repo.commit({"site/content/en/docs/c.md": None})
    assert repo.broken() == [(HUGO_PAGE, 1, "/docs/c/")]


@pytest.mark.parametrize(
    "files",
    [
        {HUGO_PAGE: "[x](b.md) [term](g)"},
        {HUGO_PAGE: "# A\n[x](/#news)", "README.md": "# Top\n", "site/content/en/docs/index.md": "# Docs\n"},
        {HUGO_PAGE: "# A\n[x](#base-url)\n\nbaseURL\n: The address.\n"},
        {HUGO_PAGE: "---\ntype: gallery\n---\n# A\n[x](#drawn-by-the-layout)"},
        {HUGO_PAGE: "# A\n[x](#pasted)\n\n{{< options >}}\n"},
        {HUGO_PAGE: '# A\n[x](#linux)\n\n{{< tab "Linux" >}}\nText\n{{< /tab >}}\n'},
        {"site/content/fr/docs/a.md": "[x](/docs/b/#bé)", "site/content/fr/docs/b.md": "# Bé\n"},
        {"site/layouts/a.md": "{{ .A }}\n{{ .B }}\n", "site/layouts/b.md": "{{ .A }}\n{{ .B }}\n"},
        {"site/content/en/docs/cli-generated.md": "# C\n[x](#no)"},
    ],
)
def test_what_a_generator_may_supply_is_not_reported(repo, files):
    repo.commit({**HUGO, **files})
    assert repo.report()["candidates"] == []


def test_a_shortcode_around_its_text_hides_no_anchor(repo):
    repo.commit({**HUGO, HUGO_PAGE: "# A\n[x](#no) {{< icon >}}\n\n{{% note %}}\nText\n{{% /note %}}\n"})
    assert repo.broken() == [(HUGO_PAGE, 2, "#no")]


@pytest.mark.parametrize(
    ("files", "page", "link", "found"),
    [
        (HUGO, HUGO_PAGE, '[x]({{< relref "b.md#no" >}})', "b.md#no"),
        (HUGO, HUGO_PAGE, '[x](b.md) [y]({{% ref "lost.md" %}})', "lost.md"),
        (JEKYLL, "a.md", "[x]({% link _docs/b.md %}#no)", "/_docs/b.md#no"),
        (JEKYLL, "a.md", "[x]({{ site.baseurl }}/docs/bee/#no)", "/docs/bee/#no"),
        (JEKYLL, "a.md", "[x]({{ '/docs/bee/#no' | relative_url }})", "/docs/bee/#no"),
    ],
)
def test_links_in_template_syntax_are_checked(repo, files, page, link, found):
    repo.commit({**files, page: f"Not `{link}`,\nbut {link}\n"})
    assert repo.broken() == [(page, 2, found)]


def test_a_heading_with_its_own_id_has_no_other(repo):
    repo.commit({"docusaurus.config.js": "", "docs/a.md": "# Title {#own}\n\n[x](#own) [y](#title)\n"})
    assert repo.broken() == [("docs/a.md", 3, "#title")]
