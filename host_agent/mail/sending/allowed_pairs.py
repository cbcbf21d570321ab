"""Asking the person to let a narrower agent message one in `full`, and telling that agent when they have.

The rule itself is `mail/receiving/mode_guard.py`.
"""

from contextlib import suppress

from host_agent.access.party import LONGWIRE, THE_PERSON, Party
from host_agent.agents.card import Card
from host_agent.agents.directory import Directory
from host_agent.agents.registry import CardChanged, Registry
from host_agent.link.account import HERE, Account
from host_agent.mail.ledger import Ledger
from host_agent.mail.receiving.mode_guard import ModeGuard
from host_agent.mail.sending.mailer import Mailer
from host_agent.mail.sending.notices import is_no_longer_stopped
from host_agent.mail.states import MessageState, OwnStep
from host_agent.store.follow_ups import FollowUp
from shared.errors import LongwireError, not_allowed
from shared.status import MessageKind, Reason

TELL_ALLOWED_SENDERS = FollowUp("tell_allowed_senders", type(None), "tell an agent whom it may message")


class AllowedPairs:
    def __init__(
        self,
        guard: ModeGuard,
        ledger: Ledger,
        mailer: Mailer,
        registry: Registry,
        directory: Directory,
        account: Account,
    ) -> None:
        self._guard = guard
        self._ledger = ledger
        self._mailer = mailer
        self._registry = registry
        self._directory = directory
        self._account = account

    def open_conversation(self, sender: Party, receiver: Card) -> Party:
        """Refuse a sender that needs the person's leave, and ask them. Else let the receiver write back."""
        if not self._guard.passes(sender, receiver):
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
        if own and self._guard.protects(own) and own.id not in (receiver.id, receiver.parent):
            self.allow(receiver.id, own.id)
        return Party.of(receiver)

    def allow(self, sender: str, receiver: str, *, undo: bool = False) -> None:
        """On the receiver's host."""
        before = set(self._registry[receiver].open_to)
        after = before - {sender} if undo else before | {sender}
        self._registry.change(receiver, open_to=tuple(sorted(after)))

    def passes(self, sender: Party, receiver: Card) -> bool:
        return self._guard.passes(sender, self._directory.get(receiver.host, receiver.id) or receiver)

    def tell_allowed_senders(self, _: None) -> None:
        for receiver in self._directory.cards():
            for sender in filter(self._registry.get, receiver.open_to):
                self._tell_if_asked(sender, receiver)

    def _tell_if_asked(self, sender: str, receiver: Card) -> None:
        if request := self._ledger.with_key(f"{HERE}/{sender}", self._key(sender, receiver.id)):
            text = f"You may now message {self._account.qualify(receiver.label, receiver.host)}."
            with suppress(LongwireError), self._ledger.transaction():  # a stopped sender is told on resuming
                if MessageState.of(request) is MessageState.AT_GATE:
                    self._ledger.record(request.id, OwnStep.WITHDRAWN, Reason.CANCELLED)
                self._mailer.send(LONGWIRE, request.sender, MessageKind.NOTICE, text.encode(), key=request.id)

    def _key(self, sender: str, receiver: str) -> str:
        """The key of the request to the person, which keeps it from being sent twice.

        A granted request gives the next one its key, so that the person is asked again after an `--undo`.
        """
        key, with_key = f"allow-{receiver}", self._ledger.with_key
        while (request := with_key(f"{HERE}/{sender}", key)) and with_key(LONGWIRE.address, request.id):
            key = f"allow-{request.id}"
        return key


def may_have_news_for_a_sender(event: CardChanged) -> bool:
    before = event.before.open_to if event.before else ()
    return bool(event.card and event.card.open_to not in ((), before)) or is_no_longer_stopped(event)
