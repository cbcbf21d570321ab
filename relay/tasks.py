"""An owner for background tasks, so that none outlives its purpose or fails unseen."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

log = logging.getLogger(__name__)


class Tasks:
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
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("task failed", exc_info=error, extra={"task": task.get_name()})
            self._on_failure()


class Lock:
    """A fair lock that holds no memory while it is free. An idle session has several."""

    __slots__ = ("_lock", "_users")

    def __init__(self) -> None:
        self._users = 0

    async def __aenter__(self) -> None:
        if not self._users:
            self._lock = asyncio.Lock()
        self._users += 1
        try:
            await self._lock.acquire()
        except BaseException:
            self._leave()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._lock.release()
        self._leave()

    def _leave(self) -> None:
        self._users -= 1
        if not self._users:
            del self._lock


async def until_one_fails(*loops: Coroutine[Any, Any, None]) -> None:
    """Run them side by side, and raise the first failure as it is."""
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
