"""The demo's stand-in for a coding agent. It reads prompts from its terminal and runs real commands."""

import os
import re
import subprocess
import tty
from collections.abc import Iterator

_SUBMISSION = re.compile(rb"\x1b\[200~(.*?)\x1b\[201~\r", re.DOTALL)


def prompts() -> Iterator[str]:
    typed = b""
    while data := os.read(0, 65536):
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
    say("\x1b[?2004hReady.")
    for prompt in prompts():
        say(prompt)
        if request := re.search(r"longwire reply (\w+)", prompt):
            longwire("reply", request[1], "Looks good. One nit: the retry loop has no jitter.")
        elif errand := re.search(r"Ask (\w+): (.+)", prompt.replace("\r", "\n")):
            longwire("send", errand[1], errand[2], "--ask")


if __name__ == "__main__":
    main()
