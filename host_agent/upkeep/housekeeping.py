"""The daemon's chores of every minute: pruning, giving back space, and checking for damage."""

import asyncio
import ctypes
import gc
from contextlib import suppress

from host_agent.agents.files import AgentFiles
from host_agent.agents.registry import OwnCardChanged
from host_agent.agents.supervisor import Supervisor
from host_agent.base.background import within
from host_agent.base.clock import now
from host_agent.link.calls import Calls
from host_agent.store.damage import Damaged, inspect
from host_agent.store.database import Database
from host_agent.upkeep.retention import BREATH, Retention
from shared import limits

_EVERY = 60.0
_KEEP_SCREEN = limits.MINUTE  # in memory, after its agent has exited
_INSPECT_EVERY = limits.DAY
_INSPECT_PATIENCE = 20.0  # a daemon that is stopping waits this long for the thread at most
_LIBC = ctypes.CDLL(None)


class Housekeeping:
    def __init__(
        self,
        retention: Retention,
        database: Database,
        calls: Calls,
        files: AgentFiles,
        supervisor: Supervisor,
    ) -> None:
        self._retention = retention
        self._database = database
        self._calls = calls
        self._files = files
        self._supervisor = supervisor
        self._inspected_at = now()
        self._collections_due = 0
        self._due = asyncio.Event()

    async def run(self) -> None:
        while True:
            self._due.clear()
            await self._round()
            with suppress(TimeoutError):
                await within(self._due.wait(), _EVERY)

    def hurry(self) -> None:
        self._due.set()

    def card_changed(self, event: OwnCardChanged) -> None:
        """A screen's megabytes are outside Python's heap, so its collector must be asked to free them."""
        if event.card is None or event.card.exited_at:
            self._collections_due = 3  # the screen is let go within that many rounds

    async def _round(self) -> None:
        self._calls.prune()
        self._files.trim_logs()
        await self._supervisor.release_exited(now() - _KEEP_SCREEN)
        await self._retention.forget_the_past()
        while self._database.shrink():
            await asyncio.sleep(BREATH)
        if self._collections_due:
            self._collections_due -= 1
            gc.collect()
        await self._inspect()
        _return_free_memory()

    async def _inspect(self) -> None:
        if now() - self._inspected_at > _INSPECT_EVERY:
            self._inspected_at = now()
            try:
                await asyncio.to_thread(inspect, self._database.path, _INSPECT_PATIENCE)
            except Damaged as damage:
                self._database.condemn(damage)


def _return_free_memory() -> None:
    """glibc keeps what large bodies and threads have freed, unless it is asked to return it."""
    with suppress(AttributeError):
        _LIBC.malloc_trim(0)
