"""A scripted agent's own terminal: how it is started on one, reads prompts from it and writes to it."""

import os
import re
import select
import sys
import tty
from collections.abc import Callable, Iterator

_READY = "\x1b[?2004hReady."  # it takes bracketed pastes
_SUBMISSION = re.compile(rb"\x1b\[200~(.*?)\x1b\[201~\r", re.DOTALL)


def command_for(script: str, *words: str) -> tuple[str, ...]:
    return sys.executable, "-I", "-m", f"host_agent.demo.{script}", *words


def prompts(bored_after: Callable[[], float | None] = lambda: None) -> Iterator[str | None]:
    """None after that many seconds without one."""
    tty.setraw(0)
    say(_READY)
    typed = b""
    while True:
        if not select.select([0], [], [], bored_after())[0]:
            yield None
            continue
        if not (data := os.read(0, 65536)):
            return
        typed += data
        while found := _SUBMISSION.search(typed):
            typed = typed[found.end() :]
            yield found[1].decode()


def say(text: str) -> None:
    os.write(1, re.sub(r"\r\n|\r|\n", "\r\n", text + "\n").encode())
