"""A file of any size as the frames of a call."""

import asyncio
from collections.abc import AsyncIterator
from typing import IO, Protocol

from host_agent.base.channel import Json
from host_agent.operations.call import Call
from shared import limits
from shared.codec import Bytes

PROGRESS_EVERY = 0.1  # seconds between two words of how far a transfer has got


class Sink(Protocol):
    def write(self, part: Bytes, /) -> object: ...


class FileChannel:
    """Stands where a command would be: it says `upload`, and what it is told goes into `download`."""

    def __init__(self, upload: IO[bytes] | None, download: Sink | None) -> None:
        self._upload = upload
        self._download = download

    async def send(self, header: Json, blob: Bytes = b"") -> None:
        if self._download and header.get("part"):
            self._download.write(blob)

    async def receive(self) -> tuple[Json, bytes]:
        if self._upload is None:
            await asyncio.Event().wait()  # it has no more to say
        elif part := self._upload.read(limits.MIB):
            return {"part": True}, part
        self._upload = None
        return {"part": False}, b""

    def close(self) -> None:
        """Its files belong to whoever opened them."""


async def send_file(call: Call, file: IO[bytes]) -> None:
    while part := await asyncio.to_thread(file.read, limits.MIB):
        await call.send({"part": True}, part)


async def incoming_parts(call: Call) -> AsyncIterator[bytes]:
    while (frame := await call.receive())[0].get("part"):
        yield frame[1]


async def receive_file(call: Call, file: IO[bytes]) -> None:
    async for part in incoming_parts(call):
        file.write(part)
    file.flush()
