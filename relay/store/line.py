"""One pipelined connection to Redis, which never reconnects.

A pool would hide a restart of Redis behind its retries, and a restart is what the epoch must not miss.
Every answer on a line comes from the same server process, in the order of the calls. Calls made in one
turn of the event loop go out together, and so share one fsync.
"""

import asyncio
import ssl
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, cast

import hiredis
from redis.asyncio.connection import parse_url

from relay.errors import RedisTrouble

Argument = str | bytes | memoryview | int
TIMEOUT = 10.0


class CommandFailed(RedisTrouble):
    """Redis answered with an error. The line is still good."""


class Line(asyncio.Protocol):
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._reader = hiredis.Reader()
        self._answers: deque[asyncio.Future[Any]] = deque()
        self._unsent: list[bytes] = []
        self.on_message: Callable[[bytes, bytes], None] | None = None
        self.lost: asyncio.Future[str] = self._loop.create_future()

    @classmethod
    @asynccontextmanager
    async def opened(cls, url: str) -> AsyncIterator["Line"]:
        line = cls()
        try:
            try:
                async with asyncio.timeout(TIMEOUT):
                    await line._connect(parse_url(url))
            except OSError as error:
                raise RedisTrouble(error.strerror or str(error) or "it did not answer") from None
            yield line
        finally:
            line.close("the connection was closed")

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        answer = self._loop.create_future()
        # Whoever sent several commands stops at the first failure, and need not collect the others.
        answer.add_done_callback(lambda done: done.cancelled() or done.exception())
        if self.lost.done():
            answer.set_exception(RedisTrouble(self.lost.result()))
            return answer
        if not self._unsent:
            self._loop.call_soon(self._flush)
        self._unsent.append(hiredis.pack_command(command))  # type: ignore[arg-type]
        self._answers.append(answer)
        return answer

    def close(self, why: str) -> None:
        if self.lost.done():
            return
        self.lost.set_result(why)
        if hasattr(self, "_transport"):
            self._transport.abort()
        while self._answers:
            if not (answer := self._answers.popleft()).done():
                answer.set_exception(RedisTrouble(why))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.close("it closed the connection")

    def data_received(self, data: bytes) -> None:
        self._reader.feed(data)
        try:
            while (reply := self._reader.gets()) is not False:
                self._received(reply)
        except hiredis.ProtocolError:
            self.close("it does not speak the Redis protocol")

    def _received(self, reply: Any) -> None:
        if self.on_message and isinstance(reply, list) and reply[0] == b"message":
            self.on_message(reply[1], reply[2])
        elif not self._answers:
            self.close(f"it said, unasked: {reply!r:.100}")
        elif (answer := self._answers.popleft()).cancelled():
            pass
        elif isinstance(reply, hiredis.ReplyError):
            answer.set_exception(CommandFailed(str(reply)[:200]))
        else:
            answer.set_result(reply)

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if not self.lost.done() and not self._transport.is_closing():
            self._transport.writelines(unsent)

    async def _connect(self, options: Mapping[str, Any]) -> None:
        if "path" in options:
            await self._loop.create_unix_connection(lambda: self, options["path"])
        else:
            host, port = options.get("host", "localhost"), options.get("port", 6379)
            await self._loop.create_connection(lambda: self, host, port, ssl=_tls(options))
        if "password" in options:
            await self.call("AUTH", options.get("username", "default"), options["password"])
        if options.get("db"):
            await self.call("SELECT", options["db"])
        await self.call("PING")


def _tls(options: Mapping[str, Any]) -> ssl.SSLContext | None:
    if "connection_class" not in options:  # which, over TCP, only rediss:// sets
        return None
    context = ssl.create_default_context(cafile=options.get("ssl_ca_certs"))
    if "ssl_certfile" in options:
        context.load_cert_chain(options["ssl_certfile"], options.get("ssl_keyfile"))
    return context
