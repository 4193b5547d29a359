"""Where a reference leads under its doc's renderer."""

import os
import posixpath
import re
import unicodedata
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from urllib.parse import unquote

from cleanfw_docs.reading import paths
from cleanfw_docs.reading.markdown import Form
from cleanfw_docs.scanning.anchors import Anchors
from cleanfw_docs.scanning.library import Doc, Library
from cleanfw_docs.scanning.routes import Routes, is_media
from cleanfw_docs.scanning.sites import PLAIN, Renderer, Site

MAX_TARGET_LENGTH = 1_000
_EXTERNAL = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"[{}<>$*|\[\]\"\u2026]|^[@~%:]|\.\.\.|%s|(?:^|/)path/to/|[\ud800-\udfff]")
_FORGE_ROUTE = re.compile(
    r"(?:\.\./|/)+(?:-|tree|blob|raw|commits?|issues|pulls?|wiki|releases|actions|discussions)(?:/|$)"
)
_SOURCES = (*paths.MARKDOWN, ".rst", ".ipynb", ".html")
_PLAIN_LAYOUTS = ("", "default", "page", "doc", "docs", "post", "blog", "single", "article")
_INDEXES = ("index.md", "index.mdx", "README.md", "_index.md", "_index.html", "index.html")


class Status(Enum):
    GOOD = auto()
    EXTERNAL = auto()
    UNVERIFIABLE = auto()
    NO_ANCHOR = auto()
    NO_FILE = auto()
    DOUBTFUL = auto()  # no file, which proves nothing unless there once was one


@dataclass(frozen=True)
class Target:
    """A target as written, in the parts that a repair keeps or replaces."""

    path: str
    query: str
    fragment: str

    @classmethod
    def parse(cls, written: str) -> "Target":
        rest, _, fragment = written.strip().partition("#")
        path, mark, query = rest.partition("?")
        return cls(unquote(path, errors="surrogateescape"), mark + query, unquote(fragment))


@dataclass(frozen=True)
class Resolution:
    status: Status
    path: str | None = None  # where it leads, if that exists
    tried: tuple[str, ...] = ()  # where it would lead, if not; the plain reading is first
    section: str | None = None  # the site's directory that lacks a doubtful page, if nothing else serves it


def literal_path(source: str, written: str) -> str | None:
    """The path that a link spells out, whatever a renderer might make of it."""
    path = Target.parse(written).path
    if not path or _EXTERNAL.match(written) or _PLACEHOLDER.search(path):
        return None
    return paths.join("" if path[0] == "/" else posixpath.dirname(source), path.lstrip("/"))


class Resolver:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._project = library.project
        self._anchors: dict[tuple[str, Renderer], Anchors] = {}
        self._routes: dict[str, Routes] = {}

    def resolve(self, doc: Doc, written: str, form: Form) -> Resolution:
        if _EXTERNAL.match(written.strip()):
            return Resolution(Status.EXTERNAL)
        if len(written) > MAX_TARGET_LENGTH:
            return Resolution(Status.UNVERIFIABLE)
        if form == "code":
            return self._code_path(doc, written)
        target = Target.parse(written)
        if not target.path:
            return self._with_fragment(doc, doc.path, target)
        tried = self._readings(doc, target.path)
        if existing := list(filter(None, map(self._existing, tried))):
            if doc.site is not PLAIN:
                return self._in_site(doc, existing, target)
            if not self._existing(tried[0]):
                return Resolution(Status.UNVERIFIABLE, existing[0])  # a wiki or Pages would serve it
            return self._with_fragment(doc, existing[0], target)
        if (
            not tried
            or _PLACEHOLDER.search(target.path)
            or self._project.is_opaque(tried[0])
            or os.path.lexists(self._project.top / tried[0])
        ):
            return Resolution(Status.UNVERIFIABLE)
        status = self._meaning_of_absence(doc, target.path, tried[0], form)
        has_routes = doc.site is not PLAIN and doc.site.renderer not in (Renderer.SPHINX, Renderer.MDBOOK)
        if has_routes and status is not Status.NO_FILE and doc.path not in self._library.included:
            return self._by_route(doc, target, tried) or Resolution(status, None, tried)
        if status is Status.NO_FILE and doc.site is not PLAIN and target.path.endswith(".html"):
            tried = tried[1:]  # it stands for a source file, though Git may ignore built pages
        return Resolution(status, None, tried)

    def _in_site(self, doc: Doc, existing: list[str], target: Target) -> Resolution:
        # A site shows a directory's page, which may also lie beside it.
        files = [path for path in existing if path in self._project.files]
        pages = [path for path in files if path == existing[0] or paths.within(path, doc.site.content)]
        first = self._with_fragment(doc, (pages or existing)[0], target)
        if first.status is not Status.NO_ANCHOR or not _is_route(target.path):
            return first
        # A route that names no language may be served in the reader's, or in the default one.
        if not re.match(r"/[a-z]{2}(-\w+)?/", target.path):
            pages += self._routes_of(doc.site).pages(paths.below(pages[0], doc.site.content))
        others = (self._with_fragment(doc, page, target) for page in pages[1:])
        other = next((other for other in others if other.status is Status.GOOD), None)
        return Resolution(Status.UNVERIFIABLE, other.path) if other else first

    def _routes_of(self, site: Site) -> Routes:
        if site.home not in self._routes:
            self._routes[site.home] = Routes(self._library, site)
        return self._routes[site.home]

    def _by_route(self, doc: Doc, target: Target, tried: tuple[str, ...]) -> Resolution | None:
        """A link that names no file, read as an address in the built site."""
        site, written = doc.site, target.path
        routes = self._routes_of(site)
        page = posixpath.splitext(paths.below(doc.path, site.content))[0]
        bases = (posixpath.dirname(page), page)
        readings = [posixpath.normpath(posixpath.join("/", base, written)) for base in bases]
        for route in readings:
            if pages := routes.pages(route):
                if len(pages) == 1 and written.startswith("/"):
                    return self._with_fragment(doc, pages[0], target)
                nearest = max(pages, key=lambda path: len(posixpath.commonprefix([path, doc.path])))
                return Resolution(Status.UNVERIFIABLE, nearest)
        place = routes.section(readings[0], doc.path)
        name = posixpath.basename(written.rstrip("/"))
        if place is None or site.makes_pages:
            return None
        if site.moves_pages and (routes.has_name(name) or paths.stem(name) + ".md" in self._file_names):
            return None
        if is_media(name):
            if name in self._file_names:  # generators gather pictures from many places
                return None
        elif not paths.is_markdown(name) and not (_is_route(name) and "/" in written):
            return None  # a download, or a word for a theme to interpret
        elif site.renderer is not Renderer.VITEPRESS and re.fullmatch("/[^/]*/?", written):
            return None  # another application may be served beside the site
        elif not written.startswith((".", "/")) and routes.has_name(name):
            return None  # Hugo finds a page by its name alone
        section, rest = place
        if written.startswith("/") and is_media(name) and routes.static:
            tried = (routes.static[0] + written,)
        elif written.startswith("/"):
            path = posixpath.join(section, rest)
            tried = (path,) if paths.is_markdown(path) else (re.sub(r"\.html?$", "", path) + ".md", path)
        return Resolution(Status.DOUBTFUL, None, tried, section)

    @cached_property
    def _file_names(self) -> frozenset[str]:
        return frozenset(map(posixpath.basename, self._project.files))

    def anchors(self, doc: Doc, site: Site) -> Anchors:
        key = (doc.path, site.renderer)
        if key not in self._anchors:
            self._anchors[key] = Anchors(doc.page, site)
        return self._anchors[key]

    def _existing(self, path: str) -> str | None:
        # Editors and file systems differ on whether an accent is one character or two.
        forms = (path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
        return next(filter(self._project.has, forms), None) if path else "."

    def _readings(self, doc: Doc, written: str) -> tuple[str, ...]:
        """Every project path that the link may mean."""
        here, site = posixpath.dirname(doc.path), doc.site
        is_page = paths.is_markdown(written)
        if written.startswith("/"):
            bases = [site.content]
            if site is not PLAIN and written != "/":  # its root may be a language's or a version's
                bases += reversed(list(paths.ancestors(doc.path)))
        else:
            bases = [here]
            if site is not PLAIN and not is_page:
                bases.append(posixpath.splitext(doc.path)[0])  # the page's address is a directory
            from_root = site.renderer in (Renderer.DOCUSAURUS, Renderer.OTHER)
            if from_root and not written.startswith("."):
                bases += [up for up in paths.ancestors(doc.path) if paths.within(up, site.content)]
            if doc.path.startswith(".github/") and posixpath.dirname(doc.path) == ".github":
                bases.append("")  # GitHub also shows these on the repository's front page
        readings: list[str] = []
        for base in bases:
            path = paths.join(base, written.lstrip("/"))
            if path is None:
                if not readings and (site is PLAIN or is_page):
                    return ()  # such as ../../issues, which GitHub serves
                continue
            readings.append(path)
            if not is_page:
                route = re.sub(r"(/index)?\.html?$", "", path)
                readings += [route + suffix for suffix in _SOURCES]
                readings += [posixpath.join(route, index) for index in _INDEXES]
            elif site.renderer is Renderer.MDBOOK and paths.stem(path) == "index":
                readings.append(posixpath.join(posixpath.dirname(path), "README.md"))
        return tuple(dict.fromkeys(readings))

    def _meaning_of_absence(self, doc: Doc, written: str, path: str, form: Form) -> Status:
        site, renderer = doc.site, doc.site.renderer
        suffix = posixpath.splitext(path)[1].lower()
        is_route = _is_route(path)
        if doc.path in self._library.included:  # its links are read from the including page
            return Status.UNVERIFIABLE if is_route else Status.DOUBTFUL
        if _FORGE_ROUTE.match(written):
            return Status.DOUBTFUL
        if site is PLAIN:
            # Front matter with a title hints at a site that is built in another repository.
            published = doc.path.endswith(".mdx") or bool(doc.page.front.get("title"))
            if written.startswith("/"):
                known = "/" not in path or self._project.has(path.partition("/")[0])
                if published and is_route:
                    return Status.UNVERIFIABLE
                return Status.NO_FILE if known and paths.is_markdown(path) else Status.DOUBTFUL
            if published and not paths.is_markdown(path):
                return Status.UNVERIFIABLE if is_route else Status.DOUBTFUL
            is_word = "/" not in written and not suffix and not written.isupper()
            return Status.DOUBTFUL if is_word or suffix.startswith(".htm") else Status.NO_FILE
        route = posixpath.splitext(paths.below(path, site.content))[0]
        if "redirect" in site.config and route and route in site.config:
            return Status.UNVERIFIABLE
        if written.startswith("/") or (renderer is Renderer.OTHER and not paths.is_markdown(path)):
            return Status.UNVERIFIABLE  # redirects, aliases and static folders all live here
        if renderer is Renderer.MDBOOK and not paths.within(path, site.content):
            return Status.UNVERIFIABLE  # books that are published side by side link to each other
        if is_route:
            follows_files = renderer in (Renderer.VITEPRESS, Renderer.MDBOOK)
            if not follows_files or not paths.within(path, site.content) or route == "print":
                return Status.UNVERIFIABLE
        elif form == "html" or (renderer is Renderer.JEKYLL and not paths.is_markdown(path)):
            return Status.DOUBTFUL
        translated = renderer is Renderer.DOCUSAURUS and site.content.endswith("i18n")
        # A page that is made at build time is listed in the navigation, or has its own directory.
        made = site.makes_pages and (route in site.config or not self._project.has(posixpath.dirname(path)))
        moved = site.moves_pages or renderer is Renderer.OTHER
        return Status.DOUBTFUL if moved or translated or made else Status.NO_FILE

    def _with_fragment(self, source: Doc, path: str, target: Target) -> Resolution:
        if not target.fragment:
            return Resolution(Status.GOOD, path)
        doc = self._library.get(path)
        if doc is None or target.query or _PLACEHOLDER.search(target.fragment):
            return Resolution(Status.UNVERIFIABLE, path)
        # A link from outside a site is read on the forge, or else wherever the page is published.
        views = [self.anchors(doc, site) for site in (source.site, doc.site)]
        if any(anchors.has(target.fragment) for anchors in views):
            return Resolution(Status.GOOD, path)
        host = self._library.included.get(doc.path)
        if host:
            views.append(self.anchors(doc, host.site))
        if (
            any(anchors.has(target.fragment) or anchors.may_have(target.fragment) for anchors in views)
            or _may_gain_anchors(doc, target)
            or (host is not None and doc.site is not PLAIN and not target.path)
            or ((host or source).site.renderer is Renderer.SPHINX and not target.path)  # a global label
        ):
            return Resolution(Status.UNVERIFIABLE, path)
        return Resolution(Status.NO_ANCHOR, path)

    def _code_path(self, doc: Doc, written: str) -> Resolution:
        bases = ("", posixpath.dirname(doc.path))
        tried = tuple(dict.fromkeys(path for base in bases if (path := paths.join(base, written))))
        for path in tried:
            if found := self._existing(path):
                return Resolution(Status.GOOD, found)
        if not tried or "/" not in written.strip("./") or written.strip("./") in self._tails:
            return Resolution(Status.UNVERIFIABLE)
        if any(self._project.is_opaque(p) or os.path.lexists(self._project.top / p) for p in tried):
            return Resolution(Status.UNVERIFIABLE)
        return Resolution(Status.DOUBTFUL, None, tried)

    @cached_property
    def _tails(self) -> frozenset[str]:
        """The ends of existing paths, since prose often starts from some package's directory."""
        every = (path.split("/") for path in self._project.files | self._project.directories)
        return frozenset("/".join(names[n:]) for names in every for n in range(1, len(names) - 1))


def _is_route(path: str) -> bool:
    suffix = posixpath.splitext(path)[1].lower()
    return suffix in ("", ".html", ".htm") or not suffix[1:2].isalpha()


def _may_gain_anchors(doc: Doc, target: Target) -> bool:
    published = doc.site is not PLAIN or bool(doc.page.front.fields) or doc.path.endswith(".mdx")
    layout = doc.page.front.get("layout") or doc.page.front.get("type")
    is_bare = not doc.page.headings or layout not in _PLAIN_LAYOUTS
    has_layout = doc.site.renderer in (Renderer.JEKYLL, Renderer.OTHER) and is_bare
    has_tabs = doc.site.renderer is Renderer.MKDOCS and "combine_header_slug" in doc.site.config
    return (
        (published and doc.page.has_build_time_content)
        or has_layout
        or (has_tabs and '=== "' in doc.text.content)
        or "=" in target.fragment
    )
