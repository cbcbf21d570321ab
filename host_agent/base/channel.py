"""A two-way stream of frames. The daemon's socket and a call from another host are both one."""

import asyncio
from typing import Any, Protocol

import orjson

from shared import limits
from shared.codec import Bytes

Json = dict[str, Any]


class Closed(Exception):
    """The other end has gone, or has stopped making sense."""


class Channel(Protocol):
    async def send(self, header: Json, blob: Bytes = b"") -> None: ...

    async def receive(self) -> tuple[Json, bytes]: ...

    def close(self) -> None: ...


class StreamChannel:
    """A channel over a stream, with frames as `client.py` describes them."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def send(self, header: Json, blob: Bytes = b"") -> None:
        await self.write(write_frame(header, blob))

    async def write(self, frame: bytes) -> None:
        if self._writer.is_closing():
            raise Closed
        try:
            self._writer.write(frame)
            await self._writer.drain()
        except ConnectionError:
            raise Closed from None

    async def receive(self) -> tuple[Json, bytes]:
        return await read_frame(self._reader)

    def close(self) -> None:
        self._writer.close()


def write_frame(header: Json, blob: Bytes) -> bytes:
    head = orjson.dumps(header)
    return b"".join((len(head).to_bytes(4), len(blob).to_bytes(4), head, blob))


class Source(Protocol):
    async def readexactly(self, n: int) -> bytes: ...


async def read_frame(source: Source) -> tuple[Json, bytes]:
    try:
        lengths = await source.readexactly(8)
        head_size, blob_size = int.from_bytes(lengths[:4]), int.from_bytes(lengths[4:])
        if head_size > limits.MAX_SOCKET_HEADER or blob_size > limits.MAX_SOCKET_BLOB:
            raise Closed
        header = orjson.loads(await source.readexactly(head_size))
        if not isinstance(header, dict):
            raise Closed
        return header, await source.readexactly(blob_size)
    except (asyncio.IncompleteReadError, ConnectionError, orjson.JSONDecodeError):
        raise Closed from None
