"""Ends an agent's turn with its kind's keys, as a person would."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from host_agent.agents.terminal.monitoring.monitor import Monitor
from shared.status import AgentStatus

_KEY_GAP = 0.3  # two Esc in one write would read as Alt+Esc
_SLOWEST_KEY = 2.0
_MOST_REPEATS = 3


async def interrupt(monitor: Monitor, press: Callable[[list[str]], Awaitable[None]]) -> None:
    keys, again, turn = monitor.kind.interrupt_keys, monitor.kind.interrupt_again, monitor.turns

    def is_over() -> bool:
        return monitor.shown.status is not AgentStatus.WORKING or monitor.turns != turn

    def asks_again() -> bool:
        return again in monitor.terminal.screen.text(monitor.terminal.screen.size[1])

    for index, key in enumerate(keys):
        if index:
            await asyncio.sleep(_KEY_GAP)
            await _until(monitor, lambda: is_over() or asks_again(), _SLOWEST_KEY)
        await press([key])
    # OpenCode forgets a first Esc five seconds after any earlier one, so the second may count as a first.
    for _ in range(_MOST_REPEATS if again else 0):
        await _until(monitor, is_over, _SLOWEST_KEY)
        if is_over():
            return
        await press([keys[-1]])


async def _until(monitor: Monitor, condition: Callable[[], bool], patience: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(patience):
            while not condition():
                await monitor.news(_KEY_GAP)
