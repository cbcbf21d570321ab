"""Printing. Whatever came from an agent or another host passes through `harmless` first."""

import os
import sys

from host_agent.base import lean_json
from host_agent.base.text import harmless, one_line
from shared.errors import LongwireError


def result(text: str) -> None:
    if text:
        sys.stdout.buffer.write(harmless(text).removesuffix("\n").encode(errors="replace") + b"\n")


def as_json(value: object) -> None:
    sys.stdout.buffer.write(lean_json.dumps(value) + b"\n")


def aside(text: str) -> None:
    sys.stdout.flush()
    print(harmless(text), file=sys.stderr)


def failure(error: LongwireError, wants_json: bool) -> None:
    if wants_json:
        as_json(error.as_json())
    else:
        aside(f"longwire: {error.message} [{error.code}]")


def terminal_width() -> int:
    """0 when the output is not a terminal, or its size is unknown."""
    try:
        return os.get_terminal_size(1).columns
    except OSError:
        return 0


def table(header: str, rows: list[list[object]]) -> str:
    """Cut to fit a terminal. A pipe gets every cell whole."""
    from host_agent.cli.columns import lay_out

    cells = [header.split(), *([one_line(str(cell or "-")) for cell in row] for row in rows)]
    return lay_out(cells, terminal_width())


def fields(pairs: dict[str, object]) -> str:
    width = max(map(len, pairs))
    return "\n".join(f"{name:{width}}  {one_line(str(value))}" for name, value in pairs.items() if value)
