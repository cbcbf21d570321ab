"""Tells whether what a screen shows is the text that was pasted, however it was wrapped or folded."""

import re

_LAYOUT = re.compile(r"[\s\u2500-\u259f]+")  # white space and borders
_CHIP = re.compile(r"\[Pasted[^\]]*\]")
_NO_LETTER = re.compile(r"[\W\d]")
_EDGE = 24


def squash(text: str) -> str:
    return _LAYOUT.sub("", text)


def is_exactly(box: str, text: str) -> bool:
    return squash(box) == squash(text)


def contains(shown: str, text: str) -> bool:
    return squash(text) in squash(shown)


def shows_its_end(screen: str, text: str) -> bool:
    """Only letters are compared, if the text has any, since a diff's line numbers may come between them."""
    reduce = _letters if _letters(text) else squash
    return reduce(text)[-_EDGE:] in reduce(screen)


def shows_an_end(screen: str, text: str) -> bool:
    return bool(squash(text)) and (shows_its_end(screen, text) or shows_its_end(screen[::-1], text[::-1]))


def _letters(text: str) -> str:
    return _NO_LETTER.sub("", text)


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
    shares_an_edge = (
        shown.startswith(head) or wanted.endswith(shown) or (len(shown) >= _EDGE and shown[-_EDGE:] in wanted)
    )
    return shares_an_edge and shown.count(head) <= wanted.count(head) and not _CHIP.search(shown)
