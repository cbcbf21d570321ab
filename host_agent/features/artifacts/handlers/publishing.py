"""Publishing and deleting artifacts, and attaching files to a message."""

import asyncio
import hmac
import io
import os
import shlex
import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import IO, NamedTuple

from host_agent.access.party import Party
from host_agent.access.task_rights import TaskRights
from host_agent.base import enclosures
from host_agent.base.text import check_body
from host_agent.features.artifacts import files
from host_agent.features.artifacts.commands import (
    ArtifactDelete,
    ArtifactPublish,
    ArtifactUpload,
    ArtifactWrite,
    EncloseFiles,
)
from host_agent.features.artifacts.copies import CopyWriter
from host_agent.features.artifacts.names import as_word, attachment_mark, check_name, marked, name_for
from host_agent.features.artifacts.records import Artifact, cannot_go
from host_agent.features.artifacts.results import (
    ArtifactView,
    Enclosure,
)
from host_agent.features.artifacts.store import ArtifactStore, StagedContent
from host_agent.features.artifacts.views import ArtifactViews
from host_agent.link.account import Account
from host_agent.operations.call import Answer, Call
from host_agent.operations.files import PROGRESS_EVERY, incoming_parts
from host_agent.operations.remote import Remote
from host_agent.store.database import Database
from shared import limits
from shared.errors import LongwireError
from shared.names import new_id

_COPY_PATIENCE = 20.0


class _WantedName(NamedTuple):
    name: str
    is_chosen: bool  # the caller gave it, and it is not just the file's name
    origin: str | None = (
        None  # the file's whole path, or `JOB/NAME` for a job's diff, which any host can make
    )


class PublishingOperations:
    def __init__(
        self,
        store: ArtifactStore,
        copies: CopyWriter,
        rights: TaskRights,
        views: ArtifactViews,
        remote: Remote,
        database: Database,
        account: Account,
    ) -> None:
        self._store = store
        self._copies = copies
        self._rights = rights
        self._views = views
        self._remote = remote
        self._transaction = database.transaction
        self._account = account

    async def artifact_publish(self, call: Call, args: ArtifactPublish) -> Answer[ArtifactView]:
        """Only a name that the caller chose replaces another file's artifact."""
        with files.open_source(path := call.absolute(args.path)) as file:
            wanted_name = _WantedName(
                name_for(args.origin or path) if args.name is None else args.name,
                args.name is not None,
                args.origin or path,
            )
            return await self._publish(call.caller, args.task, wanted_name, self._stage(call, file))

    async def artifact_write(self, call: Call, args: ArtifactWrite) -> Answer[ArtifactView]:
        staging = self._stage(call, io.BytesIO(check_body(args.body)))
        return await self._publish(call.caller, args.task, _WantedName(args.name, is_chosen=True), staging)

    async def artifact_upload(self, call: Call, args: ArtifactUpload) -> Answer[ArtifactView]:
        wanted_name = _WantedName(args.name or name_for(args.file), is_chosen=bool(args.name) or args.attach)
        staging = self._store.stage_parts(incoming_parts(call))
        return await self._publish(call.caller, args.task, wanted_name, staging, attached=args.attach)

    async def _publish(
        self,
        caller: Party,
        task: str | None,
        wanted_name: _WantedName,
        staging: AbstractAsyncContextManager[StagedContent],
        *,
        attached: bool = False,
    ) -> Answer[ArtifactView]:
        task = await self._rights.synced_to_write(caller, task)
        source = self._source(wanted_name.origin)
        self._name(caller, task, wanted_name, source)
        async with staging as staged:
            name = self._name(caller, task, wanted_name, source)  # another may have taken it meanwhile
            name = _marked(name, caller, staged) if attached else name
            artifact = self._store.publish(caller, task, name, staged, attached=attached, source=source)
        [artifact] = await self._spread([artifact])
        hints = [self._warning([artifact]), self._rights.is_shared(task) and cannot_go([artifact])]
        return await self._remote.spread(
            self._views.artifact(artifact), " ".join(hint for hint in hints if hint)
        )

    async def enclose(self, call: Call, args: EncloseFiles) -> Answer[Enclosure]:
        """Publishes all of the files, or none."""
        if not 0 < len(args.paths) + len(args.names) <= limits.MAX_ATTACHMENTS:
            raise LongwireError(
                "too_many", f"A message takes up to {limits.MAX_ATTACHMENTS} files. Pack them."
            )
        caller, task = call.caller, await self._rights.synced_to_write(call.caller, None)
        names = [self._store.find(task, name.removeprefix("#")).name for name in args.names]
        contents = {}
        async with AsyncExitStack() as held:
            for path in args.paths:
                with files.open_source(call.absolute(path)) as source:
                    staged = await held.enter_async_context(self._stage(call, source))
                contents[_marked(path, caller, staged)] = staged
            new = [name for name in contents if self._store.get(task, name) is None]
            with self._transaction():
                published = [
                    self._store.publish(caller, task, *each, attached=True) for each in contents.items()
                ]
        warning = self._warning(await self._spread(published))
        return Answer(
            {"line": enclosures.line_for(task, [*map(as_word, (*contents, *names))]), "new": new},
            hint=warning,
        )

    async def artifact_delete(self, call: Call, args: ArtifactDelete) -> Answer[ArtifactView]:
        task = await self._rights.synced_to_write(call.caller, args.task)
        artifact = self._store.find(task, args.name.removeprefix("#"))
        self._store.delete(call.caller, artifact)
        view: ArtifactView = {**self._views.artifact(artifact), "deleted": True, "at_relay": False}
        return await self._remote.spread(view)

    def _source(self, origin: str | None) -> str:
        """A path's digest is keyed, so that it differs between hosts and tells other accounts nothing."""
        if origin is None:
            return new_id()
        key = b""
        if os.path.isabs(origin):
            folder, file = os.path.split(origin)  # a link is one file, wherever it points today
            key, origin = self._account.keys.signer.seed, os.path.join(os.path.realpath(folder), file)
        return hmac.digest(key, os.fsencode(origin), "sha256")[:16].hex()

    def _name(self, caller: Party, task: str, wanted_name: _WantedName, source: str) -> str:
        wanted = check_name(wanted_name.name)
        name = wanted if wanted_name.is_chosen else self._store.name_for(caller, task, wanted, source)
        self._store.check_may_publish(caller, task, name or wanted)
        if name is None:
            folder = os.path.basename(os.path.dirname(os.path.normpath(wanted_name.origin or ""))) or "other"
            other = name_for(f"{folder}-{wanted}")
            other = marked(other, source[:8]) if self._store.get(task, other) else other
            other, same = shlex.quote(other), shlex.quote(wanted)
            raise LongwireError(
                "name_taken",
                f"The artifact {wanted} is not from this file. Keep both with --name {other}, "
                f"or replace it with --name {same}.",
            )
        return name

    def _stage(self, call: Call, source: IO[bytes]) -> AbstractAsyncContextManager[StagedContent]:
        """Unless it is quick, the caller is told of its progress."""
        size = files.size_of(source)

        async def parts() -> AsyncIterator[bytes]:
            done, told_at = 0, time.monotonic()
            async for part in files.parts_of(source):
                yield part
                done += len(part)
                if time.monotonic() - told_at >= PROGRESS_EVERY:
                    await call.tell({"progress": [done, max(size, done)]})
                    told_at = time.monotonic()

        return self._store.stage_parts(parts(), size)

    async def _spread(self, artifacts: list[Artifact]) -> list[Artifact]:
        settled = await asyncio.gather(
            *(self._copies.until_copied(each, _COPY_PATIENCE) for each in artifacts)
        )
        await self._remote.flush()
        return list(settled)

    def _warning(self, artifacts: list[Artifact]) -> str | None:
        names = ", ".join(each.name for each in artifacts if not each.copy)
        if names and self._account.peers():
            return f"The relay has no copy of {names}, so other hosts need {self._account.name} to be online."
        return None


def _marked(path: str, sender: Party, staged: StagedContent) -> str:
    return marked(name_for(path), attachment_mark(sender.id, staged.sha256))
