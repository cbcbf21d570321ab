"""Channels that carry an operation between the page and the dispatcher, over HTTP or a WebSocket."""

import asyncio

import orjson
from aiohttp import StreamReader, WSMsgType, web
from aiohttp.http import HttpProcessingError

from host_agent.base.channel import Closed, Json
from shared import limits
from shared.codec import Bytes


class OneAnswerChannel:
    """A channel for a request that has one answer. Any question in between is answered with no."""

    def __init__(self, request: Json, body: bytes) -> None:
        self._frames: asyncio.Queue[tuple[Json, bytes]] = asyncio.Queue()
        self._frames.put_nowait((request, body))
        self.answer: Json = {}

    async def send(self, header: Json, blob: Bytes = b"") -> None:
        if "question" in header:
            self._frames.put_nowait(({"yes": False}, b""))
        self.answer = header

    async def receive(self) -> tuple[Json, bytes]:
        return await self._frames.get()

    def close(self) -> None:
        """There is nothing to close, and the route reads `answer` afterwards."""


class UploadChannel(OneAnswerChannel):
    """A request, and then the parts of a file as they arrive."""

    def __init__(self, request: Json, file: StreamReader) -> None:
        super().__init__(request, b"")
        self._file: StreamReader | None = file

    async def receive(self) -> tuple[Json, bytes]:
        if self._file is None or not self._frames.empty():
            return await super().receive()
        try:
            part = await self._file.read(limits.MIB)
        except (ConnectionError, HttpProcessingError, web.RequestPayloadError):
            raise Closed from None
        if not part:
            self._file = None
        return {"part": bool(part)}, part


class WebSocketChannel:
    """A call over a WebSocket: a terminal's bytes and a file's parts are binary, and all else is JSON."""

    def __init__(self, request: Json, socket: web.WebSocketResponse) -> None:
        self._request: Json | None = request
        self._socket = socket
        self._may_type = request["args"].get("read_only") is False

    async def send(self, header: Json, blob: Bytes = b"") -> None:
        if header.get("beat"):
            return  # the WebSocket has a heartbeat of its own
        try:
            if header.get("output") or header.get("part"):
                await self._socket.send_bytes(bytes(blob))
            else:
                await self._socket.send_frame(orjson.dumps(header), WSMsgType.TEXT)
        except ConnectionError:
            raise Closed from None

    async def receive(self) -> tuple[Json, bytes]:
        if request := self._request:
            self._request = None
            return request, b""
        message = await self._socket.receive()
        if message.type is WSMsgType.BINARY:
            # Even an Enter that reaches no terminal would tell the loop guard that a person is there.
            return {"input": True}, message.data if self._may_type else b""
        try:
            if message.type is WSMsgType.TEXT:
                said = orjson.loads(message.data)
                name = "clock" if "clock" in said else "resize"
                return {name: said[name]}, b""
        except (ValueError, LookupError, TypeError):
            pass
        raise Closed

    def close(self) -> None:
        """The route closes the socket."""
