"""Listing agents, waiting for them, and ending them."""

import asyncio
from contextlib import nullcontext

from msgspec.structs import replace

from host_agent.access.party import Party
from host_agent.access.targets import Targets
from host_agent.agents.card import SETTLED, Card
from host_agent.agents.crew import Crew
from host_agent.link.account import HERE
from host_agent.link.network import Network
from host_agent.mail.department import Mail
from host_agent.operations.call import STILL_WAITING, Answer, Call
from host_agent.operations.views import Views
from shared.errors import LongwireError
from shared.status import AgentStatus


class AgentOperations:
    def __init__(self, crew: Crew, mail: Mail, targets: Targets, views: Views, network: Network) -> None:
        self._directory = crew.directory
        self._lifecycle = crew.lifecycle
        self._mail = mail
        self._targets = targets
        self._views = views
        self._account = network.account
        self._link = network.link
        self._events = network.events

    async def list(self, call: Call, all: bool, tree: bool) -> Answer:
        await self._link.sync()
        cards = [
            card
            for card in self._directory.cards()
            if all or not (card.archived or (card.host != HERE and self._account.is_revoked(card.host)))
        ]
        cards.sort(key=lambda card: (card.host != HERE, self._account.name_of(card.host), card.created_at))
        unread = ", ".join(map(self._account.name_of, self._directory.unread_hosts()))
        hint = (
            f"The agents of {unread} will show once it has been online since this host joined."
            if unread
            else None
        )
        return Answer([self._views.agent(card) for card in cards], hint=hint)

    async def whoami(self, call: Call) -> Answer:
        card = self._directory.get(HERE, call.caller.id)
        return Answer(self._views.agent(card) if card else self._views.party(call.caller))

    async def wait(self, call: Call, target: str, until: str | None, timeout: float) -> Answer:
        card, goal = await self._targets.resolve(target, call.caller), AgentStatus(until or "idle")
        if card.id == call.caller.id:
            raise LongwireError(
                "not_allowed", "An agent can't settle while it waits for itself. End your turn."
            )
        with self._mail.waiters.settling(Party.of(card)) if goal in SETTLED else nullcontext():
            card, reached = await call.while_connected(self._wait(card, goal, timeout))
        name, status, hint = self._targets.describe(card), 0, None
        if not reached and card.status is AgentStatus.BLOCKED and self._is_current(card):
            status = STILL_WAITING if until else 0
            hint = f"{name} is blocked at a dialog, which `longwire read {name}` shows."
        elif not reached and card.status is AgentStatus.EXITED and self._is_current(card):
            raise LongwireError(
                "agent_not_ready", f"{name} has exited. Start it with `longwire resume {name}`."
            )
        elif not reached:
            seen = f"is {card.status}" if self._is_current(card) else "is on a host that is offline"
            status, hint = (
                STILL_WAITING,
                f"The wait timed out, and {name} {seen}. Run it again to go on waiting.",
            )
        return Answer(self._views.agent(card) | {"hint": hint}, status, hint)

    async def stop(self, call: Call, target: Card) -> Answer:
        return Answer(self._views.agent(await self._lifecycle.stop(target.id)))

    async def rename(self, call: Call, target: Card, name: str | None, clear: bool) -> Answer:
        if clear == (name is not None):
            raise LongwireError("usage", "Give either a new name or --clear.")
        return Answer(self._views.agent(self._lifecycle.rename(target.id, name)))

    async def archive(self, call: Call, target: Card) -> Answer:
        return Answer(self._views.agent(await self._lifecycle.archive(target.id)))

    async def delete(self, call: Call, target: Card, yes: bool) -> Answer:
        await call.confirm(f"Stop {self._targets.describe(target)} and forget it? Its work stays.", yes=yes)
        return Answer(self._views.agent(await self._lifecycle.delete(target.id)) | {"deleted": True})

    async def _wait(self, card: Card, goal: AgentStatus, timeout: float) -> tuple[Card, bool]:
        """Each card in turn is judged, so that a status that lasts a moment still counts."""
        if card.host != HERE:
            await self._link.sync()
        card, agent = self._directory.get(card.host, card.id) or card, Party.of(card)
        first_turn = card.turns
        with self._events.watch(card.id, card.host, agent.address) as changes:
            try:
                async with asyncio.timeout(timeout):
                    while True:
                        if self._is_current(card):
                            if self._has_reached(card, goal, first_turn):
                                return card, True
                            if (
                                card.status in (AgentStatus.BLOCKED, AgentStatus.EXITED)
                                and goal is not AgentStatus.EXITED
                            ):
                                return card, False
                        self._account.check_not_revoked(card.host)
                        change = await changes.get()
                        if change.subject == card.id:
                            card = change.data or replace(card, status=AgentStatus.EXITED)
            except TimeoutError:
                return card, False

    def _has_reached(self, card: Card, goal: AgentStatus, first_turn: int) -> bool:
        if goal is AgentStatus.WORKING:
            return card.status is goal or card.turns > first_turn
        if goal not in SETTLED:
            return card.status is goal
        # An idle agent whose next message is about to be typed has not settled.
        if card.status not in SETTLED or (
            not card.hold and self._mail.ledger.has_mail(Party.of(card).address)
        ):
            return False
        return goal is AgentStatus.IDLE or card.status is goal or card.turns > first_turn

    def _is_current(self, card: Card) -> bool:
        return card.host == HERE or self._account.state_of(card.host) == "online"
