"""An owner for background tasks, so that none outlives its purpose or fails unseen.

The host has a class of its own for this, since `shared` has no asyncio. The host's only logs a failure; this
one also tells its owner, which ends the session or the replica that the task served.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

log = logging.getLogger(__name__)


class BackgroundTasks:
    def __init__(self, on_failure: Callable[[], object] = lambda: None) -> None:
        self._running: set[asyncio.Task[None]] = set()
        self._on_failure = on_failure

    def spawn(self, work: Coroutine[Any, Any, None], name: str) -> None:
        task = asyncio.create_task(work, name=name)
        self._running.add(task)
        task.add_done_callback(self._finished)

    async def close(self, grace: float = 0) -> None:
        """Give the tasks `grace` seconds to finish, then cancel the rest and wait for them."""
        if grace and self._running:
            await asyncio.wait(self._running, timeout=grace)
        while self._running:
            self.cancel()
            await asyncio.wait(self._running)

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("task failed", exc_info=error, extra={"task": task.get_name()})
            self._on_failure()


async def until_one_fails(*loops: Coroutine[Any, Any, None]) -> None:
    """Run the loops side by side, and raise the first failure as it is."""
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def ignore_failure(future: asyncio.Future[Any]) -> None:
    """Keep asyncio from logging the failure of a future that nobody may await."""
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
