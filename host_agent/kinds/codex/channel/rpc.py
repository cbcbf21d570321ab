"""JSON-RPC with Codex's app-server, over a WebSocket on a Unix socket."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import TypeVar

import msgspec
from msgspec import Struct
from websockets import ConnectionClosed
from websockets.asyncio import client

Result = TypeVar("Result")


class Rejected(Exception):
    """The server has answered a call with an error."""


class _Error(Struct):
    message: str


class RpcMessage(Struct):
    """A message with a `method` is a request if it has an `id`, and otherwise a notification."""

    id: int | str | None = None
    method: str | None = None
    params: msgspec.Raw = msgspec.Raw(b"{}")
    result: msgspec.Raw = msgspec.Raw(b"null")
    error: _Error | None = None


def connect(path: str) -> client.connect:
    return client.unix_connect(path, compression=None, max_size=None, ping_interval=None, close_timeout=1)


class AppServer:
    """Every method raises ConnectionError once the connection is lost."""

    def __init__(self, socket: client.ClientConnection) -> None:
        self._socket = socket
        self._ids = count(1)
        self._calls: dict[int | str | None, asyncio.Future[RpcMessage]] = {}

    async def listen(self, hear: Callable[[RpcMessage], None]) -> None:
        try:
            with suppress(ConnectionClosed):
                async for text in self._socket:
                    message = msgspec.json.decode(text, type=RpcMessage)
                    if message.method:
                        hear(message)
                    elif (call := self._calls.get(message.id)) and not call.done():
                        call.set_result(message)
        finally:
            for call in self._calls.values():
                if not call.done():
                    call.set_exception(ConnectionError())
        raise ConnectionError

    async def call(self, method: str, shape: type[Result], **params: object) -> Result:
        number = next(self._ids)
        self._calls[number] = asyncio.get_running_loop().create_future()
        try:
            await self.send(id=number, method=method, params=params)
            answer = await self._calls[number]
        finally:
            del self._calls[number]
        if answer.error:
            raise Rejected(answer.error.message)
        return msgspec.json.decode(answer.result, type=shape)

    async def send(self, **message: object) -> None:
        try:
            await self._socket.send(msgspec.json.encode(message), text=True)
        except ConnectionClosed:
            raise ConnectionError from None
