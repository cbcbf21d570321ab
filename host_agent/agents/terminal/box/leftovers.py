"""Takes our own text back out of an agent's input box, and never a person's."""

import asyncio
import time

from host_agent.agents.terminal.status import NEEDS_A_PERSON
from host_agent.agents.terminal.watching.watch import Watch
from host_agent.terminal.holder import wire
from host_agent.terminal.holder_link import HolderGone
from shared.status import AgentStatus

_REACTION = 2.0
_DRAWN = 0.2
_MOST_ROUNDS = 64  # `clear_keys` may take away only so many lines


async def sweep(watch: Watch, submitting: asyncio.Lock) -> None:
    """Clear what an Esc, a refusal or a cancellation has left, whenever it shows. Runs until the exit."""

    def is_left() -> bool:
        """Its hook may tell of a turn while the screen still shows that prompt in the box."""
        return watch.screen.has_leftover and watch.shown.status is not AgentStatus.WORKING

    while not watch.console.exited:
        pause = watch.keys.until_pause
        if not is_left() or pause > 0:
            await watch.news(pause if is_left() else None)
            continue
        async with submitting:
            try:
                if is_left() and (await clear_box(watch) or watch.screen.has_leftover):
                    watch.note_own_text(None)  # what won't go shows as a draft, for a person to clear
            except HolderGone:
                return


async def clear_box(watch: Watch) -> bool:
    """For a box that holds only our text. True once it shows as empty."""
    console, edits = watch.console, watch.keys.edits
    await watch.foreground.probe()
    for _ in range(_MOST_ROUNDS):
        if watch.screen.read().box == "":
            return True
        if watch.keys.edits != edits or not _may_clear(watch):
            return False
        before = _picture(watch)
        if not await console.type_if_unchanged(wire.PRESS, console.encode(watch.kind.clear_keys)):
            await watch.news(0.02)
        elif not await _changes(watch, before):
            return False
    return False


def _may_clear(watch: Watch) -> bool:
    kind, status = watch.kind, watch.screen.read().status
    would_interrupt = status is not AgentStatus.IDLE and set(kind.clear_keys) & set(kind.interrupt_keys)
    is_elsewhere = watch.foreground.shell or status in NEEDS_A_PERSON  # the keys would not reach the box
    return bool(kind.clear_keys) and not (is_elsewhere or would_interrupt)


async def _changes(watch: Watch, before: object) -> bool:
    """Whether the box changes. Returns once that is empty, or stands still again."""
    latest, deadline = before, time.monotonic() + _REACTION
    while watch.screen.read().box != "" and (left := deadline - time.monotonic()) > 0:
        await watch.news(left)
        if latest is before and (current := _picture(watch)) != before:
            latest, deadline = current, time.monotonic() + _DRAWN
    return _picture(watch) != before


def _picture(watch: Watch) -> object:
    """A box that is not recognised is somewhere around the cursor."""
    view = watch.console.screen.view()
    return watch.screen.read().box, view.cursor, view.cursor_line
