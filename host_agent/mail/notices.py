"""Telling a sender that a message failed, unless it is waiting and will hear that way."""

from host_agent.access.party import LONGWIRE
from host_agent.link.account import Account
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from host_agent.mail.post import Post
from host_agent.mail.waiters import Waiters
from shared.errors import LongwireError
from shared.status import MessageKind, Reason, Status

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
    def __init__(self, ledger: Ledger, post: Post, waiters: Waiters, account: Account) -> None:
        self._ledger = ledger
        self._post = post
        self._waiters = waiters
        self._account = account
        ledger.listen(lambda message: self.consider(message.id) if message.owes_notice else None)
        waiters.on_leave(self.consider)

    def catch_up(self) -> None:
        for message in self._ledger.owing():
            self.consider(message.id)

    def consider(self, id: str) -> None:
        message = self._ledger.get(id)
        if message and message.owes_notice and not self._waiters.has_sender(id):
            with self._ledger.transaction():
                self._tell(message, f"Your {self._describe(message)} failed. {explain_failure(message)}")
                self._ledger.change(id, told=message.status)

    def reply_lost(self, message: Message, reply: str) -> None:
        self._tell(
            message,
            f"The reply to your {self._describe(message)} expired while this host was away. "
            f"Fetch its text with: longwire message {reply} --body",
        )

    def _describe(self, message: Message) -> str:
        receiver = message.receiver
        return f"{message.kind} {message.id} to {receiver.label} on {self._account.name_of(receiver.host)}"

    def _tell(self, message: Message, text: str) -> None:
        try:
            self._post.check(LONGWIRE, message.sender, MessageKind.NOTICE)
        except LongwireError:
            return  # its sender has gone, or has no inbox
        self._post.send(LONGWIRE, message.sender, MessageKind.NOTICE, text.encode())
