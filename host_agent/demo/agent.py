"""The demo's stand-in for a coding agent. It reads prompts from its terminal and runs real commands."""

import re
import subprocess

from host_agent.demo.terminal import prompts, say


def longwire(*words: str) -> None:
    say("$ longwire " + " ".join(f'"{word}"' if " " in word else word for word in words))
    subprocess.run(["longwire", *words], stdin=subprocess.DEVNULL, capture_output=True, check=True)


def main() -> None:
    for prompt in filter(None, prompts()):
        if request := re.search(r"longwire reply (\w+)", prompt):
            longwire("reply", request[1], "Looks good. One nit: the retry loop has no jitter.")
        elif errand := re.search(r"Ask (\w+): (.+)", prompt.replace("\r", "\n")):
            longwire("send", errand[1], errand[2], "--ask")


if __name__ == "__main__":
    main()
