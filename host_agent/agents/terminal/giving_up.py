"""Ends a turn that is failing and would never end by itself: some agents try again, or ask, for ever."""

import time
from contextlib import suppress

from host_agent.agents.terminal.answering import dialogs
from host_agent.agents.terminal.monitoring.monitor import Monitor
from host_agent.terminal.holder import wire
from host_agent.terminal.holder_link import HolderGone
from shared.status import AgentStatus

_RECOVERED = 30.0  # an agent's notice of failure goes away for a while between two attempts


async def give_up_when_due(monitor: Monitor) -> None:
    """End each turn that has been failing for too long. A usage limit is left alone until `unpause`."""
    since = last_seen = float("-inf")
    while not monitor.terminal.exited:
        now, reading, wait = time.monotonic(), monitor.screen.read(), None
        if reading.stop_keys and reading.status is not AgentStatus.PAUSED:
            since, last_seen = since if now < last_seen + _RECOVERED else now, now
            wait = min(max(since, monitor.keys.last_at) + monitor.kind.retry_patience - now, _RECOVERED / 2)
            if wait <= 0:
                with suppress(HolderGone):
                    await give_up(monitor)
                wait = 1
        elif monitor.shown.status is AgentStatus.IDLE:
            last_seen = float("-inf")
        await monitor.news(wait)


async def give_up(monitor: Monitor) -> None:
    """Returns once the turn is over, or has had its time to end."""
    terminal, deadline, is_pressed = monitor.terminal, time.monotonic() + dialogs.REACTION_TIMEOUT, False
    while (
        monitor.shown.status is not AgentStatus.IDLE and time.monotonic() < deadline and not terminal.exited
    ):
        reading = monitor.screen.read()
        if not is_pressed and (reading.stop_keys or reading.status is AgentStatus.PAUSED):
            keys = terminal.encode(reading.stop_keys or ["esc"])
            if is_pressed := await terminal.type_if_unchanged(wire.PRESS, keys):
                monitor.last_turn.conclude(reading.ending)
        await monitor.news(0.02)
