"""Tells whether what a screen shows is the text that was pasted, however it was wrapped or folded."""

import re

from host_agent.kinds.view import View

_LAYOUT = re.compile(r"[\s\u2500-\u259f]+")  # white space and borders
_CHIP = re.compile(r"\[Pasted[^\]]*\]")
_EDGE = 24


def squash(text: str) -> str:
    return _LAYOUT.sub("", text)


def is_exactly(box: str, text: str) -> bool:
    return squash(box) == squash(text)


def shows(box: str, text: str) -> bool:
    """Whether the box holds the text: whole, scrolled so that only its end shows, or folded into a chip."""
    shown = squash(box)
    return (
        bool(_CHIP.fullmatch(shown))
        or (len(shown) >= _EDGE and squash(text).endswith(shown))
        or is_exactly(box, text)
    )


def resembles(box: str, text: str) -> bool:
    """Whether the box holds one copy of the text, of which some part is drawn in a way of its own."""
    shown, wanted = squash(box), squash(text)
    head = wanted[:_EDGE]
    shares_an_edge = shown.startswith(head) or (len(shown) >= _EDGE and shown[-_EDGE:] in wanted)
    return shares_an_edge and shown.count(head) <= wanted.count(head) and not _CHIP.search(shown)


def up_to_cursor(view: View) -> str:
    """The screen down to the cursor's line, without hints."""
    row = view.cursor[1]
    return squash("".join(view.lines[:row]) + view.solid(row))
