"""What a screen proves about where typed text went. Nothing here knows what a dialog looks like.

A chip is the label, such as `[Pasted 12 lines]`, into which a program folds a long paste.
"""

import re
from collections import Counter
from os.path import commonprefix

from msgspec import Struct

from host_agent.agents.terminal.matching import squash
from host_agent.agents.terminal.prompt_line import KNOCK, SIGN, shape, up_to_cursor
from host_agent.kind_support.view import View

_NO_WORD = re.compile(r"\^\[\[20[01]~|\W")  # a terminal echoes a paste's brackets too
_CHIP = re.compile(r"\[(?=[^\[\]]*\d)[^\[\]]{0,40}(?:past|line|char)[^\[\]]{0,40}\]", re.IGNORECASE)
_TAIL = 24
_WITH_TAG = 200  # the end of a frame, as far back as its random tag


class Echo(Struct, frozen=True):
    """A knock (see `plain/typist.py`) that has shown on screen, which proves that an input has the keys."""

    above: tuple[str, ...]
    line: str  # up to the knocks
    knocks: int
    was_there: bool  # the line stood before the knock, and is no complaint about it

    @property
    def follows_chip(self) -> bool:
        return _ends_in_chip(self.line)

    def follows(self, text: str) -> bool:
        end = words(text)[-(_TAIL if words(self.line) else _WITH_TAG) :]
        return not _is_only_signs(self.line) and words(*self.above, self.line).endswith(end)

    def prompt_of(self, text: str) -> str:
        """What stands before the text on its first line, if that shows."""
        rows = (row.rpartition(text[:10]) for row in (self.line, *reversed(self.above)))
        return next((before for before, found, _ in rows if found), "")


def words(*lines: str) -> str:
    """Only the letters and digits, which wrapping, borders and spinners don't change."""
    return _NO_WORD.sub("", "".join(lines))


def letters(view: View) -> str:
    """The screen's letters without its digits, which clocks and counters don't change."""
    return re.sub(r"\d", "", words(*view.lines))


def distinct_lines(view: View) -> frozenset[str]:
    """The screen's lines as a set, which stays the same when a dialog prints itself again."""
    return frozenset(re.sub(r"\d", "", words(line)) for line in view.lines) | {outline(view)}


def tail(text: str) -> str:
    return words(text)[-_TAIL:]


def outline(view: View) -> str:
    """What a program's screen has each time that it is ready for a prompt."""
    last = next(filter(None, map(shape, reversed(view.lines))), "")
    return f"{view.cursor_visible:d}{shape(up_to_cursor(view)[-1])}\n{last}"


def gained_only(before: View, now: View, text: str) -> bool:
    """Whether the text has appeared, whole, scrolled or folded into a chip, and nothing else has."""
    old, new = words(*before.lines), words(*now.lines)
    for wanted in map(words, (text, *_chips(now))):
        start, end, below = new.rpartition(wanted[-_TAIL:])
        start += end
        shown = commonprefix([start[::-1], wanted[::-1]])[::-1]  # noqa: RUF071 (these are no paths)
        is_new = bool(end) and new.count(shown) > old.count(shown)
        if is_new and old.endswith(below) and start.removesuffix(shown) in old.removesuffix(below):
            return True
    return False


def has_appeared(before: View, now: View, text: str) -> bool:
    old, new = words(*before.lines), words(*now.lines)
    return (
        new.count(tail(text)) > old.count(tail(text))
        or words(text)[-_WITH_TAG:] in new
        or bool(Counter(_chips(now)) - Counter(_chips(before)))
    )


def printed_since(before: View, now: View, text: str) -> str:
    """What follows the text's echo, other than the text again."""
    wanted = squash(text)
    old, new = (squash("".join(up_to_cursor(view))) for view in (before, now))
    copies = old.count(end := wanted[-_WITH_TAG:]) + 1
    return "".join(new.split(end, copies)[copies:]).replace(wanted, "")


def is_last(view: View, end: str) -> bool:
    """Whether the cursor stands right after the text whose `tail` is `end`, or after a chip."""
    rows = up_to_cursor(view)
    return _ends_in_chip(rows[-1]) or (not _is_only_signs(rows[-1]) and words(*rows).endswith(end))


def still_stands(at_enter: View, now: View, end: str) -> bool:
    """Whether an Enter has brought at most a newline, down to the cursor or on the whole screen."""
    if is_last(now, end):
        return squash("".join(up_to_cursor(at_enter))).endswith(squash("".join(up_to_cursor(now))))
    shows = end in words(*now.lines) or bool(_chips(now))
    return shows and squash("".join(at_enter.lines)).endswith(squash("".join(now.lines)))


def is_on_cursor_line(view: View, end: str) -> bool:
    *above, line = up_to_cursor(view)
    return bool(_CHIP.search(line)) or end in words(*above)[1 - len(end) :] + words(line)


def echo_of(knock: str, before: View, now: View, *, may_be_folded: bool = False) -> Echo | None:
    old, new = Counter(map(squash, before.lines)), Counter(map(squash, now.lines))
    come, gone = new - old, old - new
    is_folded = may_be_folded and len(_chips(now)) > len(_chips(before))
    for row, line in ((now.cursor[1], up_to_cursor(now)[-1]), *enumerate(now.lines)):
        if is_folded and (chips := list(_CHIP.finditer(line))):
            line = line[: chips[-1].start()] + knock
        if squash(now.lines[row]) in come and squash(line).endswith(knock):
            shown = squash("".join(now.lines[:row]) + line)
            start = line[: line.rindex(knock)].rstrip(knock)
            was_there = any(each.startswith(squash(start)) for each in gone)
            return Echo(now.lines[:row], start, len(shown) - len(shown.rstrip(knock)), was_there)
    return None


def count_knocks(view: View) -> int:
    return sum(line.count(KNOCK) for line in view.lines)


def _is_only_signs(line: str) -> bool:
    """Whether the line has only a sign such as `>`. That is a fresh prompt, whatever is above it."""
    return bool(SIGN.search(shape(line))) and not words(line)


def _ends_in_chip(line: str) -> bool:
    return any(not words(line[chip.end() :]) for chip in _CHIP.finditer(line))


def _chips(view: View) -> list[str]:
    return [chip for line in view.lines for chip in _CHIP.findall(line)]
