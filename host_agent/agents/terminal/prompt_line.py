"""Tells a program's prompt from a question of its own, by the line on which the cursor waits.

A question that takes a line echoes what is typed just as a prompt does, so only this can tell them apart.
"""

import re
import unicodedata

from host_agent.agents.terminal.matching import squash
from host_agent.kind_support.view import View

# The first character of every framed message. It is typed ahead of the rest, since it answers nothing.
KNOCK = "["
QUESTION = re.compile(r"[\w'\")\]]\?|y(es)?/no?\b|pass(word|phrase)[^:]{0,80}:", re.IGNORECASE)
SIGN = re.compile(r"([>$%#]|[^\w\x00-\x7f…：？])$")


def up_to_cursor(view: View) -> list[str]:
    column, row = view.cursor
    line, width = view.cursor_line, 0
    # The cursor stays on the last character of a full row, so that one is never cut off.
    for index, character in enumerate(line[:-1]):
        if width >= column:
            line = line[:index]
            break
        is_wide = unicodedata.east_asian_width(character) in "WF"
        width += 0 if unicodedata.combining(character) else 1 + is_wide
    return [*view.lines[:row], line]


def after_echo(shown: str, echo: str) -> str:
    return re.split(r"\W*".join(echo) + r"[^\w\s]*", shown)[-1] if echo else shown


def shape(line: str) -> str:
    """A line without its spacing and numbers, since a prompt may count turns or show the time."""
    return re.sub(r"\d+", "0", squash(line).rstrip(KNOCK))


def is_prompt(line: str, known: str | None) -> bool:
    """Whether the line looks like a prompt. `known` is the shape of the one that took the first message."""
    shown = shape(line)
    if QUESTION.search(line):
        return False
    if shown in ("", known) or SIGN.search(shown):
        return True
    return known is None if shown.endswith(":") else len(line.rstrip(KNOCK).split()) == 1


def is_bare(view: View, known: str | None) -> bool:
    """Whether the cursor stands right after the known prompt or a sign such as `>`, with nothing typed."""
    line = shape(up_to_cursor(view)[-1])
    is_all = view.cursor_visible and line and shape(view.solid(view.cursor[1])) == line
    return bool(is_all and (line == known or SIGN.search(line)))


def may_be_at_prompt(view: View, known: str | None, *, echo: str, says_so: bool) -> bool:
    """`echo` is the end of a message that was taken back. With a hidden cursor, nothing can be ruled out."""
    if not view.cursor_visible:
        return True
    above, _, line = after_echo("\n".join(up_to_cursor(view)), echo).rpartition("\n")
    if not line.strip() and known != "":
        return says_so or not above.rstrip().endswith("?")
    if says_so or (view.paste_mode and not line.rstrip().endswith(":")):  # the cursor may rest on a footer
        return not QUESTION.search(line)
    return is_prompt(line, known)
