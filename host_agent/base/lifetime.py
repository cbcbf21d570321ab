"""What runs with the daemon. Wiring says so here before the daemon starts."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from host_agent.base.background import BackgroundTasks


class Lifetime:
    def __init__(self, background: BackgroundTasks) -> None:
        self._background = background
        self._starting: list[Callable[[], object]] = []
        self._stopping: list[Callable[[], Awaitable[None]]] = []

    def on_start(self, step: Callable[[], object]) -> None:
        """`step` runs once the agents are reconnected, and before the relay is dialled."""
        self._starting.append(step)

    def keep(self, work: Callable[[], Coroutine[Any, Any, None]], name: str) -> None:
        """`work` runs for as long as the daemon does, and starts again if it fails."""
        self.on_start(lambda: self._background.keep(work, name))

    def on_stop(self, step: Callable[[], Awaitable[None]]) -> None:
        """`step` runs before the background tasks are cancelled. The last one added goes first."""
        self._stopping.append(step)

    def start(self) -> None:
        for step in self._starting:
            step()

    async def stop(self) -> None:
        for step in reversed(self._stopping):
            await step()
        await self._background.close()
