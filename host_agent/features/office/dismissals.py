"""Messages that the person has dealt with in some host's office, so that no host's shows them again."""

from host_agent.access.party import THE_PERSON
from host_agent.base.clock import now
from host_agent.link.tables import Row, Table
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Stage
from host_agent.mail.states import OwnStep
from host_agent.store.follow_ups import FollowUp
from shared import limits
from shared.names import Millis

HIDE_MESSAGE = FollowUp("hide_message", str, "hide a message in the office")
MARK_AS_SEEN = FollowUp("mark_dismissed_as_seen", str, "take a dismissed message out of your inbox")


class Dismissal(Row, frozen=True, kw_only=True):
    """Its id is the message's."""

    time: Millis
    unread: bool = False  # the message is only hidden in the office, and stays in the inbox


class Dismissals:
    def __init__(self, table: Table[Dismissal], ledger: Ledger) -> None:
        self._table = table
        self._ledger = ledger

    def ids(self) -> list[str]:
        return [row.id for row in self._table]

    def add(self, message: str) -> None:
        self._put(Dismissal(id=message, time=now()))

    def hide(self, message: str) -> None:
        self._put(Dismissal(id=message, time=now(), unread=True))

    def _put(self, dismissal: Dismissal) -> None:
        self._table.put(dismissal)
        for row in sorted(self._table.own(), key=lambda row: row.time)[: -limits.DISMISSALS]:
            self._table.remove(row.id)

    def prune(self, before: int) -> None:
        for row in self._table.own():
            if row.time < before:
                self._table.remove(row.id)

    def mark_as_seen(self, id: str) -> None:
        """The person has seen a message that they dismissed, so it leaves their inbox if it waits there."""
        message = self._ledger.get(id)
        if not message or message.receiver != THE_PERSON or message.stage is not Stage.AT_GATE:
            return
        if any(row.id == id and not row.unread for row in self._table) and not message.submission:
            self._ledger.record(id, OwnStep.SEEN)
