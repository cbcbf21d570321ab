"""Publishing and deleting artifacts, and attaching files to a message."""

import asyncio
import hashlib
import io
import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import IO

from host_agent.access.party import Party
from host_agent.base import enclosures
from host_agent.base.text import check_body
from host_agent.board.artifacts import files
from host_agent.board.artifacts.copies import CopyWriter
from host_agent.board.artifacts.output import Draft, Output
from host_agent.board.artifacts.records import Artifact, cannot_go, check_name, name_for
from host_agent.board.rights import Rights
from host_agent.link.network import Network
from host_agent.operations.board.artifacts.views import ArtifactViews
from host_agent.operations.call import Answer, Call
from host_agent.operations.files import PROGRESS_EVERY, incoming_parts
from host_agent.operations.remote import Remote
from shared import limits
from shared.errors import LongwireError

_COPY_PATIENCE = 20.0


class PublishingOperations:
    def __init__(
        self,
        output: Output,
        copies: CopyWriter,
        rights: Rights,
        views: ArtifactViews,
        remote: Remote,
        network: Network,
    ) -> None:
        self._output = output
        self._copies = copies
        self._rights = rights
        self._views = views
        self._remote = remote
        self._transaction = network.database.transaction
        self._account = network.account

    async def artifact_publish(self, call: Call, path: str, name: str | None, task: str | None) -> Answer:
        with files.open_source(call.absolute(path)) as source:
            name = name_for(path) if name is None else name
            return await self._publish(call.caller, task, name, self._draft(call, source))

    async def artifact_write(self, call: Call, name: str, task: str | None) -> Answer:
        drafting = self._draft(call, io.BytesIO(check_body(call.body)))
        return await self._publish(call.caller, task, name, drafting)

    async def artifact_upload(
        self, call: Call, file: str, name: str | None, task: str | None, attach: bool
    ) -> Answer:
        drafting = self._output.draft_from(incoming_parts(call))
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
        task = await self._rights.synced_to_write(caller, task)
        self._output.check_may_publish(caller, task, check_name(name))
        async with drafting as draft:
            name = _marked(name, caller, draft) if marked else name
            artifact = self._output.publish(caller, task, name, draft, attached=marked)
        [artifact] = await self._spread([artifact])
        hints = [self._warning([artifact]), self._rights.is_shared(task) and cannot_go([artifact])]
        return Answer(self._views.artifact(artifact), hint=" ".join(hint for hint in hints if hint) or None)

    async def enclose(self, call: Call, paths: list[str], names: list[str]) -> Answer:
        """All or none."""
        if not 0 < len(paths) + len(names) <= limits.MAX_ATTACHMENTS:
            raise LongwireError(
                "too_many", f"A message takes up to {limits.MAX_ATTACHMENTS} files. Pack them."
            )
        caller, task = call.caller, await self._rights.synced_to_write(call.caller, None)
        names, drafts = [self._output.find(task, name.removeprefix("#")).name for name in names], {}
        async with AsyncExitStack() as held:
            for path in paths:
                with files.open_source(call.absolute(path)) as source:
                    draft = await held.enter_async_context(self._draft(call, source))
                drafts[_marked(path, caller, draft)] = draft
            new = [name for name in drafts if self._output.get(task, name) is None]
            with self._transaction():
                published = [
                    self._output.publish(caller, task, *each, attached=True) for each in drafts.items()
                ]
        warning = self._warning(await self._spread(published))
        return Answer({"line": enclosures.line_for(task, [*drafts, *names]), "new": new}, hint=warning)

    async def artifact_delete(self, call: Call, name: str, task: str | None) -> Answer:
        task = await self._rights.synced_to_write(call.caller, task)
        artifact = self._output.find(task, name.removeprefix("#"))
        self._output.delete(call.caller, artifact)
        await self._remote.flush()
        return Answer(self._views.artifact(artifact) | {"deleted": True, "at_relay": False})

    def _draft(self, call: Call, source: IO[bytes]) -> AbstractAsyncContextManager[Draft]:
        """The caller hears how far it has got, unless it is quick."""
        size = files.size_of(source)

        async def parts() -> AsyncIterator[bytes]:
            done, told_at = 0, time.monotonic()
            async for part in files.parts_of(source):
                yield part
                done += len(part)
                if time.monotonic() - told_at >= PROGRESS_EVERY:
                    await call.tell({"progress": [done, max(size, done)]})
                    told_at = time.monotonic()

        return self._output.draft_from(parts(), size)

    async def _spread(self, artifacts: list[Artifact]) -> list[Artifact]:
        settled = await asyncio.gather(*(self._copies.settle(each, _COPY_PATIENCE) for each in artifacts))
        await self._remote.flush()
        return list(settled)

    def _warning(self, artifacts: list[Artifact]) -> str | None:
        names = ", ".join(each.name for each in artifacts if not each.copy)
        if names and self._account.peers():
            return f"The relay has no copy of {names}, so other hosts need {self._account.name} to be online."
        return None


def _marked(path: str, sender: Party, draft: Draft) -> str:
    """An attachment's name tells of its sender and its content, so it never replaces another."""
    mark = hashlib.sha256(f"{sender.id}{draft.sha256}".encode()).hexdigest()[:8]
    return name_for(path, f"-{mark}")
