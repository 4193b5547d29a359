"""The docs of a project, each read and parsed at most once."""

from dataclasses import dataclass
from functools import cached_property

from cleanfw_docs.errors import DocsError, cause
from cleanfw_docs.reading import markdown, paths
from cleanfw_docs.reading.project import Project
from cleanfw_docs.reading.text import Text, decode, read_bytes
from cleanfw_docs.scanning.progress import is_work_record
from cleanfw_docs.scanning.roles import Role, may_be_record, role_by_path, says_generated
from cleanfw_docs.scanning.sites import PLAIN, Site, Sites

MAX_DOCS = 50_000
MAX_TOTAL_BYTES = 512 << 20


@dataclass(frozen=True)
class Doc:
    path: str
    data: bytes
    page: markdown.Page
    site: Site
    role: Role

    @property
    def text(self) -> Text:
        return self.page.text

    @property
    def frozen(self) -> bool:
        return self.page.front.get("hygiene").lower() == "frozen"


def parse_page(path: str, text: Text) -> markdown.Page:
    return markdown.parse(text, mdx=path.lower().endswith(".mdx"))


class Library:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.sites = Sites(project)
        self.unread: dict[str, str] = {}  # path: why
        self._docs: dict[str, Doc | None] = {}
        self._bytes_read = 0

    def role(self, path: str) -> Role:
        """As far as the path alone tells."""
        return role_by_path(path, self.sites.of(path))

    @cached_property
    def checked(self) -> list[Doc]:
        """The docs whose links are meant to work where they stand."""
        wanted = (Role.LIVE, Role.RECORD, Role.HISTORICAL)
        listed = sorted(filter(paths.is_markdown, self.project.files))
        listed = [path for path in listed if self.role(path) in wanted]
        if len(listed) > MAX_DOCS:
            raise DocsError(f"{self.project.top} has over {MAX_DOCS:,} docs; name one project")
        return [doc for doc in map(self.get, listed) if doc and doc.role in wanted]

    @cached_property
    def included(self) -> dict[str, Doc]:
        """Each file that a site's page pastes in, with such a page."""
        pages = (
            path
            for path in sorted(filter(paths.is_markdown, self.project.files))
            if self.sites.of(path) is not PLAIN and self.role(path) is not Role.FIXTURE
        )
        return {
            path: doc
            for doc in filter(None, map(self.get, pages))
            for written in doc.page.includes
            for directory in paths.ancestors(doc.path)
            if (path := paths.join(directory, written.lstrip("/"))) and path in self.project.files
        }

    def get(self, path: str) -> Doc | None:
        """None for whatever is not a readable Markdown file of the project, a symlink too."""
        if path not in self._docs:
            self._docs[path] = self._load(path)
        return self._docs[path]

    def _load(self, path: str) -> Doc | None:
        project = self.project
        if path not in project.files or not paths.is_markdown(path):
            return None
        try:
            if (project.top / path).is_symlink() or (project.index and path in project.index.sparse):
                return None
            data = read_bytes(project.top / path)
        except (OSError, DocsError) as error:
            self.unread[path] = cause(error)
            return None
        self._bytes_read += len(data)
        if self._bytes_read > MAX_TOTAL_BYTES:
            raise DocsError(f"{project.top} has over {MAX_TOTAL_BYTES >> 20} MiB of Markdown")
        text = decode(data)
        if "\0" in text.content:
            self.unread[path] = f"{project.top / path} is not text; save it as UTF-8"
            return None
        page = parse_page(path, text)
        opening = "\n".join(text.lines[: page.front.line_count + 8])[:4000]
        is_generated = says_generated(opening) or page.front.get("generated").lower() == "true"
        role = Role.GENERATED if is_generated else self.role(path)
        site = self.sites.of(path)
        if role is Role.LIVE and site is PLAIN and may_be_record(path) and is_work_record(page):
            role = Role.RECORD
        return Doc(path, data, page, site, role)
