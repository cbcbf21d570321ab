"""Keeping an agent that must ask from getting its way through one that never asks.

A message is in effect a command. So an agent in `read-only` or `ask` opens no conversation with one that was
started in `full`, until a person lets that pair.
"""

from contextlib import suppress

from host_agent.access.modes import FULL, is_wider, mode_of
from host_agent.access.party import LONGWIRE, THE_PERSON, Party
from host_agent.agents.card import Card
from host_agent.agents.parts import AgentParts
from host_agent.agents.registry import CardChanged
from host_agent.link.account import HERE
from host_agent.link.parts import LinkParts
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from host_agent.mail.replies import is_real_reply
from host_agent.mail.sending.mailer import Mailer
from host_agent.mail.states import Happening, MessageState
from shared.errors import LongwireError, not_allowed
from shared.status import MessageKind, Reason


class Pairs:
    def __init__(self, ledger: Ledger, mailer: Mailer, crew: AgentParts, network: LinkParts) -> None:
        self._ledger = ledger
        self._mailer = mailer
        self._directory = crew.directory
        self._registry = crew.registry
        self._kinds = crew.kinds
        self._account = network.account
        ledger.add_rule(self._refuse_at_gate)
        network.events.listen_and_write(CardChanged, self._tell_those_let)

    def approach(self, sender: Party, receiver: Card) -> Party:
        """Before a message that is no reply. The sender and its person hear of a refusal at once."""
        if not self.passes(sender, receiver):
            name = self._account.qualify(receiver.label, receiver.host)
            command = f"longwire allow {sender.label}@{self._account.name} {name}"
            request = f"I'm in the mode {sender.mode}, and want to message {name}, which is in full."
            text, key = f"{request} `{command}` lets me, from now on.", self._key(sender.id, receiver.id)
            self._mailer.send(sender, THE_PERSON, MessageKind.NOTICE, text.encode(), key=key)
            raise not_allowed(
                f"{name} was started in the mode full, and yours is {sender.mode}, so a person must let you "
                f"message it. Yours has been asked to run `{command}`. You get a message if they do."
            )
        own = self._registry.get(sender.id)
        if own and self._is_guarded(own) and own.id not in (receiver.id, receiver.parent):
            self.let(receiver.id, own.id)
        return Party.of(receiver)

    def let(self, sender: str, receiver: str, *, undo: bool = False) -> None:
        before = set(self._registry[receiver].open_to)
        after = before - {sender} if undo else before | {sender}
        self._registry.change(receiver, open_to=tuple(sorted(after)))

    def passes(self, sender: Party, receiver: Card) -> bool:
        mode, own = mode_of(sender, self._directory), self._directory.get(sender.host, sender.id)
        if mode is None or is_wider(mode, "ask") or not self._is_guarded(receiver):
            return True
        return (
            sender.id in (receiver.id, receiver.parent, *receiver.open_to)
            or (own is not None and own.parent == receiver.id)
            # A message can arrive before the card which says that its sender wrote first.
            or self._ledger.has_opened(Party.of(receiver).address, sender.address)
        )

    def _is_guarded(self, card: Card) -> bool:
        """A kind that has no approvals is in `full` without anybody having chosen that."""
        has_choice = self._kinds.of(card).arguments.modes.keys() - {FULL}
        return card.mode == FULL or (card.ceiling == FULL and bool(has_choice))

    def _refuse_at_gate(self, message: Message) -> None:
        """The receiver's host has the last word: the sender's went by a card that may have been old."""
        if MessageState.of(message) is not MessageState.AT_GATE:
            return
        card = self._registry.get(message.receiver.id)
        if card and not self.passes(message.sender, card) and not is_real_reply(self._ledger, message):
            self._ledger.record(message.id, Happening.REFUSED, Reason.NOT_ALLOWED)

    def _tell_those_let(self, event: CardChanged) -> None:
        card = event.card
        if card is None:
            return
        for id in filter(self._registry.get, card.open_to):
            if request := self._ledger.with_key(f"{HERE}/{id}", self._key(id, card.id)):
                text = f"You may now message {self._account.qualify(card.label, card.host)}."
                with suppress(LongwireError), self._ledger.transaction():  # it may have been stopped
                    if MessageState.of(request) is MessageState.AT_GATE:
                        self._ledger.record(request.id, Happening.WITHDRAWN, Reason.CANCELLED)
                    self._mailer.send(
                        LONGWIRE, request.sender, MessageKind.NOTICE, text.encode(), key=request.id
                    )

    def _key(self, sender: str, receiver: str) -> str:
        """Of the request to the person. They are asked once, and once more after taking their word back."""
        key, with_key = f"allow-{receiver}", self._ledger.with_key
        while (request := with_key(f"{HERE}/{sender}", key)) and with_key(LONGWIRE.address, request.id):
            key = f"allow-{request.id}"
        return key
