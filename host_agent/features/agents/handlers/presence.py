"""Noticing that an agent which Longwire doesn't run has gone, by the connection that its MCP server holds."""

import asyncio
from collections import Counter
from contextlib import suppress

from host_agent.agents import gate
from host_agent.agents.card import EXTERNAL, Card
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import OwnCardChanged, Registry
from host_agent.base.channel import Closed
from host_agent.base.clock import now
from host_agent.features.agents.commands import StayPresent
from host_agent.operations.call import Answer, Call
from shared.status import AgentStatus

_TO_COME_BACK = 3.0  # seconds; a server looks for a new daemon once a second


class PresenceOperations:
    """An MCP server speaks for whichever agent has its name, so connections are counted by name."""

    def __init__(self, registry: Registry, lifecycle: Lifecycle) -> None:
        self._registry = registry
        self._lifecycle = lifecycle
        self._servers: Counter[str | None] = Counter()  # two windows of an editor may share a name
        self._changed = asyncio.Event()

    async def presence(self, call: Call, args: StayPresent) -> Answer[None]:
        """This brings back no agent that was stopped, archived or deleted, as a call of its own would."""
        self._servers[args.name] += 1
        try:
            card = self._registry.named(args.name)
            if card and card.interface == EXTERNAL and not card.stopped:
                self._review(self._lifecycle.join(args.name, card.cwd))
            await call.tell({"present": True})
            with suppress(Closed):
                await call.follow(lambda *_: None)
        finally:
            self._servers -= Counter([args.name])
            self._changed.set()
        return Answer(None)

    async def notice_departures(self) -> None:
        """An agent may also have left while no daemon ran."""
        if any(self._registry.setup(card.id).has_server for card in self._joined()):
            await asyncio.sleep(_TO_COME_BACK)
        while True:
            self._changed.clear()
            for card in self._joined():
                self._review(card)
            await self._changed.wait()

    def card_changed(self, event: OwnCardChanged) -> None:
        if event.card and event.card.interface == EXTERNAL:
            self._changed.set()

    def _joined(self) -> list[Card]:
        return [card for card in self._registry.cards() if card.interface == EXTERNAL]

    def _review(self, card: Card) -> None:
        """An agent that has left counts as exited but not stopped, so its children and messages stay."""
        has_server = card.name in self._servers
        has_left = self._registry.setup(card.id).has_server and not has_server
        if has_left and card.status is not AgentStatus.EXITED:
            self._registry.change(
                card.id, status=AgentStatus.EXITED, hold=gate.EXITED.code, exit_code=0, exited_at=now()
            )
        self._registry.change_setup(card.id, has_server=has_server)
