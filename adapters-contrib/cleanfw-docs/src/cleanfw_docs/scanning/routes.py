"""The addresses that a site serves, as far as its source files tell.

An address is loose on purpose: it has no base, language or version, and no case or punctuation.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from cleanfw_docs.reading import paths
from cleanfw_docs.reading.frontmatter import FrontMatter
from cleanfw_docs.reading.text import read_or_empty
from cleanfw_docs.scanning.anchors import skeleton
from cleanfw_docs.scanning.library import Library
from cleanfw_docs.scanning.sites import Site

Address = tuple[str, ...]

MAX_SETUP_FILES = 500
_PAGE = re.compile(
    r"(\.[a-z]{2}(-\w+)?)?\.(mdx?|markdown|mdoc|html?|rst|adoc|ipynb|[qR]md|[jt]sx?|astro|vue|njk)$"
)
_MEDIA = re.compile(r"\.(png|jpe?g|gif|svg|webp|avif|mp4|webm)$", re.IGNORECASE)
_ORDER = re.compile(r"^\d[\d-]*[-_.] ?(?=[^\W\d])")  # of 01-intro, or of a dated post
_VERSION = r"(version-|v)?\d+(\.[\dx]+)*"
_WRAPPER = re.compile(
    r"src|content|_?docs|_?pages|app|static|public|current|next|latest|docusaurus-plugin-[\w-]+"
    rf"|[a-z]{{2}}([-_][a-z]{{2,4}})?|{_VERSION}|\(.*\)"
)
_BASE = re.compile(r"""(?i)base_?(?:url|path)?["']?\s*[:=]\s*["']?(?:\w+://[^/\s]+)?([\w./-]+)""")
_INDEXES = {"", "index", "readme"}
_LISTINGS = {"tag", "tags", "category", "categories", "page", "search", "authors", "archive", "print"}
_ADDRESS_KEYS = ("slug", "id", "url", "permalink", "path", "aliases", "alias", "redirectfrom", "redirects")
_HOSTING = re.compile(
    r"(?i)(^|/)([^/]*(redirect|nginx)[^/]*|netlify\.toml|(vercel|firebase)\.json|\.htaccess)$"
)
# The start of what a rule such as `/old/*` or `source: "/old/:slug"` redirects from.
_WILDCARD = re.compile(r"""(?m)(?:^|(?:from|source)\W{1,5}?)[ \t^]*(/[\w./-]+)(?:\*|:\w|\(\.)""")
# These may make or fetch a page before a build.
_SCRIPT = re.compile(
    r"(?i)(^|/)(makefile|taskfile\.yml|package\.json|(scripts?|hack|workflows)/.*\.(sh|py|rb|go|ya?ml|\w?[jt]s))$"
)


def is_media(path: str) -> bool:
    return bool(_MEDIA.search(path))


class Routes:
    """For all the content directories of one site."""

    def __init__(self, library: Library, site: Site) -> None:
        self._library = library
        self._site = site
        self._bases = {name for base in _BASE.findall(site.config) for name in base.lower().split("/")}
        self._pages: dict[Address, set[str]] = defaultdict(set)
        self._sections: dict[Address, list[str]] = defaultdict(list)
        self._dynamic: set[Address] = set()
        self._chosen_names: set[str] = set()
        self.static = [
            directory
            for parent in dict.fromkeys((site.content, site.home))
            for name in ("public", "static")
            if (directory := posixpath.join(parent, name)) in library.project.directories
        ]
        for root in (*library.sites.contents(site), *self.static):
            self._add_tree(root)

    def address(self, route: str) -> Address:
        names = [name for name in _PAGE.sub("", route).lower().split("/") if name]
        while names and (names[0] in self._bases or _WRAPPER.fullmatch(names[0])):
            del names[0]
        address = tuple(skeleton(_ORDER.sub("", name)) for name in names)
        return address[:-1] if address and address[-1] in _INDEXES else address

    def pages(self, route: str) -> list[str]:
        return sorted(self._pages.get(self.address(route), ()))

    def section(self, route: str, source: str) -> tuple[str, str] | None:
        """The directory that ought to hold a route that has no page, and the rest of the route.

        None if something other than a file may serve it.
        """
        address = self.address(route)
        if not address or address in self._sections or address[-1] in self._chosen_names:
            return None
        parents = [address[:length] for length in reversed(range(len(address)))]
        parent = next((parent for parent in parents if parent in self._sections), None)
        if parent is None or self._dynamic.intersection(parents) or _LISTINGS.intersection(address):
            return None
        missing = len(address) - len(parent)
        is_dated = re.search(f"/{_VERSION}/", route)  # an old release, or a post
        if (not parent and missing > 1) or is_dated or self._is_set_up(route, missing):
            return None
        directories = self._sections[parent]
        nearest = max(directories, key=lambda d: (len(posixpath.commonprefix([d + "/", source])), -len(d)))
        return nearest, "/".join(route.strip("/").split("/")[-missing:])

    def has_name(self, name: str) -> bool:
        """Whether a page or file anywhere in the site goes by it."""
        return self.address("-/" + name)[-1] in self._names

    @cached_property
    def _names(self) -> set[str]:
        return {address[-1] for address in self._pages if address}

    def _add_tree(self, root: str) -> None:
        project = self._library.project
        # A blog is served under its own name, unlike `docs` and other wrappers.
        prefix = "blog/" if posixpath.basename(root) == "blog" else ""
        for path in sorted(path for path in project.files | project.directories if paths.within(path, root)):
            route = prefix + paths.below(path, root)
            if "/." in "/" + route:
                continue
            if path in project.foreign or re.search(r"\[|_content\.gotmpl", route):
                self._dynamic.add(self.address(re.split(r"[^/]*\[|_content\.gotmpl", route)[0]))
            elif path not in project.files:
                self._sections[self.address(route)].append(path)
            else:
                self._pages[self.address(route)].add(path)
                if (project.top / path).is_symlink() and (project.top / path).is_dir():
                    self._dynamic.add(self.address(route))
                elif doc := self._library.get(path):
                    for chosen in self._chosen(route, doc.page.front):
                        self._pages[self.address(chosen)].add(path)
                        self._chosen_names.update(self.address(chosen)[-1:] if "/" not in chosen else ())

    def _chosen(self, route: str, front: FrontMatter) -> Iterator[str]:
        """The routes that a page asks for. A bare name may be served in any directory."""
        for key in _ADDRESS_KEYS:
            for value in front.fields[key].values if key in front.fields else ():
                yield value
                yield posixpath.normpath(posixpath.join(posixpath.dirname(route), value))
        if re.search("(?i)permalink", self._site.config) and re.search(r"\d{4}|post|blog|news", route):
            yield from (front.get("title").replace("/", " "), *self.address(route)[-1:])

    def _is_set_up(self, route: str, missing: int) -> bool:
        names = [re.escape(name) for name in _PAGE.sub("", route).strip("/").split("/")]
        spellings = ("/".join(names[-2:]), "/".join(names[-missing - 1 :][:2]))
        named = re.compile(rf"(?<![\w-])({'|'.join(spellings)})(?![\w-])", re.IGNORECASE)
        if named.search(self._redirects) or named.search(self._scripts):
            return True
        return any(route.startswith(prefix) for prefix in _WILDCARD.findall(self._redirects))

    @cached_property
    def _redirects(self) -> str:
        # Without redirects or mounts, a configuration names a route only as one more link to it.
        config = self._site.config
        return self._read(_HOSTING) + (config if re.search("(?i)redirect|mounts", config) else "")

    @cached_property
    def _scripts(self) -> str:
        return self._read(_SCRIPT)

    def _read(self, kind: re.Pattern[str]) -> str:
        project = self._library.project
        files = sorted(path for path in project.files if kind.search(path) and not paths.is_markdown(path))
        return "".join(read_or_empty(project.top / path) + "\n" for path in files[:MAX_SETUP_FILES])
