"""Telling a sender that a message failed, unless it is waiting and will hear that way."""

from host_agent.access.party import LONGWIRE
from host_agent.agents.registry import Registry
from host_agent.link.network import Network
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from host_agent.mail.sending.post import Post
from host_agent.mail.waiters import Waiters
from host_agent.store.arrears import Arrears
from host_agent.store.events import Event
from shared.status import FAILED, AgentStatus, MessageKind, Reason, Status

_CAUSES = {
    Reason.EXPIRED: "its host didn't collect it in time",
    Reason.HOST_REVOKED: "a host was revoked",
    Reason.AGENT_GONE: "that agent has stopped",
    Reason.NO_INBOX: "that agent has no inbox",
    Reason.NOT_ALLOWED: "its host doesn't allow it",
    Reason.CANCELLED: "it was cancelled",
    Reason.RELAY_LOST_DATA: "the relay lost its records",
    Reason.INTERRUPTED: "the receiving side was interrupted while it handed the message over",
}


def explain_failure(message: Message) -> str:
    cause = f"{_CAUSES[message.reason]} ({message.reason})" if message.reason else "no reason was given"
    if message.status is Status.NOT_DELIVERED:
        return f"Not delivered: {cause}. It never will be, so it is safe to send again."
    return (
        f"Unconfirmed: {cause}. It may have been delivered, so check with the receiver before sending again."
    )


class Notices:
    """What is owed to an agent that has been stopped is told when it is resumed."""

    def __init__(
        self, ledger: Ledger, post: Post, waiters: Waiters, registry: Registry, network: Network
    ) -> None:
        self._ledger = ledger
        self._post = post
        self._waiters = waiters
        self._registry = registry
        self._account = network.account
        self._arrears = Arrears("a notice of a failure")
        ledger.listen(lambda message: self.consider(message.id) if message.owes_notice else None)
        waiters.on_leave(self.consider)
        network.events.listen("agent", self._agent_changed)

    def catch_up(self) -> None:
        for message in self._ledger.owing():
            self.consider(message.id)

    def consider(self, id: str) -> None:
        self._arrears.write(self._tell_if_owed, id)

    def _tell_if_owed(self, id: str) -> None:
        message = self._ledger.get(id)
        if message is None or not message.owes_notice or self._waiters.has_sender(id):
            return
        card = self._registry.get(message.sender.id)
        if card and card.stopped:
            return
        with self._ledger.transaction():
            if message.sender.is_person or (card and card.inbox):
                text = self._text(message).encode()
                self._post.send(LONGWIRE, message.sender, MessageKind.NOTICE, text, steps=message.steps + 1)
            self._ledger.change(id, told=message.status, told_lost_reply=message.lost_reply)

    def _agent_changed(self, event: Event) -> None:
        if event.data and event.data.status is AgentStatus.STARTING:
            self.catch_up()

    def _text(self, message: Message) -> str:
        if message.status in FAILED:
            return f"Your {self._describe(message)} failed. {explain_failure(message)}"
        return (
            f"The reply to your {self._describe(message)} expired while this host was away. "
            f"Fetch its text with: longwire message {message.lost_reply} --body"
        )

    def _describe(self, message: Message) -> str:
        receiver = message.receiver
        return f"{message.kind} {message.id} to {receiver.label} on {self._account.name_of(receiver.host)}"
