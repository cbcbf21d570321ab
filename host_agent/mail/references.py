"""Finding the `#name` references to notes and artifacts in a message's body."""

import re

from shared import limits

_REFERENCE = re.compile(rb"(?<![\w&/#])#([a-z][a-z0-9_-]{0,31})(?![\w-])")


def references(body: bytes) -> list[str]:
    names = dict.fromkeys(found[1].decode() for found in _REFERENCE.finditer(body[: limits.SEARCHED_BODY]))
    return list(names)
