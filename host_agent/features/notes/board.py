"""A Task's board: its items and agents as one picture, and what each agent is given to read."""

from host_agent.access.reach import Reach
from host_agent.access.task_rights import TaskRights
from host_agent.agents.card import Card
from host_agent.agents.parts import AgentParts
from host_agent.base.settings import SettingsFile
from host_agent.features.notes.items import Items
from host_agent.features.notes.layout import Layout
from host_agent.features.notes.records import GROUP, Item
from host_agent.link.account import HERE
from host_agent.link.foreign import user_of
from host_agent.link.parts import LinkParts
from host_agent.mail.message import Message
from host_agent.mail.parts import MailParts
from host_agent.mail.references import references
from host_agent.store.events import Event
from shared import limits

Node = Item | Card

_NAMED_IN_A_FRAME = 5


class Board:
    def __init__(
        self, crew: AgentParts, mail: MailParts, reach: Reach, network: LinkParts, settings: SettingsFile
    ) -> None:
        self.items = Items(crew.tables, network)
        self.layout = Layout(crew.tables, reach, network)
        self.rights = TaskRights(crew.tasks, reach, settings)
        self._directory = crew.directory
        self._ledger = mail.ledger
        network.events.listen("host", self._host_changed)
        mail.prompts.remarks.append(self._remark)

    def nodes(self) -> dict[str, Node]:
        return {card.id: card for card in self._directory.visible() if not card.archived} | self.items.all()

    def members_of(self, group: Item) -> list[Node]:
        spots = self.layout.spots()
        return [node for id, node in self.nodes().items() if id in spots and spots[id].group == group.id]

    def lined_into(self, agent: str) -> list[Node]:
        """With the members of each group among them."""
        nodes, lines = self.nodes(), self.layout.lines_that_hold_here()
        sources = [nodes[tie.source] for tie in lines if tie.target == agent and tie.source in nodes]
        return self.with_members(sources)

    def with_members(self, nodes: list[Node]) -> list[Node]:
        """Not another account's agents, whose own person may have put them there."""
        groups = [node for node in nodes if isinstance(node, Item) and node.type == GROUP]
        members = [member for group in groups for member in self.members_of(group)]
        members = [node for node in members if isinstance(node, Item) or not user_of(node.host)]
        return list({node.id: node for node in (*nodes, *members)}.values())

    def referred_to(self, taken: list[Message]) -> list[Node]:
        return self.with_members([node for message in taken for node in self._references(message).values()])

    def prune(self, before: int) -> None:
        self.items.prune(before)
        self.layout.prune(before, {card.id for card in self._directory.visible()} | self.items.all().keys())

    def _references(self, message: Message) -> dict[str, Node]:
        names = references(self._ledger.start_of_body(message.id, limits.SEARCHED_BODY))
        if not names:
            return {}
        cards = (card for card in self._directory.cards() if card.is_shell and card.task == message.task)
        named = {card.name: card for card in cards if not card.archived} | self.items.of_task(message.task)
        return {name: named[name] for name in names if name in named}

    def _remark(self, message: Message) -> str | None:
        if names := list(self._references(message))[:_NAMED_IN_A_FRAME]:
            return f"To read {', '.join(names)} from the board, use `longwire context`."
        return None

    def _host_changed(self, event: Event) -> None:
        if event.data == "revoked" and event.subject != HERE:
            self.items.adopt(event.subject)
            self.layout.adopt(event.subject)
