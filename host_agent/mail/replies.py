"""What a reply's progress means for the message that it answers."""

from host_agent.mail.ledger import Ledger, MessageChanged
from host_agent.mail.message import Message, Stage
from host_agent.mail.states import PeerReport
from host_agent.store.follow_ups import FollowUp
from shared.status import Reason, Status, has_reached

UPDATE_ORIGINAL = FollowUp("update_original", str, "record that a message was answered")


def has_just_arrived_or_been_lost(event: MessageChanged) -> bool:
    reply, before = event.message, event.before
    if reply.reply_to is None:
        return False
    return any(is_so(reply) and not (before and is_so(before)) for is_so in (_has_arrived, _was_lost))


def update_original(ledger: Ledger, reply_id: str) -> None:
    reply = ledger.get(reply_id)
    if reply is None or (original := original_of(ledger, reply)) is None:
        return
    if _has_arrived(reply) and original.reply is None:
        ledger.record(original.id, PeerReport.REPLY_ARRIVED, reply=reply.id)
    elif _was_lost(reply):
        # The original's receipt is repeated until it is heard, so it carries the news.
        ledger.note(original.id, lost_reply=reply.id)


def original_of(ledger: Ledger, reply: Message) -> Message | None:
    """The message that `reply` really answers. Its sender could name any message in `reply_to`."""
    original = ledger.get(reply.reply_to) if reply.reply_to else None
    if original is None or reply.receiver.address != original.sender.address:
        return None
    return original if reply.sender.host == original.receiver.host else None


def _has_arrived(reply: Message) -> bool:
    return has_reached(reply.status, Status.COLLECTED) and reply.stage is not Stage.ORDERING


def _was_lost(reply: Message) -> bool:
    return reply.is_outbound and reply.reason in (Reason.EXPIRED, Reason.RELAY_LOST_DATA)
