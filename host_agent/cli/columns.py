"""Lining cells up in columns, within a terminal's width."""

from unicodedata import category, east_asian_width

_GAP = "  "
_NARROWEST = 8  # a short id stays whole


def lay_out(rows: list[list[str]], room: int) -> str:
    """The first row is the header. With no `room`, nothing is cut."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    if room:
        widths = _narrow(widths, room)
    return "\n".join(_GAP.join(map(_fit, row, widths)).rstrip() for row in rows)


def _narrow(widths: list[int], room: int) -> list[int]:
    """The widest give way first, then the last ones go. The first names the row, so it is cut last."""
    first, *rest = (min(width, room) for width in widths)

    def excess(others: list[int]) -> int:
        return first + sum(width + len(_GAP) for width in others) - room

    while excess([min(width, _NARROWEST) for width in rest]) > 0:
        rest.pop()
    for _ in range(excess(rest)):
        rest[rest.index(max(rest))] -= 1
    return [first, *rest]


def _fit(cell: str, width: int) -> str:
    if _width(cell) > width:
        is_path = cell.startswith(("/", "~"))  # whose end says most
        cell = f"…{_start(cell[::-1], width - 1)[::-1]}" if is_path else f"{_start(cell, width - 1)}…"
    return cell + " " * (width - _width(cell))


def _start(text: str, width: int) -> str:
    for index, character in enumerate(text):
        if (width := width - _width(character)) < 0:
            return text[:index]
    return text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    shown = (character for character in text if category(character) not in ("Mn", "Me", "Cf"))
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in shown)
