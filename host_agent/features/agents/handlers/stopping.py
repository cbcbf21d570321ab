"""Ending an agent, and saying what of it goes on."""

from collections.abc import Iterator

from host_agent.access.targets import Targets
from host_agent.agents.card import Card
from host_agent.agents.directory import Directory
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import Registry
from host_agent.agents.stop_cascade import StopCascade
from host_agent.features.agents.commands import ArchiveAgent, DeleteAgent, StopAgent
from host_agent.features.agents.results import DeletedAgent
from host_agent.link.account import HERE, Account
from host_agent.link.permissions import HostPermissions
from host_agent.operations.call import Answer, Call
from host_agent.operations.left_running import what_is_left
from host_agent.operations.results import AgentView
from host_agent.operations.views import Views


class StoppingOperations:
    def __init__(
        self,
        lifecycle: Lifecycle,
        stop_cascade: StopCascade,
        registry: Registry,
        directory: Directory,
        permissions: HostPermissions,
        account: Account,
        targets: Targets,
        views: Views,
    ) -> None:
        self._lifecycle = lifecycle
        self._stop_cascade = stop_cascade
        self._registry = registry
        self._directory = directory
        self._permissions = permissions
        self._account = account
        self._targets = targets
        self._views = views

    async def stop(self, call: Call, args: StopAgent, target: Card) -> Answer[AgentView]:
        return await self._ended(await self._lifecycle.stop(target.id, detached_too=args.all))

    async def archive(self, call: Call, args: ArchiveAgent, target: Card) -> Answer[AgentView]:
        return await self._ended(await self._lifecycle.archive(target.id, detached_too=args.all))

    async def delete(self, call: Call, args: DeleteAgent, target: Card) -> Answer[DeletedAgent]:
        await call.confirm(
            f"Stop {self._targets.describe(target)} and forget it? Its work stays.", yes=args.yes
        )
        answer = await self._ended(await self._lifecycle.delete(target.id, detached_too=args.all))
        return Answer({**answer.result, "deleted": True}, hint=answer.hint)

    async def _ended(self, card: Card) -> Answer[AgentView]:
        await self._stop_cascade.settled(card.id)
        descendants = [each for each in self._registry.cards() if card.id in each.ancestors and each.stopped]
        hints = [what_is_left([card, *descendants], self._registry), *self._out_of_reach(card)]
        return Answer(self._views.agent(card), hint=" ".join(filter(None, hints)) or None)

    def _out_of_reach(self, ancestor: Card) -> Iterator[str]:
        """A sentence for each descendant that the stop doesn't reach now."""
        for card in self._directory.cards():
            if ancestor.id not in card.ancestors or card.host == HERE or card.exited_at:
                continue
            name = self._targets.describe(card)
            if not self._permissions.is_let(card.host, "control"):
                yield f"{name} goes on: its host doesn't let this one stop it."
            elif self._account.state_of(card.host) == "offline":
                yield f"{name} may still be running: it stops once its host hears of this."
