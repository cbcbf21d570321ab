"""Review notes, whether each is resolved, and what became of the messages that carried them."""

from collections import defaultdict

from msgspec.structs import replace

from host_agent.access.edits import Edit, adopt_rows, latest, stamp
from host_agent.access.party import Party
from host_agent.features.reviews.diffs import Diff, Place
from host_agent.link.account import HERE, HostWasRevoked
from host_agent.link.tables import Row, Tables
from host_agent.mail.ledger import Ledger, MessageChanged, MessageRetracted
from host_agent.mail.message import Message
from host_agent.store.events import EventLog
from shared import limits
from shared.errors import LongwireError
from shared.names import Hash, Id, Millis, Name, abbreviates, new_id
from shared.payloads import Correspondent
from shared.status import UNDER_WAY, Reason, Status


class Note(Edit, frozen=True, kw_only=True):
    """It never changes, and has its own copy of its lines, so it outlasts its diff."""

    place: Place
    lines: tuple[str, ...]
    text: str
    artifact: str | None = None
    sha256: Hash  # of the diff


class Verdict(Edit, frozen=True, kw_only=True):
    """Its id is its note's."""

    resolved: bool


class Delivery(Row, frozen=True, kw_only=True):
    """Its id is its message's, whose sender's host keeps the status true."""

    task: Name
    notes: tuple[Id, ...]
    to: Correspondent
    to_host: str = HERE
    time: Millis
    status: Status
    reason: Reason | None = None


class Notes:
    def __init__(self, tables: Tables, ledger: Ledger, events: EventLog) -> None:
        self._notes = tables.table("review", Note)
        self._verdicts = tables.table("verdict", Verdict)
        self._deliveries = tables.table("delivery", Delivery)
        self._ledger = ledger
        events.listen_and_write(MessageChanged, lambda event: self._follow(event.message.id))
        events.listen_and_write(MessageRetracted, lambda event: self._deliveries.remove(event.id))
        events.listen_and_write(HostWasRevoked, self._host_revoked)

    def of_task(self, task: str) -> list[Note]:
        """Oldest first."""
        return [note for note in latest(self._notes).values() if note.task == task]

    def find(self, task: str, wanted: str) -> Note:
        found = [note for note in self.of_task(task) if abbreviates(wanted, note.id)]
        if len(found) != 1:
            how_many = "several review notes" if found else "no review note"
            raise LongwireError(
                "unknown_note", f"The Task {task} has {how_many} {wanted[:40]!r}. See `longwire review list`."
            )
        return found[0]

    def resolutions(self) -> dict[str, Verdict]:
        return {id: verdict for id, verdict in latest(self._verdicts).items() if verdict.resolved}

    def deliveries(self) -> dict[str, list[Delivery]]:
        """By note, oldest first."""
        found = defaultdict(list)
        for delivery in sorted({row.id: row for row in self._deliveries}.values(), key=lambda row: row.time):
            for note in delivery.notes:
                found[note].append(delivery)
        return found

    def add(
        self, author: Party, task: str, text: str, place: Place, lines: tuple[str, ...], diff: Diff
    ) -> Note:
        if not text.strip():
            raise LongwireError("usage", "The note is empty. Say what is to change.")
        if len(text.encode()) > limits.MAX_REVIEW_NOTE:
            raise LongwireError(
                "too_large", f"A review note has at most {limits.MAX_REVIEW_NOTE} bytes. Split it."
            )
        if len(latest(self._notes).keys() - self.resolutions().keys()) >= limits.UNRESOLVED_NOTES:
            raise LongwireError(
                "too_many", f"An account has at most {limits.UNRESOLVED_NOTES} open notes. Resolve some."
            )
        note = Note(
            id=new_id(),
            task=task,
            text=text,
            place=place,
            lines=lines,
            artifact=diff.artifact,
            sha256=diff.sha256,
            **stamp(author, None),
        )
        return self._notes.put(note)

    def resolve(self, editor: Party, note: Note, *, resolved: bool) -> None:
        edit = stamp(editor, latest(self._verdicts).get(note.id))
        self._verdicts.put(Verdict(id=note.id, task=note.task, resolved=resolved, **edit))

    def record(self, notes: list[Note], message: Message) -> None:
        self._deliveries.put(
            Delivery(
                id=message.id,
                task=notes[0].task,
                notes=tuple(note.id for note in notes),
                to=message.receiver.correspondent,
                to_host=message.receiver.host,
                time=message.created_at,
                status=message.status,
            )
        )

    def prune(self, before: int) -> None:
        """An unresolved note stays for good."""
        resolutions = self.resolutions()
        own = [verdict for verdict in reversed(resolutions.values()) if self._notes.get(verdict.id)]
        for rank, verdict in enumerate(own):
            if verdict.time < before or rank >= limits.KEPT_REVIEW_NOTES:
                self._notes.remove(verdict.id)
        existing = {note.id for note in self._notes}
        for verdict in self._verdicts.own():
            if verdict.id not in existing and verdict.time < before:
                self._verdicts.remove(verdict.id)
        for rank, delivery in enumerate(sorted(self._deliveries.own(), key=lambda row: -row.time)):
            if rank >= limits.KEPT_REVIEW_NOTES or (
                delivery.time < before and existing.isdisjoint(delivery.notes)
            ):
                self._deliveries.remove(delivery.id)
            else:
                self._follow(delivery.id)  # an earlier daemon may have died between the two changes

    def _follow(self, id: str) -> None:
        if self._deliveries.get(id) and (message := self._ledger.get(id)):
            self._deliveries.update(id, status=message.status, reason=message.reason)

    def _host_revoked(self, event: HostWasRevoked) -> None:
        if event.host != HERE:
            adopt_rows(self._notes, event.host)
            adopt_rows(self._verdicts, event.host)
            for row in self._deliveries.of_host(event.host):  # or their notes would be sent again
                status = Status.UNCONFIRMED if row.status in UNDER_WAY else row.status
                self._deliveries.put(replace(row, host=HERE, status=status))
