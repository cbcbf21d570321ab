"""The demo's stand-in for a coding agent. It reads prompts from its terminal and runs real commands."""

import os
import re
import select
import subprocess
import tty
from collections.abc import Callable, Iterator

READY = "\x1b[?2004hReady."  # it takes bracketed pastes
_SUBMISSION = re.compile(rb"\x1b\[200~(.*?)\x1b\[201~\r", re.DOTALL)


def prompts(bored_after: Callable[[], float | None] = lambda: None) -> Iterator[str | None]:
    """None after that many seconds without one."""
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


def longwire(*words: str) -> None:
    say("$ longwire " + " ".join(f'"{word}"' if " " in word else word for word in words))
    subprocess.run(["longwire", *words], stdin=subprocess.DEVNULL, capture_output=True, check=True)


def main() -> None:
    tty.setraw(0)
    say(READY)
    for prompt in filter(None, prompts()):
        say(prompt)
        if request := re.search(r"longwire reply (\w+)", prompt):
            longwire("reply", request[1], "Looks good. One nit: the retry loop has no jitter.")
        elif errand := re.search(r"Ask (\w+): (.+)", prompt.replace("\r", "\n")):
            longwire("send", errand[1], errand[2], "--ask")


if __name__ == "__main__":
    main()
