"""Erases a cancelled message from a program's input, at once or when a dialog has uncovered it."""

import asyncio
from contextlib import suppress

from host_agent.agents.terminal import evidence, prompt_line
from host_agent.agents.terminal.monitoring.monitor import Monitor
from host_agent.agents.terminal.status import NEEDS_A_PERSON, QUIET
from host_agent.kind_support.view import View
from host_agent.terminal.holder import wire
from host_agent.terminal.holder_link import HolderGone

BACKSPACE = b"\x7f"
CHIP_LENGTH = 2  # one Backspace takes a whole chip, and a space may follow it
_TRIES = 3


async def sweep(monitor: Monitor, before: View, text: str) -> None:
    """Erase `text`. `before` is the screen without it. What this misses, the next message erases."""
    terminal, tried = monitor.terminal, set[str]()
    with suppress(HolderGone):
        while len(tried) < _TRIES and terminal.person.draft <= 1 and not terminal.exited:
            view = terminal.screen.view()
            pause = monitor.keys.until_pause
            is_new = (
                evidence.letters(view) not in tried and monitor.screen.read().status not in NEEDS_A_PERSON
            )
            if pause > 0 or not is_new or not (length := _to_erase(before, view, text)):
                await monitor.news(pause if pause > 0 else None)
            elif await terminal.type_if_unchanged(wire.PRESS, BACKSPACE * length):
                tried.add(evidence.letters(view))
                await asyncio.sleep(QUIET)
            else:
                await monitor.news(0.01)


def _to_erase(before: View, view: View, text: str) -> int:
    end, line = evidence.tail(text), prompt_line.up_to_cursor(view)[-1].rstrip()
    if evidence.is_last(view, end) if view.cursor_visible else evidence.has_appeared(before, view, text):
        is_folded = end not in evidence.words(*view.lines)
        return evidence.count_knocks(view) + (CHIP_LENGTH if is_folded else len(text))
    # A dialog that closes under the Backspaces has swallowed some of them, which leaves the text's start.
    shown, wanted = evidence.words(*prompt_line.up_to_cursor(view)), evidence.words(text)
    has_start = any(shown.endswith(wanted[:length]) for length in range(3, len(shown) + 1))
    if view.cursor_visible and (has_start or line.endswith(text[:3])):
        return len(text)
    return len(line) - len(line.rstrip(prompt_line.KNOCK).removesuffix(text[:2]))
