"""Ends a turn that is failing and would never end by itself: some agents try again, or ask, for ever."""

import time
from contextlib import suppress

from host_agent.agents.terminal.answering import dialogs
from host_agent.agents.terminal.watching.watch import Watch
from host_agent.terminal.holder import wire
from host_agent.terminal.holder_link import HolderGone
from shared.status import AgentStatus

_RECOVERED = 30.0  # its notice goes away for a while between two rounds of attempts


async def give_up_when_due(watch: Watch) -> None:
    """Runs until the agent ends. A usage limit is not for this: it lasts until `unpause`."""
    since = last_seen = float("-inf")
    while not watch.console.exited:
        now, reading, wait = time.monotonic(), watch.screen.read(), None
        if reading.stop_keys and reading.status is not AgentStatus.PAUSED:
            since, last_seen = since if now < last_seen + _RECOVERED else now, now
            wait = min(max(since, watch.keys.last_at) + watch.kind.retry_patience - now, _RECOVERED / 2)
            if wait <= 0:
                with suppress(HolderGone):
                    await give_up(watch)
                wait = 1
        elif watch.shown.status is AgentStatus.IDLE:
            last_seen = float("-inf")
        await watch.news(wait)


async def give_up(watch: Watch) -> None:
    """Returns once the turn is over, or has had its time to end."""
    console, deadline, is_pressed = watch.console, time.monotonic() + dialogs.REACTION_TIMEOUT, False
    while watch.shown.status is not AgentStatus.IDLE and time.monotonic() < deadline and not console.exited:
        reading = watch.screen.read()
        if not is_pressed and (reading.stop_keys or reading.status is AgentStatus.PAUSED):
            keys = console.encode(reading.stop_keys or ["esc"])
            if is_pressed := await console.type_if_unchanged(wire.PRESS, keys):
                watch.last_turn.conclude(reading.ending)
        await watch.news(0.02)
