"""The console's screen: a conversation that scrolls, and below it one line for a person to type on."""

import os
import sys
import unicodedata
from contextlib import suppress

from host_agent.base.text import harmless

_ERASE_LINE = "\r\x1b[K"
_NO_WRAP, _WRAP = "\x1b[?7l", "\x1b[?7h"
_INDENT = "  "


class ConsoleDisplay:
    """Others' text is always indented, so none of it can pass for a heading or for the input line."""

    def __init__(self) -> None:
        self._speaker: str | None = None  # whose text is streaming
        self._unfinished = ""  # its last line, which is shown once it is whole
        self._label, self._draft = "", ""

    def entry(self, heading: str, text: str) -> None:
        self.end_stream()
        self.stream(heading, text)
        self.end_stream()

    def stream(self, speaker: str, text: str) -> None:
        if self._speaker is None:
            self._speaker = speaker
            self._print(["", f"\x1b[1m{speaker}:\x1b[0m"])
        *lines, unfinished = harmless(self._unfinished + text).expandtabs(4).split("\n")
        width = _columns() - len(_INDENT)
        *rows, self._unfinished = [row for line in (*lines, unfinished) for row in _wrap(line, width)]
        if rows:
            self._print([_INDENT + row for row in rows])

    def end_stream(self) -> None:
        if self._unfinished:
            self._print([_INDENT + self._unfinished])
        self._speaker, self._unfinished = None, ""

    def input_line(self, label: str, draft: str) -> None:
        self._label, self._draft = label, draft
        self.redraw()

    def redraw(self) -> None:
        self._print([])

    def _print(self, rows: list[str]) -> None:
        room = max(_columns() - len(self._label) - 1, 2)
        draft = harmless(self._draft[-room:]).replace("\n", "↵").replace("\t", " ")
        while sum(map(_width, draft)) > room:
            draft = draft[1:]
        above = "".join(f"{row}\r\n" for row in rows)
        with suppress(OSError):  # the holder has gone, and a hang-up is on its way
            sys.stdout.buffer.write(f"{_ERASE_LINE}{_NO_WRAP}{above}{self._label}{draft}{_WRAP}".encode())
            sys.stdout.buffer.flush()


def _columns() -> int:
    try:
        return max(os.get_terminal_size().columns, 10)
    except OSError:
        return 80


def _wrap(line: str, width: int) -> list[str]:
    rows, start, used = [], 0, 0
    for index, character in enumerate(line):
        if (used := used + _width(character)) > width:
            end = line.rfind(" ", start, index) + 1 or index
            rows.append(line[start:end])
            start, used = end, sum(map(_width, line[end : index + 1]))
    return [*rows, line[start:]]


def _width(character: str) -> int:
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
