"""Listing agents, waiting for them, and ending them."""

from collections.abc import Callable, Iterable, Iterator

from host_agent.access.targets import Targets
from host_agent.agents.card import Card
from host_agent.agents.parts import AgentParts
from host_agent.agents.registry import Registry
from host_agent.link.account import HERE
from host_agent.link.parts import LinkParts
from host_agent.operations.call import Answer, Call
from host_agent.operations.listing import Listing
from host_agent.operations.views import Views
from host_agent.operations.waits import Waits
from shared.errors import LongwireError


class LifecycleOperations:
    def __init__(
        self,
        crew: AgentParts,
        waits: Waits,
        targets: Targets,
        listing: Listing,
        roles_by_holder: Callable[[], dict[str, list[str]]],
        views: Views,
        network: LinkParts,
    ) -> None:
        self._directory = crew.directory
        self._lifecycle = crew.lifecycle
        self._permissions = crew.permissions
        self._stop_cascade = crew.stop_cascade
        self._background_work = crew.background_work
        self._registry = crew.registry
        self._waits = waits
        self._listing = listing
        self._roles_by_holder = roles_by_holder
        self._targets = targets
        self._views = views
        self._account = network.account
        self._link = network.link

    async def list(self, call: Call, all: bool, tree: bool) -> Answer:
        await self._background_work.drop_ended()
        await self._link.sync()
        unread = ", ".join(map(self._account.name_of, self._directory.unread_hosts()))
        hint = (
            f"The agents of {unread} will show once it has been online since this host joined."
            if unread
            else None
        )
        agents = self._listing.agents(call.caller, self._roles_by_holder(), all=all)
        return Answer(agents, hint=hint or self._listing.withheld())

    async def whoami(self, call: Call) -> Answer:
        card = self._directory.get(HERE, call.caller.id)
        return Answer(self._views.agent(card) if card else self._views.party(call.caller))

    async def wait(self, call: Call, target: str, until: str | None, timeout: float) -> Answer:
        card = await self._targets.resolve(target, call.caller)
        if card.id == call.caller.id:
            raise LongwireError(
                "not_allowed", "An agent can't settle while it waits for itself. End your turn."
            )
        return await self._waits.for_agent(call, card, until, timeout)

    async def stop(self, call: Call, target: Card, all: bool) -> Answer:
        return await self._ended(await self._lifecycle.stop(target.id, detached_too=all))

    async def rename(self, call: Call, target: Card, name: str | None, clear: bool) -> Answer:
        if clear == (name is not None):
            raise LongwireError("usage", "Give either a new name or --clear.")
        return Answer(self._views.agent(self._lifecycle.rename(target.id, name)))

    async def archive(self, call: Call, target: Card, all: bool) -> Answer:
        return await self._ended(await self._lifecycle.archive(target.id, detached_too=all))

    async def delete(self, call: Call, target: Card, all: bool, yes: bool) -> Answer:
        await call.confirm(f"Stop {self._targets.describe(target)} and forget it? Its work stays.", yes=yes)
        answer = await self._ended(await self._lifecycle.delete(target.id, detached_too=all))
        return Answer(answer.result | {"deleted": True}, hint=answer.hint)

    async def _ended(self, card: Card) -> Answer:
        await self._stop_cascade.settled(card.id)
        descendants = [each for each in self._registry.cards() if card.id in each.ancestors and each.stopped]
        hints = [what_is_left([card, *descendants], self._registry), *self._out_of_reach(card)]
        return Answer(self._views.agent(card), hint=" ".join(filter(None, hints)) or None)

    def _out_of_reach(self, ancestor: Card) -> Iterator[str]:
        """For each of its descendants that the stop doesn't reach now."""
        for card in self._directory.cards():
            if ancestor.id not in card.ancestors or card.host == HERE or card.exited_at:
                continue
            name = self._targets.describe(card)
            if not self._permissions.is_let(card.host, "control"):
                yield f"{name} goes on: its host doesn't let this one stop it."
            elif self._account.state_of(card.host) == "offline":
                yield f"{name} may still be running: it stops once its host hears of this."


def what_is_left(cards: Iterable[Card], registry: Registry) -> str | None:
    """A name may be another agent's too, on another host or since an `archive`, so the command has the id."""
    sentences = [
        f"{card.label} left running: {', '.join(map(str, card.left_running))}. "
        + (f"`longwire stop {card.id[:8]} --all` ends that too." if registry.get(card.id) else "")
        for card in cards
        if card.left_running
    ]
    return "\n".join(sentences).strip() or None
