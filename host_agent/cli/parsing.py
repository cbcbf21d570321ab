"""From a command line to an operation's arguments, by its declaration."""

from __future__ import annotations

import argparse
import os
import sys

from host_agent.base import spec
from host_agent.base.text import too_large
from host_agent.cli.commands import COMMANDS
from shared import limits
from shared.durations import parse_duration
from shared.errors import LongwireError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

USAGE = 64
FAMILIES = {name.partition("_")[0] for name in COMMANDS if "_" in name}  # they take a second word
_LONGEST_FILE = 2 * limits.MAX_BODY + 2  # UTF-16 may take twice the room


class Invocation:
    def __init__(
        self, name: str, args: dict[str, Any], body: bytes, as_json: bool, join_as: str | None
    ) -> None:
        self.name = name
        self.args = args
        self.body = body
        self.as_json = as_json
        self.join_as = join_as


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LongwireError("usage", f"{message[0].upper()}{message[1:300]}. See `{self.prog} --help`.")


def split_command(argv: list[str]) -> tuple[str, list[str]]:
    """The command's name, and the rest. `--json` and `--as NAME` may come before it."""
    index = 0
    while index < len(argv) and argv[index].partition("=")[0] in ("--json", "--as"):
        index += 2 if argv[index] == "--as" else 1
    if index >= len(argv):
        return "", argv
    name, rest = argv[index], argv[:index] + argv[index + 1 :]
    if name in FAMILIES:
        verb, rest = split_command(rest)
        return f"{name}_{verb}", rest
    return name, rest


def parse(operation: spec.Operation, argv: list[str]) -> Invocation:
    parser, types = _parser(operation), {arg.type: arg for arg in operation.args}
    cut = argv.index("--") if "--" in argv else len(argv)
    # After `--` nothing is a flag. A stand-in keeps argparse from looking at those words at all.
    literal = (
        {} if spec.REST in types else {f"\0{number}": word for number, word in enumerate(argv[cut + 1 :])}
    )
    values = vars(parser.parse_intermixed_args([*argv[:cut], *literal]))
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
            body = _body(parser, text, path, is_literal_body)
    as_json, join_as = values.pop("json"), values.pop("join_as")
    return Invocation(operation.name, values, body, as_json, join_as)


def _parser(operation: spec.Operation) -> _Parser:
    rest = [f"After --, {arg.label} are {arg.help}. " for arg in operation.args if arg.type == spec.REST]
    parser = _Parser(
        prog=f"longwire {operation.command}",
        description=operation.summary,
        epilog=f"{''.join(rest)}Example: longwire {operation.command} {operation.example}",
        allow_abbrev=False,
    )
    for arg in operation.args:
        if arg.label and arg.type != spec.REST:
            _declare(parser, arg, arg.label)
    parser.add_argument("--json", action="store_true", help="print one JSON value")
    parser.add_argument(
        "--as", dest="join_as", metavar="NAME", help="act as an agent that Longwire doesn't run"
    )
    return parser


def _declare(parser: _Parser, arg: spec.Arg, label: str) -> None:
    name, _, value = label.partition(" ")
    choices = f"{': ' if arg.help else ''}{', '.join(arg.choices)}" if arg.choices else ""
    default = f" (default: {arg.default})" if arg.default else ""
    options: dict[str, Any] = {"help": f"{arg.help}{choices}{default}"}
    if arg.type in (spec.FLAG, spec.SWITCH):
        options["action"] = "store_true" if arg.type == spec.FLAG else argparse.BooleanOptionalAction
    else:
        options |= {"metavar": value or name, "choices": arg.choices or None, "default": arg.default}
        options["type"] = {spec.COUNT: _count, spec.DURATION: _duration}.get(arg.type)
    if name.startswith("-"):
        options |= {"action": "append"} if arg.type in (spec.TEXTS, spec.ENCLOSURES) else {}
        parser.add_argument(name, dest=arg.name, required=arg.required, **options)
    elif arg.type == spec.BODY:
        parser.add_argument("body", nargs="?", metavar=name, help="the text, or - for standard input")
        parser.add_argument("--file", metavar="PATH", help="take the text from a file")
    else:
        parser.add_argument(
            arg.name, nargs="+" if arg.type == spec.TEXTS else None if arg.required else "?", **options
        )


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a count, such as 20")
    return int(text)


def _duration(text: str) -> float:
    try:
        return parse_duration(text)
    except LongwireError as error:
        raise argparse.ArgumentTypeError(error.message.rstrip(".")) from None


def _body(parser: _Parser, text: str | None, path: str | None, is_literal: bool) -> bytes:
    if (text is None) == (path is None):
        parser.error("give the body once: as an argument, as - for standard input, or with --file")
    if text is not None and (text != "-" or is_literal):
        return os.fsencode(text)
    data = read_file(path or "-", _LONGEST_FILE + 1)
    if len(data) > _LONGEST_FILE:
        raise too_large()
    return data


def read_file(path: str, most: int) -> bytes:
    try:
        if path == "-":
            return sys.stdin.buffer.read(most) if sys.stdin else b""
        with open(path, "rb") as file:
            return file.read(most)
    except OSError as error:
        raise LongwireError(
            "unreadable_file", f"Can't read {path}: {error.strerror}. Check the path."
        ) from None
