"""The review notes of every host, and whether each is resolved."""

from host_agent.access.edits import adopt_rows, latest, stamp
from host_agent.access.party import Party
from host_agent.features.reviews.diffs import Diff, LineRange
from host_agent.features.reviews.records import Resolution, ReviewNote
from host_agent.link.tables import Tables
from host_agent.store.database import Database
from host_agent.store.follow_ups import FollowUp
from shared import limits
from shared.errors import LongwireError
from shared.names import abbreviates, new_id

ADOPT_REVIEWS = FollowUp("adopt_reviews", str, "take over a revoked host's review notes")


class ReviewStore:
    def __init__(self, tables: Tables, database: Database) -> None:
        self._notes = tables.table("review", ReviewNote)
        self._resolutions = tables.table("verdict", Resolution)
        self._database = database

    def ids(self) -> set[str]:
        return {note.id for note in self._notes}

    def of_task(self, task: str) -> list[ReviewNote]:
        """The Task's notes, oldest first."""
        return [note for note in latest(self._notes).values() if note.task == task]

    def find(self, task: str, ids: list[str]) -> list[ReviewNote]:
        """The notes with these ids or starts of ids, each once."""
        return list(dict.fromkeys(self._find(task, id) for id in ids))

    def resolutions(self) -> dict[str, Resolution]:
        """Who resolved each note that stands resolved, by the note's id."""
        return {id: each for id, each in latest(self._resolutions).items() if each.resolved}

    def add(
        self, author: Party, task: str, text: str, place: LineRange, lines: tuple[str, ...], diff: Diff
    ) -> ReviewNote:
        if not text.strip():
            raise LongwireError("usage", "The note is empty. Say what is to change.")
        if len(text.encode()) > limits.MAX_REVIEW_NOTE:
            raise LongwireError(
                "too_large", f"A review note has at most {limits.MAX_REVIEW_NOTE} bytes. Split it."
            )
        if len(self.ids() - self.resolutions().keys()) >= limits.UNRESOLVED_NOTES:
            raise LongwireError(
                "too_many", f"An account has at most {limits.UNRESOLVED_NOTES} open notes. Resolve some."
            )
        note = ReviewNote(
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

    def resolve(self, editor: Party, notes: list[ReviewNote], *, resolved: bool) -> None:
        earlier = latest(self._resolutions)
        with self._database.transaction():
            for note in notes:
                edit = stamp(editor, earlier.get(note.id))
                self._resolutions.put(Resolution(id=note.id, task=note.task, resolved=resolved, **edit))

    def adopt(self, revoked: str) -> None:
        adopt_rows(self._notes, revoked)
        adopt_rows(self._resolutions, revoked)

    def prune(self, before: int) -> None:
        """An unresolved note stays for good."""
        of_own_notes = [each for each in reversed(self.resolutions().values()) if self._notes.get(each.id)]
        for rank, resolution in enumerate(of_own_notes):
            if resolution.time < before or rank >= limits.KEPT_REVIEW_NOTES:
                self._notes.remove(resolution.id)
        existing = self.ids()
        for resolution in self._resolutions.own():
            if resolution.id not in existing and resolution.time < before:
                self._resolutions.remove(resolution.id)

    def _find(self, task: str, wanted: str) -> ReviewNote:
        found = [note for note in self.of_task(task) if abbreviates(wanted, note.id)]
        if len(found) != 1:
            how_many = "several review notes" if found else "no review note"
            raise LongwireError(
                "unknown_note", f"The Task {task} has {how_many} {wanted[:40]!r}. See `longwire review list`."
            )
        return found[0]
