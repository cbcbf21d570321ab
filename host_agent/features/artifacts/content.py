"""Getting an artifact's content from wherever it is, checked against its hash."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import IO

from host_agent.access.party import Party
from host_agent.features.artifacts.commands import GiveArtifact
from host_agent.features.artifacts.copies import CopyReader
from host_agent.features.artifacts.files import HashingWriter, failing_as, parts_of
from host_agent.features.artifacts.records import Artifact
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.link.account import HERE, Account
from host_agent.operations.remote import Remote
from shared import limits
from shared.errors import LongwireError

Progress = Callable[[HashingWriter], None]  # is given each try's writer, whose size says how far it has got
# A source opens content that another feature brings to this host, and gives None for any other artifact.
ContentSource = Callable[[Artifact], Awaitable[IO[bytes] | None]]


class ArtifactContent:
    def __init__(
        self, store: ArtifactStore, copies: CopyReader, remote: Remote, account: Account, scratch: str
    ) -> None:
        self._store = store
        self._copies = copies
        self._remote = remote
        self._account = account
        self._scratch = scratch
        self._sources: list[ContentSource] = []

    def add_source(self, source: ContentSource) -> None:
        self._sources.append(source)

    @asynccontextmanager
    async def checked(
        self, caller: Party, artifact: Artifact, watch: Progress = lambda _: None
    ) -> AsyncIterator[IO[bytes]]:
        """Another host's content goes into a file with no name, so that a crash leaves none of it behind."""
        with ExitStack() as files:
            with failing_as("disk_full", f"fetch {artifact.name}", "Make room on this host, and try again."):
                if content := await self._open_here(artifact):
                    files.enter_context(content)
                    await (writer := self._writer(artifact, None, watch)).take(parts_of(content))
                else:
                    content = files.enter_context(tempfile.TemporaryFile(dir=self._scratch))
                    writer = await self._download(caller, artifact, content, watch)
                content.seek(0)
            if (writer.size, writer.sha256) != (artifact.size, artifact.sha256):
                raise self._damaged(artifact)
            yield content

    async def part_of(self, caller: Party, artifact: Artifact, offset: int, size: int) -> bytes:
        async with self.checked(caller, artifact) as content:
            content.seek(offset)
            return await asyncio.to_thread(content.read, size)

    async def _open_here(self, artifact: Artifact) -> IO[bytes] | None:
        if artifact.host == HERE:
            return self._store.open(artifact)
        for source in self._sources:
            if content := await source(artifact):
                return content
        return None

    async def _download(
        self, caller: Party, artifact: Artifact, file: IO[bytes], watch: Progress
    ) -> HashingWriter:
        writer, wanted = self._writer(artifact, file, watch), (artifact.task, artifact.key, artifact.edit)
        try:
            await self._remote.ask(caller, artifact.host, GiveArtifact(data=wanted), download=writer)
            return writer
        except LongwireError as error:
            if error.code != "host_unreachable":
                raise
            failure = error
        file.seek(0)
        file.truncate()
        writer = self._writer(artifact, file, watch)
        if artifact.copy:
            with suppress(LongwireError):
                await self._copies.read(artifact, writer)
        if writer.size == artifact.size:
            return writer
        host = self._account.name_of(artifact.host)
        why = (
            f", as it is over {limits.MAX_ARTIFACT_COPY // limits.MIB} MiB"
            if artifact.size > limits.MAX_ARTIFACT_COPY
            else ""
        )
        raise LongwireError(
            "host_unreachable",
            f"{artifact.name} is on {host}, and this host can get no copy from the relay{why}. "
            f"{failure.message}",
            host=host,
        )

    def _writer(self, artifact: Artifact, file: IO[bytes] | None, watch: Progress) -> HashingWriter:
        watch(writer := HashingWriter(file, artifact.size, self._damaged(artifact)))
        return writer

    def _damaged(self, artifact: Artifact) -> LongwireError:
        return LongwireError(
            "hash_mismatch",
            f"The content of {artifact.name} from {self._account.name_of(artifact.host)} doesn't match its "
            "hash, so it was not used. Publish it again.",
        )
