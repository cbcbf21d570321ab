"""`#name` in a message."""

import re

_REFERENCE = re.compile(rb"(?<![\w&/#])#([a-z][a-z0-9_-]{0,31})(?![\w-])")
SEARCHED = 64 * 1024  # bytes at the start of a body


def references(body: bytes) -> list[str]:
    names = dict.fromkeys(found[1].decode() for found in _REFERENCE.finditer(body[:SEARCHED]))
    return list(names)
