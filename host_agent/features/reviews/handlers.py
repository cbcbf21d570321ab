"""Adding, listing, sending and resolving review notes."""

import asyncio
import hashlib

from msgspec import Struct

from host_agent.access.party import Party
from host_agent.access.targets import Targets
from host_agent.access.task_rights import TaskRights
from host_agent.base.channel import Json
from host_agent.base.clock import rfc3339
from host_agent.features.reviews import diffs, letter
from host_agent.features.reviews.notes import Delivery, Note, Notes
from host_agent.mail.parts import MailParts
from host_agent.operations.call import Answer, Ask, Call
from host_agent.operations.remote import Remote
from host_agent.operations.views import Views
from host_agent.operations.waits import Waits
from shared import limits
from shared.errors import LongwireError
from shared.status import MessageKind, Status


class _Artifact(Struct, frozen=True):
    name: str
    size: int
    sha256: str
    text: str | None = None


class ReviewOperations:
    def __init__(
        self,
        notes: Notes,
        rights: TaskRights,
        mail: MailParts,
        waits: Waits,
        targets: Targets,
        views: Views,
        remote: Remote,
        ask: Ask,
    ) -> None:
        self._notes = notes
        self._rights = rights
        self._mail = mail
        self._waits = waits
        self._targets = targets
        self._views = views
        self._remote = remote
        self._ask = ask

    async def review_add(
        self,
        call: Call,
        place: str,
        text: str,
        artifact: str | None,
        old: bool,
        seen: str | None,
        task: str | None,
    ) -> Answer:
        task = await self._rights.synced_to_write(call.caller, task)
        where = diffs.parse_place(place, old=old)
        diff = await self._diff(call, task, artifact)
        if seen is not None and not diff.sha256.startswith(seen):
            raise LongwireError(
                "stale_line", "The diff has changed since you read it, so no note was added. Read it again."
            )
        lines = await asyncio.to_thread(diffs.quote, diff.text, where)
        note = self._notes.add(call.caller, task, text, where, lines, diff)
        return await self._remote.spread((await self._view(call.caller, task, [note]))[0])

    async def review_files(self, call: Call, artifact: str, task: str | None) -> Answer:
        diff = await self._diff(call, task, artifact)
        return Answer({"sha256": diff.sha256, "files": await asyncio.to_thread(diffs.parse, diff.text)})

    async def review_list(self, call: Call, all: bool, task: str | None) -> Answer:
        task = await self._rights.synced_to_read(call.caller, task)
        hidden = {} if all else self._notes.resolutions()
        notes = [note for note in self._notes.of_task(task) if note.id not in hidden]
        return Answer(await self._view(call.caller, task, notes))

    async def review_send(
        self, call: Call, target: str, note: list[str], ask: bool, task: str | None
    ) -> Answer:
        task = await self._rights.synced_to_write(call.caller, task)
        receiver = self._mail.pairs.open_conversation(
            call.caller, await self._targets.resolve(target, call.caller)
        )
        outdated = await self._outdated(call.caller, task)
        notes = self._chosen(task, note) if note else self._unsent(task)
        kind = MessageKind.REQUEST if ask else MessageKind.NOTICE
        with self._mail.ledger.transaction():
            message = self._mail.mailer.send(
                call.caller, receiver, kind, letter.compose(notes, outdated), tell=True
            )
            self._notes.record(notes, message)
        message = await self._waits.for_relay(call, message, is_new=True)
        await self._remote.flush()
        return Answer(self._views.message(message) | {"notes": [each.id for each in notes]})

    async def review_resolve(self, call: Call, notes: list[str], reopen: bool, task: str | None) -> Answer:
        task = await self._rights.synced_to_write(call.caller, task)
        chosen = self._chosen(task, notes)
        with self._mail.ledger.transaction():
            for note in chosen:
                self._notes.resolve(call.caller, note, resolved=not reopen)
        return await self._remote.spread(await self._view(call.caller, task, chosen))

    async def _diff(self, call: Call, task: str | None, artifact: str | None) -> diffs.Diff:
        if (artifact is None) == (not call.body):
            raise LongwireError(
                "usage", "Give one diff: with --artifact, as - for standard input, or with --file."
            )
        if artifact is None:
            if len(call.body) > limits.MAX_DIFF:
                raise diffs.too_large()
            return diffs.Diff(call.body.decode(errors="replace"), hashlib.sha256(call.body).hexdigest(), None)
        wanted = {"name": artifact, "task": task, "bytes": limits.MAX_DIFF}
        shown = (await self._ask(call.caller, "artifact_show", wanted)).result_as(_Artifact)
        if shown.size > limits.MAX_DIFF:
            raise diffs.too_large()
        return diffs.Diff(shown.text or "", shown.sha256, shown.name)

    def _chosen(self, task: str, ids: list[str]) -> list[Note]:
        return list(dict.fromkeys(self._notes.find(task, id) for id in ids))

    def _unsent(self, task: str) -> list[Note]:
        """One that may have arrived counts as sent."""
        resolved, deliveries = self._notes.resolutions(), self._notes.deliveries()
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

    async def _outdated(self, caller: Party, task: str) -> set[str]:
        """The notes whose artifact has been published anew."""
        artifacts = (await self._ask(caller, "artifact_list", {"task": task})).result_as(list[_Artifact])
        hashes: dict[str | None, str] = {each.name: each.sha256 for each in artifacts}
        notes = self._notes.of_task(task)
        return {note.id for note in notes if hashes.get(note.artifact, note.sha256) != note.sha256}

    async def _view(self, caller: Party, task: str, notes: list[Note]) -> list[Json]:
        outdated, party = await self._outdated(caller, task), self._views.party
        resolutions, deliveries = self._notes.resolutions(), self._notes.deliveries()
        return [
            {name: getattr(note, name) for name in ("id", "task", "text", "lines", "artifact", "sha256")}
            | {name: getattr(note.place, name) for name in ("path", "first", "last", "old")}
            | {
                "author": party(note.editor),
                "created_at": rfc3339(note.time),
                "outdated": note.id in outdated,
                "resolved": note.id in resolutions,
                "resolved_by": party(resolutions[note.id].editor) if note.id in resolutions else None,
                "deliveries": list(map(self._delivery, deliveries.get(note.id, ()))),
            }
            for note in notes
        ]

    def _delivery(self, delivery: Delivery) -> Json:
        return {
            "message": delivery.id,
            "to": self._views.party(Party.at(delivery.to_host, delivery.to)),
            "status": delivery.status,
            "reason": delivery.reason,
            "sent_at": rfc3339(delivery.time),
        }
