"""Takes our own text back out of an agent's input box, and never a person's."""

import asyncio
import time

from host_agent.agents.terminal.monitoring.monitor import Monitor
from host_agent.agents.terminal.status import NEEDS_A_PERSON
from host_agent.terminal.holder import wire
from host_agent.terminal.holder_link import HolderGone
from shared.status import AgentStatus

_REACTION = 2.0
_DRAWN = 0.2
_MOST_ROUNDS = 64  # `clear_keys` may take away only so many lines


async def sweep(monitor: Monitor, submitting: asyncio.Lock) -> None:
    """Clear what an Esc, a refusal or a cancellation has left, whenever it shows. Runs until the exit."""

    def is_left() -> bool:
        """A hook may report a turn while the screen still shows that turn's prompt in the box."""
        return monitor.screen.has_leftover and monitor.shown.status is not AgentStatus.WORKING

    while not monitor.terminal.exited:
        pause = monitor.keys.until_pause
        if not is_left() or pause > 0:
            await monitor.news(pause if is_left() else None)
            continue
        async with submitting:
            try:
                if is_left() and (await clear_box(monitor) or monitor.screen.has_leftover):
                    monitor.note_own_text(None)  # what won't go shows as a draft, for a person to clear
            except HolderGone:
                return


async def clear_box(monitor: Monitor) -> bool:
    """Clear a box that holds only our text. True once it shows as empty."""
    terminal, edits = monitor.terminal, monitor.keys.edits
    await monitor.foreground.probe()
    for _ in range(_MOST_ROUNDS):
        if monitor.screen.read().box == "":
            return True
        if monitor.keys.edits != edits or not _may_clear(monitor):
            return False
        before = _picture(monitor)
        if not await terminal.type_if_unchanged(wire.PRESS, terminal.encode(monitor.kind.clear_keys)):
            await monitor.news(0.02)
        elif not await _changes(monitor, before):
            return False
    return False


def _may_clear(monitor: Monitor) -> bool:
    kind, status = monitor.kind, monitor.screen.read().status
    would_interrupt = status is not AgentStatus.IDLE and set(kind.clear_keys) & set(kind.interrupt_keys)
    is_elsewhere = monitor.foreground.shell or status in NEEDS_A_PERSON  # the keys would not reach the box
    return bool(kind.clear_keys) and not (is_elsewhere or would_interrupt)


async def _changes(monitor: Monitor, before: object) -> bool:
    """Wait until the box is empty or stands still again, and say whether it has changed."""
    latest, deadline = before, time.monotonic() + _REACTION
    while monitor.screen.read().box != "" and (left := deadline - time.monotonic()) > 0:
        await monitor.news(left)
        if latest is before and (current := _picture(monitor)) != before:
            latest, deadline = current, time.monotonic() + _DRAWN
    return _picture(monitor) != before


def _picture(monitor: Monitor) -> object:
    """What is compared to see a change. An unrecognised box is somewhere around the cursor."""
    view = monitor.terminal.screen.view()
    return monitor.screen.read().box, view.cursor, view.cursor_line
