"""Stopping an agent stops those that it opened, on every host.

A card counts the times that its agent was stopped, and holds the counts that its ancestors had when it
started. So a host that was away sees from the directory alone that one of them was stopped meanwhile, even if
it has been resumed since.
"""

import asyncio
from functools import partial

from host_agent.agents.card import Card
from host_agent.agents.directory import Directory, StopsChanged
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import OwnCardChanged, Registry
from host_agent.base.background import BackgroundTasks
from host_agent.link.permissions import AccessChanged
from host_agent.store.arrears import despite_full_disk
from host_agent.store.events import EventLog


class StopCascade:
    def __init__(
        self, registry: Registry, directory: Directory, lifecycle: Lifecycle, events: EventLog
    ) -> None:
        self._registry = registry
        self._directory = directory
        self._lifecycle = lifecycle
        self._tasks = BackgroundTasks()
        self._stopping: dict[str, asyncio.Task[Card]] = {}
        events.listen(
            OwnCardChanged, lambda event: self._changed(event.agent, event.card.stops if event.card else None)
        )
        events.listen(AccessChanged, lambda _: self.catch_up())
        events.listen(StopsChanged, lambda event: self._changed(event.agent, event.stops))

    def catch_up(self) -> None:
        for agent, stops in self._directory.stops().items():
            self._changed(agent, stops)

    def forgive(self, card: Card) -> None:
        """An agent that is resumed on purpose is not stopped again for what is past."""
        stops = {id: count for id, count in self._directory.stops().items() if id in card.ancestors}
        self._registry.change(card.id, ancestors=card.ancestors | stops)

    async def settled(self, agent: str) -> None:
        """Wait until this host has stopped its descendants."""
        cards = [card for card in self._registry.cards() if agent in card.ancestors]
        if stopping := [self._stopping[card.id] for card in cards if card.id in self._stopping]:
            await asyncio.wait(stopping)

    async def close(self) -> None:
        await self._tasks.close()

    def _changed(self, ancestor: str, stops: int | None) -> None:
        """With no count, it has been deleted."""
        if stops == 0:
            return
        for card in self._registry.cards():
            known = card.ancestors.get(ancestor)
            is_orphan = known is not None and (stops is None or stops > known)
            if is_orphan and not card.stopped and card.id not in self._stopping:
                self._stopping[card.id] = self._tasks.spawn(self._stop(card.id), "stopping a child")

    async def _stop(self, agent: str) -> Card:
        try:
            return await despite_full_disk("a child's stop", partial(self._lifecycle.stop, agent))
        finally:
            del self._stopping[agent]
