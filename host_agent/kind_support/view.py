"""What a terminal shows at one moment, as plain data."""

from msgspec import Struct


class ProgramStatus(Struct, frozen=True):
    """What a program said of itself with OSC 7501."""

    state: str  # idle, working, done, blocked or error
    kind: str | None = None  # with `blocked`: permission, question or auth
    tasks: tuple[str, ...] = ()  # the titles of those that it says are running


class View(Struct, frozen=True):
    lines: tuple[str, ...]  # one per row, without trailing spaces
    cursor: tuple[int, int] = (0, 0)  # column, row
    title: str = ""
    program_status: ProgramStatus | None = None
    paste_mode: bool = False
    cursor_visible: bool = True
    # Row -> the stretches of that line, as (start, end), that are dim or grey.
    faint: dict[int, list[tuple[int, int]]] = {}

    @property
    def cursor_line(self) -> str:
        row = self.cursor[1]
        return self.lines[row] if row < len(self.lines) else ""

    def is_faint(self, row: int, index: int) -> bool:
        """Whether `lines[row][index]` is dim or grey, as hints and placeholders are."""
        return any(start <= index < end for start, end in self.faint.get(row, ()))

    def solid(self, row: int) -> str:
        """A line with spaces in place of its faint text."""
        line = self.lines[row]
        for start, end in self.faint.get(row, ()):
            line = line[:start] + " " * len(line[start:end]) + line[end:]
        return line
