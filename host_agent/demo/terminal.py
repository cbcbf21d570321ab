"""A scripted agent's own terminal: how it is started on one, reads prompts from it and writes to it."""

import codecs
import os
import re
import select
import sys
import tty
from collections.abc import Callable, Iterator

_READY = "\x1b[?2004hReady."  # it takes bracketed pastes
_INPUT = re.compile(r"\x1b\[20[01]~|[^\x1b\r\x7f]+|\x1b\[[0-?]*[@-~]|.", re.DOTALL)


def command_for(script: str, *words: str) -> tuple[str, ...]:
    return sys.executable, "-I", "-m", f"host_agent.demo.{script}", *words


def prompts(bored_after: Callable[[], float | None] = lambda: None) -> Iterator[str | None]:
    """Yields each prompt, and None after that many seconds without one."""
    tty.setraw(0)
    say(_READY)
    decode, typed = codecs.getincrementaldecoder("utf-8")("replace").decode, ""
    while True:
        if not select.select([0], [], [], None if typed else bored_after())[0]:
            yield None
            continue
        if not (data := os.read(0, 65536)):
            return
        for piece in _INPUT.findall(decode(data)):
            if piece == "\r":
                say("\n•")
                yield typed
                typed = ""
            elif piece == "\x7f":
                os.write(1, b"\b \b" if typed else b"")
                typed = typed[:-1]
            elif not piece.startswith("\x1b"):
                typed += piece
                say(f"\x1b[2m{piece}\x1b[0m", end="")


def say(text: str, end: str = "\n") -> None:
    os.write(1, re.sub(r"\r\n|\r|\n", "\r\n", text + end).encode())
