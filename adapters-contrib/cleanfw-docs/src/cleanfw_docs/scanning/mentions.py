"""Uses of a doc that are not links, and so cannot be updated: navigation, includes, code."""

import os
import posixpath
import re
from collections import Counter
from functools import cached_property

from cleanfw_docs import RULEBOOK_NAME
from cleanfw_docs.errors import DocsError
from cleanfw_docs.reading import paths
from cleanfw_docs.reading.text import read_bytes
from cleanfw_docs.scanning.churn import CODE
from cleanfw_docs.scanning.library import Library
from cleanfw_docs.scanning.roles import is_prompt
from cleanfw_docs.scanning.sites import PLAIN

MAX_TOTAL_BYTES = 256 << 20
_PROPOSAL_FILE = re.compile(rb'"op_type"|"exact_edit"|"proposal_schema"|"candidates"')
# `*.md`, `{name}.md`, `$name.md`, `%s.md` and `name + ".md"`.
_COMPUTED_NAME = re.compile(rb"""(?:[*})"'`\\]|%s|\$\w+)\.(?:md|markdown)""")


def _use_in_a_doc(path: str) -> re.Pattern[str]:
    stem, whole, end = re.escape(paths.stem(path)), re.escape(path), r"(?![\w-])"
    ways = (
        rf"\[\[(?:[^\[\]\n]*/)?{stem}[\]|#.]",  # a wiki link
        rf"@{whole}",  # an import in an agent's instructions
        rf"/(?:blob|tree|raw|raw\.githubusercontent\.com)/\S*/{whole}{end}",  # its address on a forge
        rf"\{{[{{%][^{{}}\n]*[\"'/ ]{stem}(?:\.\w+)?[\"'/# ]",  # a shortcode
        rf"\{{doc\}}`[^`]*\b{stem}{end}|\{{toctree\}}[^`]*?[\n/<]{stem}{end}",
        rf"(?i:superseded.?by)\W[^\n]*(?<![\w-]){stem}{end}",
    )
    return re.compile("|".join(ways))


class Mentions:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._project = library.project

    def obstacle(self, path: str) -> str | None:
        """What might stop working if the doc or directory went away."""
        for included, host in self._library.included.items():
            if paths.within(included, path) and not paths.within(host.path, path):
                return f"{host.path} includes it"
        use = _use_in_a_doc(path)
        for doc in self._library.checked:
            content = doc.text.content
            if paths.stem(path) in content and not paths.within(doc.path, path) and use.search(content):
                return f"{doc.path} names it"
        if self._library.unread:
            return f"{min(self._library.unread)} could not be read, and may link to it"
        if self._other_files is None:
            return "the project is too large to search for uses of it"
        name = os.fsencode(paths.stem(path))
        far, near = (self._pattern(path, beside) for beside in (False, True))
        for file, data in self._other_files.items():
            if name in data and not paths.within(file, path):
                beside = posixpath.dirname(file) == posixpath.dirname(path)
                if (near if beside else far).search(data):
                    return f"{file} names it"
        return None

    def loader(self, path: str) -> str | None:
        """Why a program could load the doc without spelling out its name."""
        if is_prompt(path):
            return "its name or directory is one that programs load prompts from"
        directory = posixpath.dirname(path)
        names = b"|".join(re.escape(os.fsencode(name)) for name in directory.split("/"))
        # A directory's name in quotes or in a path, where no plain file name follows it.
        in_a_path = re.compile(rb"""["'`/= ](?:%b)(?:["'`]|/(?![\w./-]*\w\.\w))""" % names)
        for file, data in (self._other_files or {}).items():
            if paths.is_markdown(file) or posixpath.basename(file).startswith(".git"):
                continue
            is_code = posixpath.splitext(file)[1] in CODE
            if directory and is_code and posixpath.dirname(file) == directory:
                return f"{file} lies beside it, and could load it"
            if directory and in_a_path.search(data):
                return f"{file} names a directory that it is in, and could load it"
            if is_code and _COMPUTED_NAME.search(data):
                return f"{file} works out the names of Markdown files, and could load it"
        return None

    def _pattern(self, path: str, beside: bool) -> re.Pattern[bytes]:
        name = posixpath.basename(path)
        is_telling = path in self._project.files and (beside or self._name_counts[name] == 1)
        spellings = [name if is_telling else "/".join(path.split("/")[-2:])]
        if (site := self._library.sites.of(path)) is not PLAIN:
            spellings.append(posixpath.splitext(paths.below(path, site.content))[0])
        either = "|".join(map(re.escape, spellings))
        return re.compile(os.fsencode(rf"(?<![\w-])(?:{either})(?![\w-])"))

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(map(posixpath.basename, self._project.files))

    @cached_property
    def _other_files(self) -> dict[str, bytes] | None:
        """Text files other than the docs whose links are known. A symlink counts as its target."""
        docs = {doc.path for doc in self._library.checked}
        contents, total = {}, 0
        for file in sorted(self._project.files - docs):
            location = self._project.top / file
            try:
                is_link = location.is_symlink()
                data = os.fsencode(os.path.realpath(location)) if is_link else read_bytes(location)
            except (OSError, DocsError):
                continue
            total += len(data)
            if total > MAX_TOTAL_BYTES:
                return None
            is_ours = location.name == RULEBOOK_NAME or _PROPOSAL_FILE.search(data[:4096])
            if not is_ours and b"\0" not in data[:4096]:
                contents[file] = data
        return contents
