"""Stopping an agent stops those that it opened, on every host.

A card counts the times that its agent was stopped, and holds the counts that its ancestors had when it
started. So a host that was away sees from the directory alone that one of them was stopped meanwhile, even if
it has been resumed since.
"""

from host_agent.agents.card import Card
from host_agent.agents.directory import Directory
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import Registry
from host_agent.store.follow_ups import FollowUp, FollowUps

# The payload is an agent and how often it has been stopped, or None if it has been deleted.
PASS_ON_STOP = FollowUp("pass_on_stop", tuple[str, int | None], "pass a stop on to an agent's children")
PASS_ON_ALL_STOPS = FollowUp("pass_on_all_stops", type(None), "pass stops on to agents' children")
STOP_CHILD = FollowUp("stop_child", str, "stop the child of a stopped agent")


class StopCascade:
    def __init__(
        self, registry: Registry, directory: Directory, lifecycle: Lifecycle, follow_ups: FollowUps
    ) -> None:
        self._registry = registry
        self._directory = directory
        self._lifecycle = lifecycle
        self._follow_ups = follow_ups

    def pass_on(self, stop: tuple[str, int | None]) -> None:
        ancestor, stops = stop
        for card in self._registry.cards():
            known = card.ancestors.get(ancestor)
            if known is not None and (stops is None or stops > known) and not card.stopped:
                self._follow_ups.add(STOP_CHILD, card.id)

    def pass_on_all(self, _: None) -> None:
        """A host's stops count only while it may control this one, so a change of that can make some due."""
        for agent, stops in self._directory.stops().items():
            if stops:
                self.pass_on((agent, stops))

    async def stop_child(self, agent: str) -> None:
        if (card := self._registry.get(agent)) and not (card.stopped and card.exited_at):
            await self._lifecycle.stop(agent)

    def forgive(self, card: Card) -> None:
        """An agent that is resumed on purpose is not stopped again for its ancestors' earlier stops."""
        stops = {id: count for id, count in self._directory.stops().items() if id in card.ancestors}
        self._registry.change(card.id, ancestors=card.ancestors | stops)

    async def settled(self, agent: str) -> None:
        """Wait until this host has stopped the agent's descendants, or has tried to."""
        for card in self._registry.cards():
            if agent in card.ancestors:
                await self._follow_ups.until_tried(STOP_CHILD, card.id)
