"""Doubting the messages that were under way when the database lost some of its past (see `store/gap.py`).

Anything that was under way may since have been typed, cancelled or reported as not delivered. So none of it
is typed or submitted again, and none of it ends on this host's word as anything but `unconfirmed`.
"""

from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Stage
from host_agent.mail.states import OwnStep
from host_agent.store.database import Database
from host_agent.store.gap import gap_end
from shared.status import UNDER_WAY


def doubt_unsettled(ledger: Ledger, database: Database) -> None:
    """At the daemon's start, before anything is typed or sent. It acts once after each gap."""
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
                ledger.record(message.id, OwnStep.DOUBTED, epoch=message.epoch or "forgotten")
            else:
                ledger.record(message.id, OwnStep.DOUBTED)
        database.put("gap_doubted", end)
