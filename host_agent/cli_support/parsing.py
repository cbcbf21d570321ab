"""From a command line to an operation's arguments, by its declaration."""

from __future__ import annotations

import os
import stat
import sys

from host_agent.base import spec
from host_agent.base.text import too_large
from host_agent.cli_support.words import misuse, read_ordinary
from shared import limits
from shared.errors import LongwireError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

USAGE = 64
_LONGEST_FILE = 2 * limits.MAX_BODY + 2  # UTF-16 may take twice the room

# Every request names these, so that the daemon can ask an agent's own permission check about them.
FILES_OPENED: set[str] = set()


class Invocation:
    def __init__(
        self, name: str, args: dict[str, Any], body: bytes, as_json: bool, join_as: str | None
    ) -> None:
        self.name = name
        self.args = args
        self.body = body
        self.as_json = as_json
        self.join_as = join_as

    def step(self, name: str, /, **args: object) -> Invocation:
        """Another operation, by the same caller, as a part of this command."""
        return Invocation(name, args, b"", self.as_json, self.join_as)


def split_command(argv: list[str]) -> tuple[str, list[str]]:
    """The command's first word, and the rest. `--json` and `--as NAME` may come before it."""
    index = 0
    while index < len(argv) and argv[index].partition("=")[0] in ("--json", "--as"):
        index += 2 if argv[index] == "--as" else 1
    if index >= len(argv):
        return "", argv
    return argv[index], argv[:index] + argv[index + 1 :]


def parse(operation: spec.Operation, argv: list[str]) -> Invocation:
    types = {arg.type: arg for arg in operation.args}
    cut = argv.index("--") if "--" in argv else len(argv)
    # After `--` nothing is a flag. A stand-in keeps the parsers from looking at those words at all.
    literal = (
        {} if spec.REST in types else {f"\0{number}": word for number, word in enumerate(argv[cut + 1 :])}
    )
    words = [*argv[:cut], *literal]
    if (values := read_ordinary(operation, words)) is None:
        from host_agent.cli_support.usage import read_any

        values = read_any(operation, words)
    is_literal_body = values.get("body") in literal
    for name, value in values.items():
        if isinstance(value, list):
            values[name] = [literal.get(word, word) for word in value]
        elif isinstance(value, str):
            values[name] = literal.get(value, value)
    if spec.REST in types:
        values[types[spec.REST].name] = argv[cut + 1 :]
    body = b""
    if spec.BODY in types:
        text, path = values.pop("body"), values.pop("file")
        if types[spec.BODY].required or text is not None or path is not None:
            body = _body(operation, text, path, is_literal_body)
    as_json, join_as = values.pop("json"), values.pop("join_as")
    return Invocation(operation.name, values, body, as_json, join_as)


def _body(operation: spec.Operation, text: str | None, path: str | None, is_literal: bool) -> bytes:
    if (text is None) == (path is None):
        problem = "give the body once: as an argument, as - for standard input, or with --file"
        raise misuse(f"longwire {operation.command}", problem)
    if text is not None and (text != "-" or is_literal):
        return os.fsencode(text)
    data = read_file(path or "-", _LONGEST_FILE + 1)
    if len(data) > _LONGEST_FILE:
        raise too_large()
    return data


def read_file(path: str, most: int) -> bytes:
    try:
        if path == "-":
            note_opened(None, 0)
            return sys.stdin.buffer.read(most)
        with open(path, "rb") as file:
            note_opened(path, file.fileno())
            return file.read(most)
    except OSError as error:
        raise unreadable(path, error) from None


def note_opened(path: str | None, descriptor: int) -> None:
    """A pipe or a here-document is no file, but standard input after `< FILE` is."""
    found = os.fstat(descriptor)
    if stat.S_ISREG(found.st_mode) and found.st_nlink:
        names = [_path_of(descriptor)]
        if path and not path.startswith(("/dev/", "/proc/")):  # to the daemon, those would mean its own
            names.append(os.path.abspath(path))
        FILES_OPENED.update(os.fsencode(name).decode(errors="replace") for name in names)


def _path_of(descriptor: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


def unreadable(path: str, error: OSError) -> LongwireError:
    return LongwireError("unreadable_file", f"Can't read {path}: {error.strerror}. Check the path.")
