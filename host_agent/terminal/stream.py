"""Prepares an agent's output for viewers: whole sequences only, no queries, the name in the title."""

import re

# The emulator has answered these. A viewer's terminal would answer again, as if a person had typed.
_QUERY = re.compile(
    rb"\x1b(?:\[(?:[>=]?0?c|\??\d+(?:;\d+)?n|>0?q|\?u|\??\d+\$p|\?\d+m|\?[\d;]+S|(?:1[1345689]|2[01])(?:;\d+)?t)"
    rb"|\][^\x07\x1b]*[;=]\?(?:\x07|\x1b\\)"
    rb"|P[+$]q[^\x1b]*\x1b\\"
    rb"|_G(?:[^\x1b;]*,)?a=q[^\x1b]*\x1b\\"
    rb"|Z)"
)
NO_QUERY = b"\x1b\\"  # the string terminator, which by itself does nothing
_TITLE = re.compile(rb"\x1b\][02];([^\x07\x1b]*)(?:\x07|\x1b\\)")
_UNFINISHED_SEQUENCE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b]*\x1b?|[P_^X][^\x1b]*\x1b?|[ -/]*)")
_UNFINISHED_CHARACTER = re.compile(rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z")
_LONGEST_SEQUENCE = 256 * 1024


class Splitter:
    """Holds back an unfinished sequence or character, so that a viewer may join or skip at any cut."""

    def __init__(self) -> None:
        self._rest = b""

    @property
    def held(self) -> int:
        return len(self._rest)

    def feed(self, output: bytes) -> bytes:
        output = self._rest + output
        cut = _unfinished_from(output)
        self._rest = output[cut:]
        return output[:cut]


def _unfinished_from(output: bytes) -> int:
    # An ESC at the very end may be the first half of a string's terminator.
    for start in (output.rfind(b"\x1b", 0, -1), len(output) - 1):
        if max(0, len(output) - _LONGEST_SEQUENCE) <= start and _UNFINISHED_SEQUENCE.fullmatch(output, start):
            return start
    character = _UNFINISHED_CHARACTER.search(output, max(0, len(output) - 3))
    return character.start() if character else len(output)


def without_queries(output: bytes) -> bytes:
    """Each query is replaced, and not removed, or the bytes around it could join into another."""
    return _QUERY.sub(lambda _: NO_QUERY, output)


def window_title(name: str, own: bytes = b"") -> bytes:
    label = "".join(filter(str.isprintable, name)).encode()
    return b"\x1b]2;%s\x07" % " · ".encode().join(filter(None, (label, own)))


def with_name(output: bytes, name: str) -> bytes:
    return _TITLE.sub(lambda title: window_title(name, title[1]), output)
