"""Arguments that stand for something else: a token on standard input, and files."""

import os
import sys

from host_agent.base.text import decode_text
from host_agent.cli_support.parsing import note_opened, read_file, unreadable
from shared import limits
from shared.errors import LongwireError


def token(word: str) -> str:
    """`-` keeps it out of the shell's history."""
    if word != "-":
        return word
    if not os.isatty(0):
        return text_of("-", "invalid_token")
    print("Token: ", end="", file=sys.stderr, flush=True)
    return sys.stdin.buffer.readline().decode(errors="replace").strip()


def text_of(path: str, code: str, most: int = limits.MIB) -> str:
    name = "Standard input" if path == "-" else path
    if len(data := read_file(path, most + 1)) > most:
        raise LongwireError(code, f"{name} is over {most // limits.MIB} MiB. Check that it is the right one.")
    try:
        return decode_text(data)
    except ValueError:
        raise LongwireError(code, f"{name} is not text. Save it as UTF-8.") from None


def readable(path: str) -> str:
    """Its whole path. The daemon reads it from outside the caller's sandbox, so it is opened here first."""
    try:
        note_opened(path, descriptor := os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        os.close(descriptor)
    except OSError as error:
        raise unreadable(path, error) from None
    return os.path.realpath(absolute(path))  # to the daemon, /dev/stdin would mean its own


def absolute(path: str) -> str:
    try:
        return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    except OSError:
        raise LongwireError("usage", "The working folder has gone. Give a whole path.") from None
