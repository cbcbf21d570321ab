"""Sending review notes to an agent, and keeping track of what became of each message."""

from collections import defaultdict
from collections.abc import Container

from msgspec.structs import replace

from host_agent.access.party import Party
from host_agent.features.reviews import message_body
from host_agent.features.reviews.records import ReviewDelivery, ReviewNote
from host_agent.features.reviews.store import ReviewStore
from host_agent.link.account import HERE
from host_agent.link.tables import Tables
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from host_agent.mail.sending.mailer import Mailer
from host_agent.store.follow_ups import FollowUp
from shared import limits
from shared.errors import LongwireError
from shared.status import UNDER_WAY, MessageKind, Status

FOLLOW_DELIVERY = FollowUp("follow_review_delivery", str, "record what became of review notes that it sent")
DROP_DELIVERY = FollowUp("drop_review_delivery", str, "mark review notes as unsent")
ADOPT_DELIVERIES = FollowUp("adopt_review_deliveries", str, "record which review notes a revoked host sent")


class ReviewDeliveries:
    def __init__(self, tables: Tables, notes: ReviewStore, ledger: Ledger, mailer: Mailer) -> None:
        self.rows = tables.table("delivery", ReviewDelivery)
        self._notes = notes
        self._ledger = ledger
        self._mailer = mailer

    def by_note(self) -> dict[str, list[ReviewDelivery]]:
        """Each note's deliveries, oldest first."""
        found = defaultdict(list)
        for delivery in sorted({row.id: row for row in self.rows}.values(), key=lambda row: row.time):
            for note in delivery.notes:
                found[note].append(delivery)
        return found

    def to_send(self, task: str, chosen: list[str]) -> list[ReviewNote]:
        """The chosen notes, or else the open ones that are unsent. One that may have arrived is sent."""
        if chosen:
            return self._notes.find(task, chosen)
        resolved, deliveries = self._notes.resolutions(), self.by_note()
        notes = [
            note
            for note in self._notes.of_task(task)
            if note.id not in resolved
            and all(each.status is Status.NOT_DELIVERED for each in deliveries.get(note.id, ()))
        ]
        if not notes:
            raise LongwireError(
                "unknown_note", f"The Task {task} has no unsent review note. To send one again, give --note."
            )
        return notes

    def send(
        self,
        sender: Party,
        receiver: Party,
        kind: MessageKind,
        notes: list[ReviewNote],
        outdated: Container[str],
    ) -> Message:
        with self._ledger.transaction():
            body = message_body.compose(notes, outdated)
            message = self._mailer.send(sender, receiver, kind, body, tell=True)
            delivery = ReviewDelivery(
                id=message.id,
                task=notes[0].task,
                notes=tuple(note.id for note in notes),
                to=message.receiver.correspondent,
                to_host=message.receiver.host,
                time=message.created_at,
                status=message.status,
            )
            self.rows.put(delivery)
            self.follow(message.id)  # the message may have moved on while it was being stored
        return message

    def follow(self, id: str) -> None:
        if self.rows.get(id) and (message := self._ledger.get(id)):
            self.rows.update(id, status=message.status, reason=message.reason)

    def adopt(self, revoked: str) -> None:
        """Keep a revoked host's deliveries, or their notes would count as unsent and be sent again."""
        for row in self.rows.of_host(revoked):
            status = Status.UNCONFIRMED if row.status in UNDER_WAY else row.status
            self.rows.put(replace(row, host=HERE, status=status))

    def prune(self, before: int) -> None:
        existing = self._notes.ids()
        for rank, row in enumerate(sorted(self.rows.own(), key=lambda row: -row.time)):
            if rank >= limits.KEPT_REVIEW_NOTES or (row.time < before and existing.isdisjoint(row.notes)):
                self.rows.remove(row.id)
