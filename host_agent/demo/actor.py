"""The office demo's stand-in for a coding agent. It plays a part, with real commands."""

import itertools
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable

from host_agent.demo.roles import PARTS, Action, Activity, DemoRole, Permission
from host_agent.demo.terminal import prompts, say

_HABITS = 20  # times, which keeps the team short of the loop guard


def play(part: DemoRole) -> None:
    opening: tuple[Action, ...] | None = part.opening
    habits = itertools.islice(itertools.cycle(part.habits), _HABITS)
    for prompt in prompts(bored_after=lambda: random.uniform(6, 14)):
        if prompt is None:
            if opening is None and (habit := next(habits, None)):
                act(Activity("Thinking", 2))
                act(("send", *habit, "--ask"))
            continue
        if opening is not None:
            for action in opening:
                if not act(action):
                    break
            opening = None
        for request in re.findall(r"Request from.*?longwire reply (\w+)", prompt, re.DOTALL):
            act(Activity("Looking into it", 2))
            act(("reply", request, part.answer))


def act(action: Action) -> bool:
    """Play one step, and return whether to go on."""
    if isinstance(action, Permission):
        os.write(1, f"{action.question} [y/N] ".encode())
        while (key := os.read(0, 1).lower()) not in (b"y", b"n", b"\r", b""):
            pass
        say("yes" if key == b"y" else "no")
        return key == b"y"
    if isinstance(action, Activity):
        end = time.monotonic() + action.seconds
        _spin(action.doing, lambda: time.monotonic() > end)
        return True
    null = subprocess.DEVNULL
    with subprocess.Popen(["longwire", *action], stdin=null, stdout=null, stderr=null) as command:
        _spin(f"longwire {' '.join(action[:2])}"[:60], lambda: command.poll() is not None)
    return command.returncode == 0


def _spin(doing: str, is_over: Callable[[], bool]) -> None:
    """Output is what tells Longwire that a generic agent is working."""
    for mark in itertools.cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"):
        if is_over():
            break
        os.write(1, f"\r\x1b[36m{mark}\x1b[0m {doing}".encode())
        time.sleep(0.08)
    say(f"\x1b[G\x1b[32m•\x1b[0m {doing}")


if __name__ == "__main__":
    play(PARTS[sys.argv[1]])
