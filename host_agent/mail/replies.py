"""What a reply's progress means for the message that it answers."""

from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message, Stage
from host_agent.mail.states import Word
from shared.status import Reason, Status, has_reached


def follow_replies(ledger: Ledger) -> None:
    ledger.add_rule(lambda message: _follow(ledger, message))


def _follow(ledger: Ledger, reply: Message) -> None:
    original = ledger.get(reply.reply_to) if reply.reply_to else None
    if original is None or not answers(reply, original):
        return
    arrived = has_reached(reply.status, Status.COLLECTED) and reply.stage is not Stage.ORDERING
    if arrived and original.reply is None:
        ledger.record(original.id, Word.REPLY_ARRIVED, reply=reply.id)
    elif reply.is_outbound and reply.reason in (Reason.EXPIRED, Reason.RELAY_LOST_DATA):
        # The original's receipt is repeated until it is heard, so it carries the news.
        ledger.note(original.id, lost_reply=reply.id)


def is_real_reply(ledger: Ledger, message: Message) -> bool:
    """One that really answers a message of this host's is always allowed."""
    original = ledger.get(message.reply_to) if message.reply_to else None
    return original is not None and answers(message, original)


def answers(reply: Message, original: Message) -> bool:
    return reply.receiver.address == original.sender.address and reply.sender.host == original.receiver.host
