"""The board as a graph: its items and agents, what each group holds, and what has a line into an agent."""

from host_agent.access.party import Party
from host_agent.access.targets import Targets
from host_agent.agents.directory import Directory
from host_agent.features.notes.items import BoardItems
from host_agent.features.notes.layout import Layout
from host_agent.features.notes.records import GROUP, BoardItem, Node
from host_agent.link.foreign import user_of
from host_agent.store.follow_ups import FollowUp
from shared.errors import LongwireError, not_allowed

ADOPT_BOARD = FollowUp("adopt_board", str, "take over a revoked host's notes and their layout")


class Board:
    def __init__(self, items: BoardItems, layout: Layout, directory: Directory, targets: Targets) -> None:
        self._items = items
        self._layout = layout
        self._directory = directory
        self._targets = targets

    def nodes(self) -> dict[str, Node]:
        return {card.id: card for card in self._directory.visible() if not card.archived} | self._items.all()

    async def find(self, caller: Party, task: str, name: str) -> Node:
        """`#name` is an item and `=name` an agent. A bare name is an item if there is one."""
        try:
            return self._items.find(task, name)
        except LongwireError as no_item:
            try:
                card = await self._targets.resolve(name.removeprefix("#"), caller, even_if_revoked=True)
            except LongwireError as no_agent:
                raise _neither(name, no_item, no_agent) from None
        if card.task != task:
            raise not_allowed(
                f"{card.label} is in the Task {card.task}, and this board is {task}'s. Give --task."
            )
        return card

    def lined_into(self, agent: str) -> list[Node]:
        """What has a line into the agent, and the members of each group that has one."""
        nodes, lines = self.nodes(), self._layout.lines_that_hold_here()
        sources = [nodes[line.source] for line in lines if line.target == agent and line.source in nodes]
        return self.with_members(sources)

    def with_members(self, nodes: list[Node]) -> list[Node]:
        """Another account's agents are left out of groups, since their own person may have put them there."""
        groups = [node for node in nodes if isinstance(node, BoardItem) and node.type == GROUP]
        members = [member for group in groups for member in self._members_of(group)]
        members = [node for node in members if isinstance(node, BoardItem) or not user_of(node.host)]
        return list({node.id: node for node in (*nodes, *members)}.values())

    def adopt(self, host: str) -> None:
        """Take over what a departing host put on the board, which would otherwise go with it."""
        self._items.adopt(host)
        self._layout.adopt(host)

    def prune(self, before: int) -> None:
        self._items.prune(before)
        self._layout.prune(before, {card.id for card in self._directory.visible()} | self._items.all().keys())

    def _members_of(self, group: BoardItem) -> list[Node]:
        members = {id for id, placement in self._layout.placements().items() if placement.group == group.id}
        return [node for id, node in self.nodes().items() if id in members]


def _neither(name: str, no_item: LongwireError, no_agent: LongwireError) -> LongwireError:
    """Of the two errors, the one about what the caller most likely meant."""
    if no_agent.code != "unknown_agent" or name[:1] == "=":
        return no_agent
    if name[:1] == "#" or _has_a_guess(no_item):
        return no_item
    if _has_a_guess(no_agent):
        return no_agent
    return LongwireError(
        no_agent.code, f"No item or agent is named {name[:40]!r}. `longwire board show` lists the Task's."
    )


def _has_a_guess(error: LongwireError) -> bool:
    return "Did you mean" in error.message
