"""Ending a wait that could only time out, because the agent waited for is itself waiting."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from host_agent.access.party import Party
from host_agent.agents.directory import Directory
from host_agent.agents.registry import Registry
from host_agent.base.background import within
from host_agent.link.account import HERE
from host_agent.mail.message import Message
from host_agent.mail.receiving.gate_queue import GateQueue
from host_agent.mail.waits.outcomes import WaitEnd
from host_agent.store.events import EventLog
from shared.status import MessageKind

_RING_CHECK = 1.0  # seconds. A ring of waits must be seen twice, to give a message on its way time to come


class StandoffWatch:
    def __init__(self, gate: GateQueue, registry: Registry, directory: Directory, events: EventLog) -> None:
        self._gate = gate
        self._registry = registry
        self._directory = directory
        self._events = events

    def forget_waits(self) -> None:
        """At the daemon's start: the cards may name waits that ended with an earlier daemon."""
        for card in self._registry.cards():
            self._registry.change(card.id, waits_for=None)

    async def unless_stuck(self, waiter: Party, other: Party, wait: Coroutine[Any, Any, WaitEnd]) -> WaitEnd:
        if waiter.is_person:
            return await wait
        waiting, watching = asyncio.create_task(wait), asyncio.create_task(self._watch(waiter, other))
        try:
            await asyncio.wait([waiting, watching], return_when=asyncio.FIRST_COMPLETED)
            return waiting.result() if waiting.done() else watching.result()
        finally:
            waiting.cancel()
            watching.cancel()

    def incoming(self, waiter: Party, other: Party) -> list[Message]:
        """The messages for `waiter` from each agent that is waiting for it, or from `other` if it asks."""
        waiting = list(self._gate.next_for(waiter.address))
        senders = {
            message.sender.address
            for message in waiting
            if not message.sender.is_person
            and (message.awaited or (message.kind is MessageKind.REQUEST and message.sender.id == other.id))
        }
        return [message for message in waiting if message.sender.address in senders - {waiter.address}]

    async def _watch(self, waiter: Party, other: Party) -> WaitEnd:
        was_ring, is_published = False, False
        try:
            with self._events.watch(waiter.address) as changes:
                while not self.incoming(waiter, other):
                    with suppress(TimeoutError):
                        await within(changes.get(), _RING_CHECK)
                        continue
                    is_published = self._publish_wait(waiter, other.id)
                    if (is_ring := self._is_ring(waiter)) and was_ring:
                        break
                    was_ring = is_ring
            return WaitEnd.STANDOFF
        finally:
            if is_published:
                self._publish_wait(waiter, None)

    def _publish_wait(self, waiter: Party, waits_for: str | None) -> bool:
        return bool(self._registry.get(waiter.id) and self._registry.change(waiter.id, waits_for=waits_for))

    def _is_ring(self, waiter: Party) -> bool:
        waits_for = {card.id: card.waits_for for card in self._directory.cards() if card.waits_for}
        own = self._directory.get(HERE, waiter.id)
        agent = own.waits_for if own else None
        while agent and agent != waiter.id:
            agent = waits_for.pop(agent, None)
        return agent == waiter.id
