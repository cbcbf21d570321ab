"""An emulated terminal: takes a program's output, answers its queries, and tells what is on screen."""

import base64
import re
from functools import lru_cache
from typing import Any

from pyghostty import Terminal, UnknownSequence, ffi, lib
from pyghostty.core import check, init_sized, read_buf

from host_agent.kinds.view import ProgramStatus, View
from host_agent.terminal.modes import BRACKETED_PASTE
from shared import limits

_STATUS_PREFIX = b"7501;"
_STATES = frozenset({"idle", "working", "done", "blocked", "error"})
_SGR = re.compile(r"\x1b\[([0-9;:]*)m")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Screen:
    def __init__(self, cols: int, rows: int) -> None:
        # Without default colours, the colour queries that agents send at start go unanswered.
        self._terminal = Terminal(cols, rows, limits.SCROLLBACK_LINES, fg=(229, 229, 229), bg=(0, 0, 0))
        self._set(lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_BYTES, ffi.new("size_t*", limits.SCROLLBACK_BYTES))
        self._answers = bytearray()
        self._statuses: list[ProgramStatus] = []
        self._status: ProgramStatus | None = None
        self._status_report = b""
        self._view: View | None = None
        self._terminal.on_reply(self._answers.extend)
        self._terminal.on_unknown_sequence(self._on_sequence)

    def feed(self, output: bytes) -> bytes:
        """Take a program's output. Returns what a terminal would write back to it."""
        self._view = None
        self._terminal.feed(output)
        answers = bytes(self._answers)
        self._answers.clear()
        return answers

    def take_statuses(self) -> list[ProgramStatus]:
        """Every status reported since the last call, so that a short turn is not missed."""
        statuses, self._statuses = self._statuses, []
        return statuses

    def view(self) -> View:
        if self._view is None:
            lines, faint = _split_styled(self._format(self._active_area()), self.size[1])
            self._view = View(
                lines=lines,
                cursor=self._terminal.cursor,
                title=self._title(),
                program_status=self._status,
                paste_mode=self.mode(BRACKETED_PASTE),
                cursor_visible=bool(self._terminal.get("cursor_visible", "bool")),
                faint=faint,
            )
        return self._view

    def text(self, lines: int | None = None) -> str:
        """The screen and what scrolled off it, or the last `lines` of that."""
        rows = [row.rstrip() for row in self._terminal.contents().rstrip().split("\n")]
        return "\n".join(rows if lines is None else rows[max(len(rows) - lines, 0) :])

    def dump(self, scrollback: bool = False) -> bytes:
        """Output that brings a fresh terminal of this size to the same screen, modes, title and status."""
        history = self._history() if scrollback else ""
        title = f"\x1b]2;{self._title()}\x1b\\" if self._title() else ""
        active = self._format(self._active_area(), with_state=True)
        return f"{history}\x1b[H{active}{title}".encode() + self._status_report

    def dump_within(self, window: tuple[int, int], scrollback: bool = False) -> bytes:
        """A dump for a window that may be smaller, where the cursor's position would be another line's."""
        size = min(window[0], self.size[0]), min(window[1], self.size[1])
        if size == self.size:
            return self.dump(scrollback)
        copy = Screen(*self.size)
        try:
            copy.feed(self.dump(scrollback))
            copy.resize(*size)
            return copy.dump(scrollback)
        finally:
            copy.close()

    @property
    def at_ground(self) -> bool:
        """Whether the output so far ends outside any escape sequence or UTF-8 character."""
        return bool(self._terminal.get("vt_ground", "bool"))

    def mode(self, number: int) -> bool:
        """Whether a DEC private mode is set."""
        return bool(self._terminal.mode(number))

    @property
    def size(self) -> tuple[int, int]:
        cols, rows = self._terminal.size
        return cols, rows

    def resize(self, cols: int, rows: int) -> None:
        self._view = None
        self._terminal.resize(cols, rows)

    def close(self) -> None:
        self._terminal.close()

    def _on_sequence(self, sequence: UnknownSequence) -> None:
        if sequence.kind != "osc" or sequence.truncated or not sequence.content.startswith(_STATUS_PREFIX):
            return
        body = sequence.content.removeprefix(_STATUS_PREFIX).decode(errors="replace")
        if body == "?":
            self._answers += b"\x1b]7501;?" + (b"\x07" if sequence.terminator == "bel" else b"\x1b\\")
            return
        fields = dict(field.partition("=")[::2] for field in body.split(":"))
        state = fields.get("state")
        if fields.get("id"):  # about one of the program's tasks, not the program
            return
        if state == "clear":
            self._status, self._status_report = None, b""
        elif state in _STATES:
            self._status = ProgramStatus(state, fields.get("kind"), _decode_message(fields.get("msg", "")))
            self._status_report = b"\x1b]" + sequence.content + b"\x1b\\"
            self._statuses.append(self._status)

    def _title(self) -> str:
        title = ffi.new("GhosttyString*")
        check(lib.ghostty_terminal_get(self._handle, lib.GHOSTTY_TERMINAL_DATA_TITLE, title), "title")
        text: str = ffi.buffer(title.ptr, title.len)[:].decode(errors="replace") if title.len else ""
        return _CONTROLS.sub("", text)

    def _history(self) -> str:
        """The rows that scrolled off, followed by enough newlines to scroll them off again."""
        count: int = self._terminal.get("scrollback_rows", "size_t")
        if not count:
            return ""
        text = self._format(self._rows(count, "history"))
        blank_rows_left_out = count - 1 - text.count("\n")
        return text + "\x1b[0m" + "\r\n" * (blank_rows_left_out + self.size[1])

    def _active_area(self) -> Any:
        return self._rows(self.size[1], "active")

    def _rows(self, count: int, area: str) -> Any:
        selection = init_sized("GhosttySelection")
        selection.start = self._terminal.ref(0, 0, area)[0]
        selection.end = self._terminal.ref(self.size[0] - 1, count - 1, area)[0]
        return selection

    def _format(self, selection: Any, with_state: bool = False) -> str:
        options = init_sized("GhosttyFormatterTerminalOptions")
        options.emit, options.selection = lib.GHOSTTY_FORMATTER_FORMAT_VT, selection
        extra = options.extra
        extra.modes = extra.scrolling_region = extra.keyboard = with_state
        extra.screen.cursor = extra.screen.style = with_state
        extra.screen.kitty_keyboard = extra.screen.charsets = with_state
        formatter = ffi.new("GhosttyFormatter*")
        check(lib.ghostty_formatter_terminal_new(ffi.NULL, formatter, self._handle, options[0]), "formatter")
        try:
            text: str = read_buf(lambda *buffer: lib.ghostty_formatter_format_buf(formatter[0], *buffer))
        finally:
            lib.ghostty_formatter_free(formatter[0])
        return text

    def _set(self, option: int, value: Any) -> None:
        check(lib.ghostty_terminal_set(self._handle, option, value), "set option")

    @property
    def _handle(self) -> Any:
        # pyghostty wraps neither the formatter nor the title.
        return self._terminal._t[0]


def _decode_message(encoded: str) -> str:
    try:
        return _CONTROLS.sub(" ", base64.b64decode(encoded + "==").decode(errors="replace"))
    except ValueError:
        return ""


def _split_styled(styled: str, rows: int) -> tuple[tuple[str, ...], dict[int, list[tuple[int, int]]]]:
    """The formatter's rows as plain lines, and where they are faint."""
    lines: list[str] = []
    faint: dict[int, list[tuple[int, int]]] = {}
    is_faint = False
    for row, styled_line in enumerate(styled.split("\r\n")):
        line = ""
        for index, piece in enumerate(_SGR.split(styled_line)):
            if index % 2:
                # The formatter resets, then sets one attribute per sequence.
                is_faint = piece != "0" and (is_faint or _makes_faint(piece))
            elif piece:
                if is_faint:
                    faint.setdefault(row, []).append((len(line), len(line) + len(piece)))
                line += piece
        lines.append(line.rstrip(" "))
    return (*lines, *[""] * (rows - len(lines))), faint


@lru_cache(maxsize=1024)
def _makes_faint(attribute: str) -> bool:
    match attribute.split(";"):
        case ["2"] | ["90"]:
            return True
        case ["38", "5", index]:
            return int(index) == 8 or 240 <= int(index) <= 249
        case ["38", "2", *channels]:
            levels = [int(channel) for channel in channels]
            return max(levels) - min(levels) <= 30 and 80 <= max(levels) <= 180
    return False
