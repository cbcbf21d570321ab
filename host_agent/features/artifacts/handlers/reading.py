"""Listing, showing, saving and sending artifacts, and their part of an agent's context."""

import asyncio
import base64
import codecs
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO

from host_agent.access.party import Party
from host_agent.access.task_rights import TaskRights
from host_agent.features.artifacts import files
from host_agent.features.artifacts.commands import (
    ArtifactDownload,
    ArtifactGet,
    ArtifactList,
    ArtifactShow,
    GiveArtifact,
)
from host_agent.features.artifacts.content import ArtifactContent
from host_agent.features.artifacts.mentions import Mentions
from host_agent.features.artifacts.names import check_name
from host_agent.features.artifacts.records import Artifact, cannot_come, id_of
from host_agent.features.artifacts.results import (
    ArtifactPage,
    ArtifactView,
    ImageFields,
    NotYetPublished,
    SavedArtifact,
)
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.features.artifacts.views import ArtifactViews, other_users, whose
from host_agent.link.account import HERE
from host_agent.link.foreign import user_of
from host_agent.mail.message import Message
from host_agent.operations.call import STILL_WAITING, Answer, Call, alongside
from host_agent.operations.context import unreadable
from host_agent.operations.files import PROGRESS_EVERY, send_file
from host_agent.operations.remote import Remote
from host_agent.operations.results import ContextEntry, Nothing
from host_agent.store.events import EventLog
from shared import limits
from shared.errors import LongwireError


class ReadingOperations:
    def __init__(
        self,
        store: ArtifactStore,
        content: ArtifactContent,
        mentions: Mentions,
        rights: TaskRights,
        views: ArtifactViews,
        remote: Remote,
        events: EventLog,
    ) -> None:
        self._store = store
        self._content = content
        self._mentions = mentions
        self._rights = rights
        self._views = views
        self._remote = remote
        self._events = events

    async def artifact_list(self, call: Call, args: ArtifactList) -> Answer[list[ArtifactView]]:
        task = await self._rights.synced_to_read(call.caller, args.task)
        found = [each for each in self._store.all() if each.task == task]
        hint = cannot_come([each for each in found if user_of(each.host)])
        return Answer(list(map(self._views.artifact, found)), hint=hint or None)

    async def artifact_show(self, call: Call, args: ArtifactShow) -> Answer[ArtifactPage | NotYetPublished]:
        if not 4 <= args.bytes <= limits.MAX_ARTIFACT_TEXT:
            raise LongwireError(
                "usage", f"--bytes takes 4 to {limits.MAX_ARTIFACT_TEXT}. Read on with --offset."
            )
        if not (artifact := await self._find(call, args)):
            return _still_waiting(args.name)
        view = await self._show(call.caller, artifact, args.offset or 0, args.bytes, image=args.image)
        hints = whose(artifact)
        if user_of(artifact.host) and artifact.is_too_large_to_share:
            hints.append(cannot_come([artifact]))
        elif view["next_offset"]:
            hints.append(f"There is more. Read on from the offset {view['next_offset']}.")
        elif view["text"] is None and "base64" not in view:
            hints.append("It is not text, or is too large to show. Use `longwire artifact get`.")
        return Answer(view, hint=" ".join(hints) or None)

    async def artifact_get(self, call: Call, args: ArtifactGet) -> Answer[SavedArtifact | NotYetPublished]:
        folder = os.path.realpath(call.absolute(args.to))
        files.check_free(
            os.path.join(folder, check_name(args.name.removeprefix("#"))), overwrite=args.overwrite
        )

        async def save(artifact: Artifact) -> None:
            files.check_free(path := os.path.join(folder, artifact.name), overwrite=args.overwrite)
            async with self._fetched(call, artifact, progress=args.progress) as content:
                await asyncio.to_thread(files.save, content, path, overwrite=args.overwrite)

        if artifact := await self._find(call, args):
            await call.while_connected(save(artifact))
        if args.progress:
            await call.tell({"progress": None})
        if not artifact:
            return _still_waiting(args.name)
        path = os.path.join(folder, artifact.name)
        return Answer(
            SavedArtifact(**self._views.artifact(artifact), path=path), hint=" ".join(whose(artifact)) or None
        )

    async def artifact_download(self, call: Call, args: ArtifactDownload) -> Answer[ArtifactView]:
        artifact = self._store.find(await self._rights.synced_to_read(call.caller, args.task), args.name)

        async def send() -> None:
            async with self._fetched(call, artifact, progress=True) as content:
                await send_file(call, content)

        await call.while_connected(send())
        return Answer(self._views.artifact(artifact))

    async def give_artifact(self, call: Call, args: GiveArtifact) -> Answer[Nothing]:
        task, name, edit = args.data
        artifact = self._store.find(self._task_for(call.caller, task, name), name)
        if (artifact.host, artifact.edit) != (HERE, edit):
            raise LongwireError("artifact_replaced", f"{name} has just been replaced. Try again.")
        with self._store.open(artifact) as content:
            await send_file(call, content)
        return Answer({})

    async def for_context(self, reader: Party, messages: list[Message]) -> list[ContextEntry]:
        """The start of each artifact that these messages name."""
        named = dict.fromkeys(each for message in messages for each in self._mentions.of(message))
        found = list(dict.fromkeys(artifact for each in named if (artifact := self._store.get(*each))))
        entries = (self._entry(reader, artifact) for artifact in found[: limits.MAX_ATTACHMENTS])
        return list(await asyncio.gather(*entries))

    async def _entry(self, reader: Party, artifact: Artifact) -> ContextEntry:
        entry: ContextEntry = {
            "id": artifact.id,
            "type": "artifact",
            "name": artifact.name,
            "task": artifact.task,
            "text": None,
            "other_users": other_users(artifact),
            "because": "message",
        }
        try:
            self._task_for(reader, artifact.task, artifact.name)
            page = await self._show(reader, artifact, 0, limits.ARTIFACT_IN_CONTEXT, image=False)
        except LongwireError as error:
            return {**entry, **unreadable(error)}
        more = page["next_offset"]
        rest = f"\n[Cut. Read on with `longwire artifact show`, from the offset {more}.]" if more else ""
        return {**entry, "text": page["text"] and page["text"] + rest}

    def _task_for(self, caller: Party, task: str | None, name: str) -> str:
        """The Task that is meant, if the caller may read that artifact in it."""
        try:
            return self._rights.to_read(caller, task)
        except LongwireError:
            artifact = self._store.get(task, name) if task else None
            if artifact and self._mentions.was_sent_to(caller, artifact):
                return artifact.task
            raise

    async def _find(self, call: Call, args: ArtifactShow | ArtifactGet) -> Artifact | None:
        await self._remote.sync()
        name = check_name(args.name.removeprefix("#"))
        task = self._task_for(call.caller, args.task, name)
        if not args.wait:
            return self._store.find(task, name)
        await call.while_connected(
            self._events.until(lambda: self._store.get(task, name), id_of(task, name), timeout=args.timeout)
        )
        return self._store.get(task, name)

    async def _show(
        self, caller: Party, artifact: Artifact, offset: int, size: int, *, image: bool
    ) -> ArtifactPage:
        view = ArtifactPage(**self._views.artifact(artifact), **ImageFields(), text=None, next_offset=None)
        if artifact.size <= limits.MAX_ARTIFACT_SHOWN and artifact.type.startswith("text/"):
            page = await self._content.part_of(caller, artifact, offset, size)
            end, decoder = offset + len(page), codecs.getincrementaldecoder("utf-8")("replace")
            view["text"] = decoder.decode(page, final=end >= artifact.size)
            view["next_offset"] = end - len(decoder.getstate()[0]) if end < artifact.size else None
        elif artifact.size <= limits.MAX_ARTIFACT_SHOWN and artifact.type.startswith("image/") and image:
            view["base64"] = base64.b64encode(await self._content.part_of(caller, artifact, 0, -1)).decode()
        return view

    @asynccontextmanager
    async def _fetched(self, call: Call, artifact: Artifact, *, progress: bool) -> AsyncIterator[IO[bytes]]:
        tries: list[files.HashingWriter] = []

        async def tell() -> None:
            await call.tell({"progress": [tries[-1].size if tries else 0, artifact.size]})

        async def keep_telling() -> None:
            while progress:
                await tell()
                await asyncio.sleep(PROGRESS_EVERY)

        with alongside(keep_telling(), "telling of a download's progress") as telling:
            async with self._content.checked(call.caller, artifact, tries.append) as content:
                telling.cancel()
                if progress:
                    await tell()
                yield content


def _still_waiting(name: str) -> Answer[NotYetPublished]:
    return Answer(
        {"name": name, "waiting": True}, STILL_WAITING, "It has not been published yet. Wait again."
    )
