"""Publishing, listing, reading and saving artifacts."""

import asyncio
import base64
import codecs
import hashlib
import io
import os
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import IO

from host_agent.access.party import Party
from host_agent.base import enclosures
from host_agent.base.channel import Json
from host_agent.base.clock import rfc3339
from host_agent.base.text import check_body
from host_agent.board.artifacts import files
from host_agent.board.artifacts.copies import CopyWriter
from host_agent.board.artifacts.mentions import Mentions
from host_agent.board.artifacts.output import Draft, Output
from host_agent.board.artifacts.records import Artifact, cannot_come, cannot_go, check_name, id_of, name_for
from host_agent.board.rights import Rights
from host_agent.link.account import user_of
from host_agent.link.network import Network
from host_agent.mail.message import Message
from host_agent.operations.board.artifacts.content import ArtifactContent
from host_agent.operations.call import STILL_WAITING, Answer, Call
from host_agent.operations.files import send_file
from host_agent.operations.remote import Remote
from host_agent.operations.views import Views
from shared import limits
from shared.errors import LongwireError

_IN_CONTEXT = 8000  # bytes of each
_COPY_PATIENCE = 20.0
_PROGRESS_EVERY = 0.1


class ArtifactOperations:
    def __init__(
        self,
        output: Output,
        content: ArtifactContent,
        copies: CopyWriter,
        mentions: Mentions,
        rights: Rights,
        views: Views,
        remote: Remote,
        network: Network,
    ) -> None:
        self._output = output
        self._content = content
        self._copies = copies
        self._mentions = mentions
        self._rights = rights
        self._views = views
        self._remote = remote
        self._network = network
        self._account = network.account

    async def artifact_publish(self, call: Call, path: str, name: str | None, task: str | None) -> Answer:
        with files.open_source(_absolute(call, path)) as source:
            name = name_for(path) if name is None else name
            return await self._publish(call.caller, task, name, self._output.draft(source))

    async def artifact_write(self, call: Call, name: str, task: str | None) -> Answer:
        drafting = self._output.draft(io.BytesIO(check_body(call.body)))
        return await self._publish(call.caller, task, name, drafting)

    async def artifact_upload(
        self, call: Call, file: str, name: str | None, task: str | None, attach: bool
    ) -> Answer:
        async def parts() -> AsyncIterator[bytes]:
            while (frame := await call.receive())[0].get("part"):
                yield frame[1]

        drafting = self._output.draft_from(parts())
        return await self._publish(call.caller, task, name or name_for(file), drafting, marked=attach)

    async def _publish(
        self,
        caller: Party,
        task: str | None,
        name: str,
        drafting: AbstractAsyncContextManager[Draft],
        *,
        marked: bool = False,
    ) -> Answer:
        await self._remote.sync()
        task = self._rights.to_write(caller, task)
        self._output.check_may_publish(caller, task, check_name(name))
        async with drafting as draft:
            name = _marked(name, caller, draft) if marked else name
            artifact = self._output.publish(caller, task, name, draft, attached=marked)
        [artifact] = await self._spread([artifact])
        hints = [self._warning([artifact]), self._rights.is_shared(task) and cannot_go([artifact])]
        return Answer(self._view(artifact), hint=" ".join(hint for hint in hints if hint) or None)

    async def enclose(self, call: Call, paths: list[str], names: list[str]) -> Answer:
        """All or none."""
        if not 0 < len(paths) + len(names) <= limits.MAX_ATTACHMENTS:
            raise LongwireError(
                "too_many", f"A message takes up to {limits.MAX_ATTACHMENTS} files. Pack them."
            )
        await self._remote.sync()
        caller, task = call.caller, self._rights.to_write(call.caller, None)
        names, drafts = [self._output.find(task, name.removeprefix("#")).name for name in names], {}
        async with AsyncExitStack() as held:
            for path in paths:
                with files.open_source(_absolute(call, path)) as source:
                    draft = await held.enter_async_context(self._output.draft(source))
                drafts[_marked(path, caller, draft)] = draft
            new = [name for name in drafts if self._output.get(task, name) is None]
            with self._network.database.transaction():
                published = [
                    self._output.publish(caller, task, *each, attached=True) for each in drafts.items()
                ]
        warning = self._warning(await self._spread(published))
        return Answer({"line": enclosures.line_for(task, [*drafts, *names]), "new": new}, hint=warning)

    async def artifact_list(self, call: Call, task: str | None) -> Answer:
        await self._remote.sync()
        task = self._rights.to_read(call.caller, task)
        found = [each for each in self._output.all() if each.task == task]
        hint = cannot_come([each for each in found if user_of(each.host)])
        return Answer(list(map(self._view, found)), hint=hint or None)

    async def artifact_show(
        self,
        call: Call,
        name: str,
        offset: int | None,
        bytes: int,
        wait: bool,
        timeout: float,
        task: str | None,
        image: bool,
    ) -> Answer:
        if not 4 <= bytes <= limits.MAX_ARTIFACT_TEXT:
            raise LongwireError(
                "usage", f"--bytes takes 4 to {limits.MAX_ARTIFACT_TEXT}. Read on with --offset."
            )
        if not (artifact := await self._find(call, task, name, timeout if wait else None)):
            return _still_waiting(name)
        view = await self._show(call.caller, artifact, offset or 0, bytes, image=image)
        hints = _whose(artifact)
        if user_of(artifact.host) and artifact.is_too_large_to_share:
            hints.append(cannot_come([artifact]))
        elif view["next_offset"]:
            hints.append(f"There is more. Read on from the offset {view['next_offset']}.")
        elif view["text"] is None and view["base64"] is None:
            hints.append("It is not text, or is too large to show. Use `longwire artifact get`.")
        return Answer(view, hint=" ".join(hints) or None)

    async def artifact_get(
        self,
        call: Call,
        name: str,
        to: str,
        overwrite: bool,
        wait: bool,
        timeout: float,
        task: str | None,
        progress: bool,
    ) -> Answer:
        path = os.path.join(os.path.realpath(_absolute(call, to)), check_name(name.removeprefix("#")))
        files.check_free(path, overwrite=overwrite)

        async def save(artifact: Artifact) -> None:
            async with self._fetched(call, artifact, progress=progress) as content:
                await asyncio.to_thread(files.save, content, path, overwrite=overwrite)

        if artifact := await self._find(call, task, name, timeout if wait else None):
            await call.while_connected(save(artifact))
        if progress:
            await call.tell({"progress": None})
        if not artifact:
            return _still_waiting(name)
        return Answer(self._view(artifact) | {"path": path}, hint=" ".join(_whose(artifact)) or None)

    async def artifact_download(self, call: Call, name: str, task: str | None) -> Answer:
        await self._remote.sync()
        artifact = self._output.find(self._rights.to_read(call.caller, task), name)

        async def send() -> None:
            async with self._fetched(call, artifact, progress=True) as content:
                await send_file(call, content)

        await call.while_connected(send())
        return Answer(self._view(artifact))

    async def artifact_delete(self, call: Call, name: str, task: str | None) -> Answer:
        await self._remote.sync()
        artifact = self._output.find(self._rights.to_write(call.caller, task), name.removeprefix("#"))
        self._output.delete(call.caller, artifact)
        await self._remote.flush()
        return Answer(self._view(artifact) | {"deleted": True, "at_relay": False})

    async def for_context(self, reader: Party, messages: list[Message]) -> list[Json]:
        """The start of each artifact that these messages name."""
        named = dict.fromkeys(each for message in messages for each in self._mentions.of(message))
        found = [artifact for each in named if (artifact := self._output.get(*each))][
            : limits.MAX_ATTACHMENTS
        ]
        return list(await asyncio.gather(*(self._source(reader, artifact) for artifact in found)))

    async def _source(self, reader: Party, artifact: Artifact) -> Json:
        source: Json = {"id": artifact.id, "type": "artifact", "name": artifact.name, "task": artifact.task}
        source["other_users"] = _other_users(artifact)
        try:
            self._content.task_for(reader, artifact.task, artifact.name)
            view = await self._show(reader, artifact, 0, _IN_CONTEXT, image=False)
        except LongwireError as error:
            return source | {"text": None} | error.as_json()
        more = view["next_offset"]
        rest = f"\n[Cut. Read on with `longwire artifact show`, from the offset {more}.]" if more else ""
        return source | {"text": view["text"] and view["text"] + rest}

    async def _find(self, call: Call, task: str | None, name: str, patience: float | None) -> Artifact | None:
        await self._remote.sync()
        name = check_name(name.removeprefix("#"))
        task = self._content.task_for(call.caller, task, name)
        if patience is None:
            return self._output.find(task, name)
        events = self._network.events
        await call.while_connected(
            events.until(lambda: self._output.get(task, name), id_of(task, name), timeout=patience)
        )
        return self._output.get(task, name)

    async def _show(self, caller: Party, artifact: Artifact, offset: int, size: int, *, image: bool) -> Json:
        view = self._view(artifact) | {"text": None, "next_offset": None, "base64": None}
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
        tries: list[files.Tally] = []

        async def tell() -> None:
            await call.tell({"progress": [tries[-1].size if tries else 0, artifact.size]})

        async def keep_telling() -> None:
            while progress:
                await tell()
                await asyncio.sleep(_PROGRESS_EVERY)

        telling = asyncio.create_task(keep_telling())
        try:
            async with self._content.checked(call.caller, artifact, tries.append) as content:
                telling.cancel()
                if progress:
                    await tell()
                yield content
        finally:
            telling.cancel()

    async def _spread(self, artifacts: list[Artifact]) -> list[Artifact]:
        settled = await asyncio.gather(*(self._copies.settle(each, _COPY_PATIENCE) for each in artifacts))
        await self._remote.flush()
        return list(settled)

    def _warning(self, artifacts: list[Artifact]) -> str | None:
        names = ", ".join(each.name for each in artifacts if not each.copy)
        if names and self._account.peers():
            return f"The relay has no copy of {names}, so other hosts need {self._account.name} to be online."
        return None

    def _view(self, artifact: Artifact) -> Json:
        return {name: getattr(artifact, name) for name in ("name", "task", "type", "size", "sha256")} | {
            "host": self._account.name_of(artifact.host),
            "at_relay": artifact.copy is not None,
            "published_by": self._views.party(artifact.editor),
            "published_at": rfc3339(artifact.time),
            "other_users": _other_users(artifact),
        }


def _other_users(artifact: Artifact) -> list[str]:
    """By its row's host too, since that host could name anyone as its publisher."""
    return [user] if (user := user_of(artifact.host) or user_of(artifact.by_host)) else []


def _whose(artifact: Artifact) -> list[str]:
    return [f"It was published by {user}, who is not your person." for user in _other_users(artifact)]


def _marked(path: str, sender: Party, draft: Draft) -> str:
    """An attachment's name tells of its sender and its content, so it never replaces another."""
    mark = hashlib.sha256(f"{sender.id}{draft.sha256}".encode()).hexdigest()[:8]
    return name_for(path, f"-{mark}")


def _absolute(call: Call, path: str) -> str:
    if not os.path.isabs(path := os.path.join(call.cwd or "", path)):
        raise LongwireError("usage", f"{path[:100]!r} is relative to no known folder. Give its whole path.")
    return path


def _still_waiting(name: str) -> Answer:
    return Answer(
        {"name": name, "waiting": True}, STILL_WAITING, "It has not been published yet. Wait again."
    )
