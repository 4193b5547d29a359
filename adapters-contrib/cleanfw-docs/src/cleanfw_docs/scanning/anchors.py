"""The anchors that each renderer gives a page."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable

from cleanfw_docs.reading.markdown import Page
from cleanfw_docs.scanning.sites import PLAIN, Renderer, Site

_BUILT_IN = re.compile(r"top|readme|L\d+.*|(?:user-content-)?fn(?:ref)?[-:].*|__\w+|[:/!].*")


def github_slug(title: str) -> str:
    kept = (c for c in title.lower() if c in " -_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


def python_markdown_slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())


def vitepress_slug(title: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title))
    dashed = re.sub(r"[\s!-/:-@\[-`{-~\u2018\u2019\u201c\u201d]+", "-", plain).strip("-")
    return re.sub(r"^(\d)", r"_\1", dashed).lower()


def skeleton(text: str) -> str:
    """What the slugs of all renderers have in common: the letters and digits."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if c.isalnum())


# Each with what goes between a repeated slug and its number.
_SLUGS: dict[Renderer, tuple[Callable[[str], str], str]] = {
    Renderer.GITHUB: (github_slug, "-"),
    Renderer.DOCUSAURUS: (github_slug, "-"),
    Renderer.MDBOOK: (github_slug, "-"),
    Renderer.MKDOCS: (python_markdown_slug, "_"),
    Renderer.VITEPRESS: (vitepress_slug, "-"),
}


class Anchors:
    def __init__(self, page: Page, site: Site) -> None:
        built_elsewhere = site is PLAIN and bool(page.front.get("title"))
        self.exact = site.renderer in _SLUGS and "slugify" not in site.config and not built_elsewhere
        slug, separator = _SLUGS[site.renderer if self.exact else Renderer.GITHUB]
        self.lines: dict[str, int] = {}  # of the headings
        repeats: Counter[str] = Counter()
        for heading in page.headings:
            if heading.has_own_id and self.exact and site is not PLAIN:
                continue
            name = base = slug(heading.title)
            while name in self.lines or not name:
                repeats[base] += 1
                name = f"{base}{separator}{repeats[base]}"
            self.lines[name] = heading.line
        self.names = frozenset(self.lines.keys() | page.ids)
        self._ignores_case = site.renderer is Renderer.GITHUB
        self._known = {self._comparable(name) for name in self.names}
        lax = [*page.lax_titles, *(() if self.exact else self.names)]
        if not self.exact:
            lax += [python_markdown_slug(heading.title) for heading in page.headings]
        self._lax = {_lax_form(title) for title in lax}

    def has(self, fragment: str) -> bool:
        return self._comparable(fragment.removeprefix("user-content-")) in self._known

    def may_have(self, fragment: str) -> bool:
        return bool(_BUILT_IN.fullmatch(fragment)) or _lax_form(fragment) in self._lax

    def _comparable(self, name: str) -> str:
        return unicodedata.normalize("NFC", name.lower() if self._ignores_case else name)


def _lax_form(text: str) -> str:
    # Some renderers drop a leading number, and all of them number repeats.
    return skeleton(text).strip("0123456789")
