"""What a host may still say of its messages after a gap in its database (see `store/gap.py`).

Anything that was under way may since have been typed, cancelled or reported as not delivered. So none of it
is typed or submitted again, and none of it ends on this host's word as anything but `unconfirmed`.
"""

from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message, Stage
from host_agent.mail.receiving.sequencer import Sequencer
from host_agent.mail.states import Happening
from host_agent.store.database import Database
from host_agent.store.gap import gap_end
from shared.status import UNDER_WAY


def doubt_unsettled(ledger: Ledger, database: Database) -> None:
    """Once after each gap, before anything listens to the ledger."""
    if (end := gap_end(database)) == (database.get("gap_doubted", int) or 0):
        return
    with ledger.transaction():
        for message in ledger.owing():  # a notice that was owed may have been given
            ledger.note(
                message.id,
                told=message.status,
                told_lost_reply=message.lost_reply,
                told_failure=message.failure is not None,
            )
        # These may have expired unclaimed, and a receipt would contradict that. If not, their senders ask.
        for message in ledger.at_stage(Stage.CLAIMING):
            ledger.retract(message.id)
        for message in ledger.at_stage(*Stage):
            if message.status in UNDER_WAY:
                ledger.note(message.id, told=None)
            if message.is_outbound:  # a receipt counts only for a message that has an epoch
                ledger.record(message.id, Happening.DOUBTED, epoch=message.epoch or "forgotten")
            else:
                ledger.record(message.id, Happening.DOUBTED)
        database.put("gap_doubted", end)


def doubt_arrivals(ledger: Ledger, sequencer: Sequencer, database: Database) -> None:
    """A letter from before the gap's end may be one that was typed and forgotten."""

    def doubt(message: Message) -> None:
        if message.stage is not Stage.CLAIMING:
            return
        lifetime = message.deadline - message.created_at
        if message.after and message.after_deadline - lifetime <= end:
            ledger.note(message.id, after=None)  # those before it will not be typed, and may never come
        elif message.created_at <= end:
            sequencer.advance(ledger.record(message.id, Happening.DOUBTED))

    if end := gap_end(database):
        ledger.add_rule(doubt)
