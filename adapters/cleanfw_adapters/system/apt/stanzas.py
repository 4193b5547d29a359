"""Picking packages out of Debian control files without parsing all of them."""

import re
from collections.abc import Container, Iterator

_PACKAGE = re.compile(rb"Package: ([^\n]*)\n")
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*)", re.MULTILINE)
_MAX_STANZA = 1 << 20


def stanzas(text: bytes, packages: Container[bytes]) -> Iterator[dict[str, str]]:
    """The first line of each field, for each record of the named packages."""
    end = 0
    for match in _PACKAGE.finditer(text):
        at = match.start()
        if at < end or match[1] not in packages or text[max(at - 1, 0) : at] not in (b"", b"\n"):
            continue
        start = max(text.rfind(b"\n\n", end, at), end)
        end = found if (found := text.find(b"\n\n", at)) >= 0 else len(text)
        if end - start <= _MAX_STANZA:
            yield dict(_FIELD.findall(text[start:end].decode(errors="replace")))
