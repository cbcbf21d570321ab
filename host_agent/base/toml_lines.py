"""The line on which each key of a TOML document is set, which `tomllib` doesn't keep."""

import tomllib
from collections.abc import Iterator
from typing import Any

Key = tuple[str, ...]


def key_lines(text: str) -> dict[Key, int]:
    """`text` must be valid. Each statement is parsed alone, so no string or comment can pass for a key."""
    lines: dict[Key, int] = {}
    table: Key = ()
    statement, first = "", 1
    for number, line in enumerate(text.split("\n"), 1):
        statement += f"{line}\n"
        if number > first and not any(end in line for end in ("]", '"""', "'''")):
            continue
        try:
            keys = list(_keys(tomllib.loads(statement)))
        except tomllib.TOMLDecodeError:
            continue  # its value goes on
        if statement.lstrip().startswith("["):
            table = keys[-1]
        else:
            keys = [table + key for key in keys]
        for key in keys:
            lines.setdefault(key, first)
        statement, first = "", number + 1
    return lines


def _keys(table: dict[str, Any], above: Key = ()) -> Iterator[Key]:
    for name, value in table.items():
        yield (*above, name)
        if isinstance(value, dict):
            yield from _keys(value, (*above, name))
