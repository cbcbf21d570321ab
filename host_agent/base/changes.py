"""Waiting until something that another task changes has come to be true."""

import asyncio
from collections.abc import Callable
from contextlib import suppress


class Changes:
    """Its owner calls `notify` after each change. A wait that runs out of time returns, and doesn't raise."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def notify(self) -> None:
        """Wake those who wait now."""
        self._event.set()
        self._event.clear()

    async def next(self, timeout: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._event.wait()

    async def until(self, condition: Callable[[], object], timeout: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    await self._event.wait()
