"""Resuming, after a reboot, the agents that were configured with `--revive`."""

import asyncio
from contextlib import suppress

import psutil

from host_agent.agents.card import Card
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import Registry
from host_agent.base.clock import now
from host_agent.store.database import Database, StorageFailed
from host_agent.store.events import EventLog
from host_agent.store.follow_ups import FollowUp, FollowUps
from shared.errors import LongwireError
from shared.status import AgentStatus

REVIVE = FollowUp("revive", str, "resume an agent after a reboot")

_SAME_BOOT = 5  # seconds; the time of boot is worked out from the clock, and moves with it
_SHUTDOWN = 10_000  # a shutdown may end an agent this long before it stops the daemon


class RebootResumer:
    def __init__(
        self,
        registry: Registry,
        lifecycle: Lifecycle,
        database: Database,
        events: EventLog,
        follow_ups: FollowUps,
    ) -> None:
        self._registry = registry
        self._lifecycle = lifecycle
        self._database = database
        self._events = events
        self._follow_ups = follow_ups
        self._is_listening = asyncio.Event()
        self._one_at_a_time = asyncio.Lock()

    def notice_reboot(self) -> None:
        """Call this before reconnecting to the agents, which marks all that a reboot ended as exited."""
        boot, last_boot = int(psutil.boot_time()), self._database.get("boot", int)
        if last_boot is None or abs(boot - last_boot) > _SAME_BOOT:
            stop = self._database.get("stopped_at", int) or 0
            ended = tuple(
                card.id
                for card in self._registry.cards()
                if self._is_wanted(card) and (not card.exited_at or 0 <= stop - card.exited_at < _SHUTDOWN)
            )
            self._follow_ups.write_from_memory("a reboot", self._record_reboot, boot, ended)

    def begin(self) -> None:
        """Call this once the daemon listens, since a resumed agent calls it."""
        self._is_listening.set()

    async def revive(self, agent: str) -> None:
        await self._is_listening.wait()
        async with self._one_at_a_time:
            card = self._registry.get(agent)
            if card and card.status is AgentStatus.EXITED and self._is_wanted(card):
                try:
                    await self._lifecycle.resume(agent, {})
                    self._events.announce("revived", f"{card.label} was resumed after a reboot.")
                except LongwireError as error:
                    text = f"{card.label} was not resumed after a reboot. {error.message}"
                    self._events.announce("not_revived", text)

    def note_stop(self) -> None:
        if any(map(self._is_wanted, self._registry.cards())):
            with suppress(StorageFailed):  # a full disk must not keep the daemon from stopping
                self._database.put("stopped_at", now())

    def _record_reboot(self, boot: int, ended: tuple[str, ...]) -> None:
        with self._database.transaction():
            self._database.put("boot", boot)
            for agent in ended:
                self._follow_ups.add(REVIVE, agent)

    def _is_wanted(self, card: Card) -> bool:
        return self._registry.setup(card.id).revive and not card.stopped and not card.archived
