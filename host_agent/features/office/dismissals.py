"""Messages that the person has dealt with in some host's office, so that no host's shows them again."""

from host_agent.access.party import THE_PERSON
from host_agent.base.clock import now
from host_agent.link.tables import Row, Tables
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Stage
from host_agent.mail.states import Happening
from host_agent.store.follow_ups import FollowUp
from shared import limits
from shared.names import Millis

HIDE_MESSAGE = FollowUp("hide_message", str, "hide a message in the office")


class Dismissal(Row, frozen=True, kw_only=True):
    """Its id is the message's."""

    time: Millis
    unread: bool = False  # the office shows its matter in another way, and it stays in the inbox


class Dismissals:
    def __init__(self, tables: Tables, ledger: Ledger) -> None:
        self._table = tables.table("dismissal", Dismissal)
        self._ledger = ledger
        self._table.listen(self._mark_as_read)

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

    def _mark_as_read(self, id: str) -> None:
        """What waits in this host's inbox for the person has now been seen by them."""
        message = self._ledger.get(id)
        if not message or message.receiver != THE_PERSON or message.stage is not Stage.AT_GATE:
            return
        if any(row.id == id and not row.unread for row in self._table) and not message.submission:
            self._ledger.record(id, Happening.SEEN)
