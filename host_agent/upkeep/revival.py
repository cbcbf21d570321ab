"""Resuming, after a reboot, the agents that asked for it."""

from contextlib import suppress

import psutil

from host_agent.agents.card import Card
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import Registry
from host_agent.base.clock import now
from host_agent.link.parts import LinkParts
from host_agent.store.database import StorageFailed
from shared.errors import ReportedError
from shared.status import AgentStatus

_SAME_BOOT = 5  # seconds; the time of boot is worked out from the clock, and moves with it
_SHUTDOWN = 10_000  # a shutdown may end an agent this long before it stops the daemon


class Revival:
    def __init__(self, registry: Registry, lifecycle: Lifecycle, network: LinkParts) -> None:
        self._registry = registry
        self._lifecycle = lifecycle
        self._database = network.database
        self._events = network.events

    def before_reconnecting(self) -> list[str]:
        """Those that a reboot ended. They are kept on disk until each has had its try."""
        owed = self._database.get("to_revive", list[str]) or []
        boot, last_boot = int(psutil.boot_time()), self._database.get("boot", int)
        if last_boot is None or abs(boot - last_boot) > _SAME_BOOT:
            stop = self._database.get("stopped_at", int) or 0
            owed += [
                card.id
                for card in self._registry.cards()
                if self._is_wanted(card) and (not card.exited_at or 0 <= stop - card.exited_at < _SHUTDOWN)
            ]
            with suppress(StorageFailed), self._database.transaction():  # a full disk must not stop the start
                self._database.put("to_revive", owed)
                self._database.put("boot", boot)
        return list(dict.fromkeys(owed))

    async def resume(self, agents: list[str]) -> None:
        for index, agent in enumerate(agents):
            card = self._registry.get(agent)
            if card and card.status is AgentStatus.EXITED and self._is_wanted(card):
                try:
                    await self._lifecycle.resume(agent, {})
                    self._events.announce("revived", f"{card.label} was resumed after a reboot.")
                except ReportedError as error:
                    text = f"{card.label} was not resumed after a reboot. {error.message}"
                    self._events.announce("not_revived", text)
            self._database.put("to_revive", agents[index + 1 :])

    def note_stop(self) -> None:
        if any(map(self._is_wanted, self._registry.cards())):
            with suppress(StorageFailed):
                self._database.put("stopped_at", now())

    def _is_wanted(self, card: Card) -> bool:
        return self._registry.setup(card.id).revive and not card.stopped and not card.archived
