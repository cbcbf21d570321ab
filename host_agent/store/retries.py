"""The worker behind the follow-ups: it tries each piece of work until it succeeds."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field

from host_agent.base.background import BackgroundTasks
from host_agent.base.backoff import pauses
from host_agent.store.database import StorageFailed
from host_agent.store.events import EventLog
from shared.errors import ReportedError

log = logging.getLogger(__name__)

_PATIENCE = 60.0  # seconds of failing, after which the person is told
_LEAST_FAILURES = 3  # work that runs for hours may fail twice in that time and be well
_DISK_PAUSE = (0.5, 1.0)  # seconds; short, so that work goes on as soon as the disk has room


@dataclass
class _Work:
    purpose: str
    attempt: Callable[[], Awaitable[None]]
    delay: float
    is_wanted: bool = True  # it was asked for since its latest attempt began
    was_tried: asyncio.Event = field(default_factory=asyncio.Event)
    failures: int = 0  # in a row
    failing_since: float = 0.0
    complaint: str | None = None  # for the person, once it has failed for long enough
    was_announced: bool = False


class RetryWorker:
    """Each piece of work has a task of its own, so one that is slow or failing holds up no other."""

    def __init__(self, events: EventLog) -> None:
        self._events = events
        self._background = BackgroundTasks()
        self._work: dict[Hashable, _Work] = {}
        # Tasks start in this context, so that none inherits the rights of the caller who caused it.
        self._context: Context | None = None

    def start(self) -> None:
        self._context = copy_context()
        for key in self._work:
            self._spawn(key)

    async def close(self) -> None:
        self._context = None
        await self._background.close()

    def submit(
        self, key: Hashable, purpose: str, attempt: Callable[[], Awaitable[None]], delay: float = 0
    ) -> None:
        """Work with the same key never runs twice at once. If it is running, it runs again afterwards."""
        if work := self._work.get(key):
            work.is_wanted = True
            work.was_tried.clear()
        else:
            self._work[key] = _Work(purpose, attempt, delay)
            self._spawn(key)

    def is_wanted_again(self, key: Hashable) -> bool:
        return self._work[key].is_wanted

    async def until_tried(self, key: Hashable) -> None:
        if work := self._work.get(key):
            await work.was_tried.wait()

    def complaints(self) -> list[str]:
        return sorted({work.complaint for work in self._work.values() if work.complaint})

    def _spawn(self, key: Hashable) -> None:
        if self._context is not None:
            self._context.run(self._background.spawn, self._run(key), f"trying to {self._work[key].purpose}")

    async def _run(self, key: Hashable) -> None:
        work, waits = self._work[key], pauses()
        await asyncio.sleep(work.delay)
        while work.is_wanted:
            work.is_wanted = False
            try:
                await work.attempt()
            except (Exception, asyncio.CancelledError) as error:
                if _is_cancelled():  # otherwise something that the attempt awaited was
                    raise
                work.is_wanted = True
                work.was_tried.set()
                self._note_failure(work, error)
                is_the_disk = isinstance(error, StorageFailed)
                await asyncio.sleep(random.uniform(*_DISK_PAUSE) if is_the_disk else next(waits))
            else:
                work.failures, work.complaint, waits = 0, None, pauses()
        work.was_tried.set()
        del self._work[key]

    def _note_failure(self, work: _Work, error: BaseException) -> None:
        work.failures += 1
        if work.failures == 1:
            work.failing_since = time.monotonic()
            is_bug = not isinstance(error, ReportedError)
            log.warning("can't %s for now: %s", work.purpose, error, exc_info=is_bug)
        if work.failures < _LEAST_FAILURES or time.monotonic() - work.failing_since < _PATIENCE:
            return
        why = error.message if isinstance(error, ReportedError) else "`longwire logs` has the details."
        work.complaint = f"This host keeps failing to {work.purpose}, and goes on trying. {why}"
        if not work.was_announced:
            with suppress(StorageFailed):  # the next failure tries again
                self._events.announce("keeps_failing", work.complaint)
                work.was_announced = True


def _is_cancelled() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0
