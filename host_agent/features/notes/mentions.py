"""The items and plain terminals that a message names as `#name`."""

from host_agent.agents.directory import Directory
from host_agent.features.notes.items import BoardItems
from host_agent.features.notes.records import Node
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from host_agent.mail.references import references
from shared import limits

_NAMED_IN_A_REMARK = 5


class Mentions:
    def __init__(self, items: BoardItems, directory: Directory, ledger: Ledger) -> None:
        self._items = items
        self._directory = directory
        self._ledger = ledger

    def of(self, message: Message) -> dict[str, Node]:
        names = references(self._ledger.start_of_body(message.id, limits.SEARCHED_BODY))
        if not names:
            return {}
        cards = (card for card in self._directory.cards() if card.is_shell and card.task == message.task)
        named = {card.name: card for card in cards if not card.archived} | self._items.of_task(message.task)
        return {name: named[name] for name in names if name in named}

    def remark(self, message: Message) -> str | None:
        if names := list(self.of(message))[:_NAMED_IN_A_REMARK]:
            return f"To read {', '.join(names)} from the board, use `longwire context`."
        return None
