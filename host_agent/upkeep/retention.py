"""Forgetting what is older than the `history` settings allow. `docs/internals/storage.md` has the rules."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from host_agent.agents.lifecycle import Lifecycle
from host_agent.base.clock import now
from host_agent.base.settings import SettingsFile
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from host_agent.upkeep.clock_watch import ClockWatch
from shared import limits

BREATH = 0.01  # seconds between two steps, so that commands and messages go first
_LEAST_HISTORY = limits.DAY  # kept even in a database that is too large: news, and what may yet get a reply


class OldMail(Protocol):
    """Each method does a little of its work, and returns whether there may be more."""

    def prune(self, keep: int) -> bool: ...

    def expire_unread(self, before: int) -> bool: ...


class Retention:
    def __init__(
        self,
        database: Database,
        events: EventLog,
        settings: SettingsFile,
        clock: ClockWatch,
        lifecycle: Lifecycle,
        mail: OldMail,
    ) -> None:
        self._database = database
        self._events = events
        self._settings = settings
        self._clock = clock
        self._lifecycle = lifecycle
        self._mail = mail
        self._pruners: list[Callable[[int], None]] = []

    def add(self, prune: Callable[[int], None]) -> None:
        """`prune` is given the time before which history is forgotten."""
        self._pruners.append(prune)

    async def forget_the_past(self) -> None:
        if not self._clock.is_sound():
            return
        history = self._settings.current.history
        keep = history.keep_millis
        for prune in self._pruners:
            prune(now() - keep)
        await self._lifecycle.prune(now() - history.keep_agents_millis)
        while self._mail.expire_unread(now() - keep):
            await asyncio.sleep(BREATH)
        await self._forget_history(keep)
        while self._database.bytes_used() > history.max_mib * limits.MIB and keep > _LEAST_HISTORY:
            await self._forget_history(keep := max(keep * 3 // 4, _LEAST_HISTORY))

    async def _forget_history(self, keep: int) -> None:
        while self._events.prune(now() - keep) | self._mail.prune(keep):
            await asyncio.sleep(BREATH)
