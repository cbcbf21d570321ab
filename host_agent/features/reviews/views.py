"""How review notes are shown."""

from host_agent.access.party import Party
from host_agent.base.clock import rfc3339
from host_agent.features.artifacts.commands import ArtifactList
from host_agent.features.reviews.deliveries import ReviewDeliveries
from host_agent.features.reviews.records import ReviewDelivery, ReviewNote
from host_agent.features.reviews.results import ReviewDeliveryView, ReviewNoteView, SentReview
from host_agent.features.reviews.store import ReviewStore
from host_agent.mail.message import Message
from host_agent.operations.call import Perform
from host_agent.operations.views import Views


class ReviewViews:
    def __init__(
        self, store: ReviewStore, deliveries: ReviewDeliveries, views: Views, perform: Perform
    ) -> None:
        self._store = store
        self._deliveries = deliveries
        self._views = views
        self._perform = perform

    async def outdated(self, caller: Party, task: str) -> set[str]:
        """The ids of the notes whose artifact has been published anew."""
        artifacts = (await self._perform(caller, ArtifactList(task=task))).result
        hashes: dict[str | None, str] = {each["name"]: each["sha256"] for each in artifacts}
        notes = self._store.of_task(task)
        return {note.id for note in notes if hashes.get(note.artifact, note.sha256) != note.sha256}

    async def notes(self, caller: Party, task: str, notes: list[ReviewNote]) -> list[ReviewNoteView]:
        outdated, party = await self.outdated(caller, task), self._views.party
        resolutions, deliveries = self._store.resolutions(), self._deliveries.by_note()
        return [
            {
                "id": note.id,
                "task": note.task,
                "text": note.text,
                "lines": list(note.lines),
                "artifact": note.artifact,
                "sha256": note.sha256,
                "path": note.place.path,
                "first": note.place.first,
                "last": note.place.last,
                "old": note.place.old,
                "author": party(note.editor),
                "created_at": rfc3339(note.time),
                "outdated": note.id in outdated,
                "resolved": note.id in resolutions,
                "resolved_by": party(resolutions[note.id].editor) if note.id in resolutions else None,
                "deliveries": list(map(self._delivery, deliveries.get(note.id, ()))),
            }
            for note in notes
        ]

    def sent(self, message: Message, notes: list[ReviewNote]) -> SentReview:
        return {**self._views.message(message), "notes": [note.id for note in notes]}

    def _delivery(self, delivery: ReviewDelivery) -> ReviewDeliveryView:
        return {
            "message": delivery.id,
            "to": self._views.party(Party.at(delivery.to_host, delivery.to)),
            "status": delivery.status,
            "reason": delivery.reason,
            "sent_at": rfc3339(delivery.time),
        }
