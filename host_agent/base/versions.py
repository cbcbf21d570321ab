"""Versions of Longwire and of agents."""

import re
from importlib.metadata import version

VERSION = version("longwire")  # of the code that this process loaded


def release(text: str) -> tuple[int, ...]:
    """The first dotted number in `text`, in a form that sorts. Empty if it has none."""
    found = re.search(r"\d{1,9}(\.\d{1,9})+", text)
    return tuple(map(int, found[0].split("."))) if found else ()
