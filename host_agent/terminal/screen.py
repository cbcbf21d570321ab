"""An emulated terminal: takes a program's output, answers its queries, and tells what is on screen."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from host_agent.kind_support.view import ProgramStatus, View
from host_agent.terminal.ghostty import Area, Data, Emulator, Osc
from host_agent.terminal.modes import BRACKETED_PASTE
from shared import limits

_STATUS_PREFIX = b"7501;"
_STATES = frozenset({"idle", "working", "done", "blocked", "error"})
_SGR = re.compile(r"\x1b\[([0-9;:]*)m")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MOST_TASKS = 64
_PAGE_CELLS = 50_000  # in the library, rounded up


class Screen:
    """`on_unpacked` is called whenever `pack` may be worth calling again."""

    def __init__(self, cols: int, rows: int, on_unpacked: Callable[[], None] = lambda: None) -> None:
        self._on_unpacked = on_unpacked
        self._terminal = Emulator(cols, rows)
        self._terminal.limit_scrollback(limits.SCROLLBACK_BYTES)
        # Without default colours, the colour queries that agents send at start go unanswered.
        self._terminal.set_colours(foreground=(229, 229, 229), background=(0, 0, 0))
        self._statuses: list[ProgramStatus] = []
        self._status: ProgramStatus | None = None
        self._status_report = b""
        self._tasks: dict[str, tuple[str, bytes]] = {}  # by id, each running one's title and report
        self._view: View | None = None

    def feed(self, output: bytes) -> bytes:
        """Take a program's output. Returns what a terminal would write back to it."""
        self._view = None
        self._on_unpacked()
        heard = self._terminal.feed(output)
        return b"".join([self._obey(each) if isinstance(each, Osc) else each for each in heard])

    def take_statuses(self) -> list[ProgramStatus]:
        """Every status reported since the last call, so that a short turn is not missed."""
        statuses, self._statuses = self._statuses, []
        return statuses

    @property
    def program_status(self) -> ProgramStatus | None:
        tasks = tuple(title for title, _ in self._tasks.values())
        return replace(self._status, tasks=tasks) if self._status else None

    def view(self) -> View:
        if self._view is None:
            lines, faint = _split_styled(self._terminal.styled(Area.ACTIVE, self.size[1]), self.size[1])
            self._view = View(
                lines=lines,
                cursor=(self._terminal.number(Data.CURSOR_X), self._terminal.number(Data.CURSOR_Y)),
                title=self._title(),
                program_status=self.program_status,
                paste_mode=self.mode(BRACKETED_PASTE),
                cursor_visible=self._terminal.flag(Data.CURSOR_VISIBLE),
                faint=faint,
            )
        return self._view

    def text(self, lines: int | None = None) -> str:
        """The screen and what scrolled off it, or the last `lines` of that."""
        self._on_unpacked()
        self._trim()
        rows = [row.rstrip() for row in self._terminal.text().rstrip().split("\n")]
        return "\n".join(rows if lines is None else rows[max(len(rows) - lines, 0) :])

    def dump(self, scrollback: bool = False) -> bytes:
        """Output that brings a fresh terminal of this size to the same screen, modes, title and status."""
        history = self._history() if scrollback else ""
        title = f"\x1b]2;{self._title()}\x1b\\" if self._title() else ""
        active = self._terminal.styled(Area.ACTIVE, self.size[1], with_state=True)
        reports = b"".join([self._status_report, *(report for _, report in self._tasks.values())])
        return f"{history}\x1b[H{active}{title}".encode() + reports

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

    def mode(self, number: int) -> bool:
        """Whether a DEC private mode is set."""
        return self._terminal.mode(number)

    @property
    def size(self) -> tuple[int, int]:
        return self._terminal.number(Data.COLS), self._terminal.number(Data.ROWS)

    def resize(self, cols: int, rows: int) -> None:
        self._view = None
        self._on_unpacked()
        self._terminal.resize(cols, rows)

    def pack(self) -> None:
        """Make the scrollback take less memory, until it is next used. Nothing that can be read changes."""
        self._trim()
        self._terminal.compress()

    def close(self) -> None:
        self._terminal.close()

    def _obey(self, command: Osc) -> bytes:
        """Returns the answer, if it is a query."""
        if command.content == _STATUS_PREFIX + b"?":
            return b"\x1b]" + command.content + command.terminator
        if command.content.startswith(_STATUS_PREFIX):
            self._note_status(command.content)
        return b""

    def _note_status(self, report: bytes) -> None:
        body = report.removeprefix(_STATUS_PREFIX).decode(errors="replace")
        fields = dict(field.partition("=")[::2] for field in body.split(":"))
        state = fields.get("state")
        sequence = b"\x1b]" + report + b"\x1b\\"
        if task := fields.get("id"):  # about one of the program's tasks, not the program
            self._tasks.pop(task, None)
            if state in ("working", "blocked") and len(self._tasks) < _MOST_TASKS:
                self._tasks[task] = _decoded(fields.get("title", "")) or "a task", sequence
        elif state == "clear":
            self._status, self._status_report, self._tasks = None, b"", {}
        elif state in _STATES:
            self._status = ProgramStatus(state, fields.get("kind"))
            self._status_report = sequence
            self._statuses.append(self._status)

    def _title(self) -> str:
        return _CONTROLS.sub("", self._terminal.title())

    def _trim(self) -> None:
        """Apply the limit in lines. Between reads, only the limit in bytes holds."""
        self._terminal.trim_scrollback(limits.SCROLLBACK_LINES + _PAGE_CELLS // self.size[0])

    def _history(self) -> str:
        """The rows that scrolled off, followed by enough newlines to scroll them off again."""
        self._trim()
        count = self._terminal.number(Data.SCROLLBACK_ROWS)
        if not count:
            return ""
        self._on_unpacked()
        text = self._terminal.styled(Area.HISTORY, count)
        blank_rows_left_out = count - 1 - text.count("\n")
        return text + "\x1b[0m" + "\r\n" * (blank_rows_left_out + self.size[1])


def _decoded(field: str) -> str:
    with suppress(ValueError):
        return _CONTROLS.sub(" ", base64.b64decode(field).decode(errors="replace"))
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
