"""Keeping links right when text moves. Nothing but their targets changes."""

import posixpath

from cleanfw_docs.reading import paths
from cleanfw_docs.reading.text import Text
from cleanfw_docs.scanning.library import parse_page
from cleanfw_docs.scanning.repairs import respell, respell_code
from cleanfw_docs.scanning.resolver import literal_path


def retarget(text: Text, source: str, old: str, new: str, *, code_too: bool) -> Text:
    """The doc `source`, with its links to `old` leading to `new`."""
    edits = []
    for reference in parse_page(source, text).references:
        written = reference.target
        if reference.span is None:
            continue
        if reference.form != "code":
            if literal_path(source, written) == old:
                edits.append((reference.span, respell(written, source, new)))
        elif code_too and old in (paths.join("", written), literal_path(source, written)):
            edits.append((reference.span, respell_code(written, source, old, new)))
    return text.splice(*edits)


def rebase(text: Text, old: str, new: str, *, whole: bool) -> Text:
    """Text from the doc `old`, with its links leading to the same places from `new`."""
    edits = []
    for reference in parse_page(old, text).references:
        written = reference.target
        if reference.span is None or reference.form == "code":
            continue
        path = literal_path(old, written)
        if path == old and whole:
            edits.append((reference.span, respell(written, new, new)))
        elif path is not None and not written.startswith("/"):
            edits.append((reference.span, respell(written, new, path)))
        elif path is None and written.startswith("../"):  # it leaves the project
            way_back = paths.relative(posixpath.dirname(old), new)
            edits.append((reference.span, f"{way_back}/{text.at(reference.span)}".removeprefix("./")))
    return text.splice(*edits)
