"""Telling a sender that a message failed or is stuck, unless it is waiting and will hear that way."""

from host_agent.access.party import LONGWIRE, Party
from host_agent.agents.card import Card, Stall
from host_agent.agents.directory import Directory, RemoteCardChanged
from host_agent.agents.registry import OwnCardChanged
from host_agent.link.account import HERE
from host_agent.link.parts import LinkParts
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Facts, Message
from host_agent.mail.sending.mailer import Mailer
from host_agent.mail.waiters import Waiters
from host_agent.mail.wording import explain_failure, explain_stall, explain_turn, way_on
from host_agent.store.arrears import Arrears
from shared.status import FAILED, AgentStatus, MessageKind, Status


class Notices:
    """What is owed to an agent that has been stopped is told when it is resumed."""

    def __init__(
        self, ledger: Ledger, mailer: Mailer, waiters: Waiters, directory: Directory, network: LinkParts
    ) -> None:
        self._ledger = ledger
        self._mailer = mailer
        self._waiters = waiters
        self._directory = directory
        self._account = network.account
        self._arrears = Arrears("a notice of a failure")
        ledger.listen(self._consider_message)
        waiters.on_leave(self.consider)
        network.events.listen_and_write(OwnCardChanged, self._agent_changed)
        network.events.listen_and_write(RemoteCardChanged, lambda event: self._consider_mail_of(event.card))

    def catch_up(self) -> None:
        for message in self._ledger.owing():
            self.consider(message.id)
        for card in self._directory.cards():
            self._consider_mail_of(card)

    def consider(self, id: str) -> None:
        self._arrears.write(self._tell_if_owed, id)

    def _consider_message(self, message: Message) -> None:
        if message.owes_notice or self._untold_stall(message):
            self.consider(message.id)

    def _consider_mail_of(self, card: Card | None) -> None:
        if card and card.stall and card.stall.overdue:
            for message in self._ledger.latest_for(Party.of(card).address):
                self._consider_message(message)

    def _tell_if_owed(self, id: str) -> None:
        message = self._ledger.get(id)
        if message is None or self._waiters.has_sender(id) or not (news := self._news(message)):
            return
        card, (text, told) = self._directory.get(HERE, message.sender.id), news
        if card and card.stopped:
            return
        with self._ledger.transaction():
            if message.sender.is_person or (card and card.inbox):
                body = text.encode()
                self._mailer.send(LONGWIRE, message.sender, MessageKind.NOTICE, body, steps=message.steps + 1)
            self._ledger.note(id, **told)

    def _agent_changed(self, event: OwnCardChanged) -> None:
        if event.card and event.card.status is AgentStatus.STARTING:
            self.catch_up()
        else:
            self._consider_mail_of(event.card)

    def _untold_stall(self, message: Message) -> Stall | None:
        """A brief's sender waits for a result as a request's does for a reply."""
        is_awaited = (message.tell or message.job) and not message.is_inbound
        if not is_awaited or message.status is not Status.COLLECTED or message.told_stall:
            return None
        card = self._directory.get(message.receiver.host, message.receiver.id)
        return card.stall if card and card.stall and card.stall.overdue else None

    def _news(self, message: Message) -> tuple[str, Facts] | None:
        """What to say, and the changes that record it as said."""
        receiver, host = message.receiver, self._account.name_of(message.receiver.host)
        yours = f"{message.kind} {message.id} to {receiver.label} on {host}"
        name = self._account.qualify(receiver.label, receiver.host)
        if message.failure and message.owes_failure:
            why = f"{explain_turn(message.failure, name)} {way_on(message.failure, name)}"
            return f"Your {yours} was delivered, but its turn ended with no reply. {why}", {
                "told_failure": True
            }
        if message.owes_notice:
            told: Facts = {"told": message.status, "told_lost_reply": message.lost_reply}
            if message.status in FAILED:
                return f"Your {yours} failed. {explain_failure(message)}", told
            fetch = f"Fetch its text with: longwire message {message.lost_reply} --body"
            return f"The reply to your {yours} expired while this host was away. {fetch}", told
        if stall := self._untold_stall(message):
            advice = f"Don't send it again. To take it back, run: longwire cancel {message.id}"
            return f"Your {yours} has not gone in. {explain_stall(stall, name)} {advice}", {
                "told_stall": True
            }
        return None
