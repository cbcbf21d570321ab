"""An owner for background tasks, so that none is forgotten and no failure goes unseen."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from shared.errors import ReportedError

log = logging.getLogger(__name__)
T = TypeVar("T")


class BackgroundTasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T], name: str) -> asyncio.Task[T]:
        task = asyncio.create_task(work, name=name)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def keep(self, work: Callable[[], Coroutine[Any, Any, None]], name: str) -> None:
        """Run work that never ends, and start it again after a failure such as a full disk."""

        async def again_and_again() -> None:
            while True:
                try:
                    await work()
                except ReportedError as error:
                    log.error("%s failed, and will start again: %s", name, error)
                except Exception:
                    log.exception("%s failed, and will start again", name)
                await asyncio.sleep(5)

        self.spawn(again_and_again(), name)

    async def close(self) -> None:
        """Cancel every task but the caller's own, and wait until they have ended."""
        while others := self._running - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others)
            self._running -= others

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("%s failed", task.get_name(), exc_info=error)


async def within(work: Awaitable[T], seconds: float | None) -> T:
    """As `asyncio.wait_for`, which in Python 3.11 swallows a cancellation that comes as `work` ends."""
    async with asyncio.timeout(seconds):
        return await work


async def to_its_end(work: Awaitable[T]) -> T:
    """A cancellation waits until `work` has ended."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise
