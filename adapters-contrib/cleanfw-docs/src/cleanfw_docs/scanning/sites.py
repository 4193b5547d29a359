"""Which program renders each doc, told from the configuration files around it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

from cleanfw_docs.reading import paths
from cleanfw_docs.reading.project import Project
from cleanfw_docs.reading.text import read_or_empty


class Renderer(Enum):
    GITHUB = "GitHub"
    MKDOCS = "MkDocs"
    DOCUSAURUS = "Docusaurus"
    MDBOOK = "mdBook"
    VITEPRESS = "VitePress"
    SPHINX = "Sphinx"
    JEKYLL = "Jekyll"
    OTHER = "a site generator"  # Hugo and the rest, whose addresses depend on themes and code


@dataclass(frozen=True)
class Site:
    renderer: Renderer
    content: str  # the directory of its pages
    config: str = ""  # the text of its configuration, which is never run
    home: str = ""  # the directory of its configuration

    @cached_property
    def moves_pages(self) -> bool:
        """Whether a link may reach a page that is somewhere else than the link says."""
        return bool(_PAGE_MOVERS.search(self.config))

    @cached_property
    def makes_pages(self) -> bool:
        """Whether it may serve pages that have no source file."""
        return bool(_PAGE_MAKERS.search(self.config))


PLAIN = Site(Renderer.GITHUB, "")

_CONFIG = re.compile(
    r"(?:(?P<home>.*?)/)??(?:"
    r"(?P<MKDOCS>(?:mkdocs|properdocs)[\w.-]*\.ya?ml|zensical\.toml)"
    r"|(?P<DOCUSAURUS>docusaurus\.config\.\w+|siteConfig\.js)"
    r"|(?P<MDBOOK>book\.toml)"
    r"|(?P<VITEPRESS>\.vitepress/config(?:/index)?\.\w+)"
    r"|(?P<SPHINX>conf\.py)"
    r"|(?P<JEKYLL>_config\.ya?ml)"
    r"|(?P<content>(?:config/_default/)?(?:hugo|config)\.(?:toml|ya?ml)|hugo\.json)"
    r"|(?P<app>(?:astro|next|nuxt|eleventy|rspress|vocs)\.config\.\w+|gatsby-config\.\w+)"
    r"|(?P<OTHER>\.vuepress/config\.\w+|\.eleventy\.js|_quarto\.yml|myst\.yml|_sidebar\.md"
    r"|(?:docfx|mint|docs)\.json))"
)
_PAGE_MOVERS = re.compile(
    r"(?m)^[ \t]*-? *(?:monorepo|multirepo|i18n|[\w-]*(?:auto|ez|roam)links|simple)\b:?$"
    r"|^INHERIT:|\brewrites\b"
)
_PAGE_MAKERS = re.compile(r"(?m)^[ \t]*-? *(?:gen-files|api-autonav|mkapi|gallery|hooks)\b|autodoc2|autoapi")
# Forges show these themselves, even from inside a site's directory.
_FORGE_FILES = re.compile(
    r"(readme|contributing|changelog|security|code_of_conduct|agents|claude)\.md|\.\w+/.*",
    re.IGNORECASE,
)


class Sites:
    def __init__(self, project: Project) -> None:
        self._by_content: dict[str, Site] = {}
        for path in sorted(filter(_CONFIG.fullmatch, project.files)):
            for site in _sites(project, path):
                known = self._by_content.get(site.content, replace(site, config=""))
                self._by_content[site.content] = replace(known, config=f"{known.config}\n{site.config}")

    def contents(self, site: Site) -> list[str]:
        """The directories that are published together with this one."""
        return [other.content for other in self._by_content.values() if other.home == site.home]

    def of(self, path: str) -> Site:
        for directory in paths.ancestors(path):
            if directory in self._by_content and (directory or not _FORGE_FILES.fullmatch(path)):
                return self._by_content[directory]
        return PLAIN


def _sites(project: Project, path: str) -> Iterator[Site]:
    found = _CONFIG.fullmatch(path)
    assert found is not None and found.lastgroup is not None
    home, kind, config = found["home"] or "", found.lastgroup, read_or_empty(project.top / path)

    def setting(key: str) -> list[str]:
        return re.findall(rf"""(?m)^[^#\n]*?\b{key}\s*[:=]\s*["']?([\w./-]+)""", config)

    match kind:
        case "MKDOCS":
            contents = setting("docs_dir")[:1] or ["docs"]
        case "DOCUSAURUS":
            contents = ["docs", "blog", "src/pages", "versioned_docs", "i18n"]
            contents += [*setting("path"), *setting("customDocsPath")]
            if not project.has(posixpath.join(home, "docs")):
                contents.append("../docs")
        case "MDBOOK":
            contents = setting("src")[:1] or ["src"]
        case "VITEPRESS":
            contents = setting("srcDir")[:1] or ["."]
        case "SPHINX":
            contents = ["."] if re.search("sphinx|myst|html_theme", config, re.IGNORECASE) else []
        case "content":
            contents = ["content"]
        case "app":
            contents = ["content", "src", "pages", "app", "docs"]
        case _:
            contents = ["."]
    for content in contents:
        directory = paths.join(home, content)
        if directory is not None and directory in project.directories:
            yield Site(Renderer.__members__.get(kind, Renderer.OTHER), directory, config, home)
