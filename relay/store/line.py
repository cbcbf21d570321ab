"""One pipelined connection to Redis, which never reconnects.

A pool would hide a restart of Redis behind its retries, and a restart is what the epoch must not miss.
Every answer on a line comes from the same server process, in the order of the calls. Calls made in one
turn of the event loop go out together, and so share one fsync.

That is why this is not redis-py, which reconnects by itself, and has one call at a time on each connection.
It also takes about 95 µs of CPU for a call that takes 5 here (`python -m tests.benchmarks.redis_client`).
The protocol itself is left to hiredis, the parser that redis-py uses too.
"""

import asyncio
import ssl
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, Protocol, cast

import hiredis

from relay.errors import RedisTrouble
from relay.store.location import Access, Address, parse_location

Argument = str | bytes | memoryview | int
TIMEOUT = 10.0


class CommandFailed(RedisTrouble):
    """Redis answered with an error. The line is still good."""


class Misconfigured(RedisTrouble):
    """Waiting won't help. The cause says what the operator must change."""


class PasswordRefused(Misconfigured):
    def __init__(self) -> None:
        super().__init__("it refused the relay's password. Give it in the URL, as ://USER:PASSWORD@HOST:PORT")


class Caller(Protocol):
    """A `Line`, or a `Backend`, which picks the line by the command's key."""

    def call(self, *command: Argument) -> asyncio.Future[Any]: ...


class Line(asyncio.Protocol):
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._reader = hiredis.Reader()
        self._answers: deque[asyncio.Future[Any]] = deque()
        self._unsent: list[bytes] = []
        self.on_message: Callable[[bytes, bytes], None] | None = None
        self.lost: asyncio.Future[str] = self._loop.create_future()

    @classmethod
    async def to(cls, address: Address, access: Access) -> "Line":
        line = cls()
        try:
            async with asyncio.timeout(TIMEOUT):
                await line._connect(address, access)
        except BaseException as error:
            line.close("the connection was closed")
            if isinstance(error, ssl.SSLCertVerificationError):
                raise RedisTrouble(f"its certificate is not trusted ({error.verify_message})") from None
            if isinstance(error, OSError):
                raise RedisTrouble(error.strerror or str(error) or "it did not answer") from None
            if isinstance(error, CommandFailed) and error.cause.startswith(("NOAUTH", "WRONGPASS")):
                raise PasswordRefused from None
            raise
        return line

    @classmethod
    @asynccontextmanager
    async def opened(cls, url: str) -> AsyncIterator["Line"]:
        """To the one server that `url` names."""
        location = parse_location(url)
        with await cls.to(location.addresses[0], location.access) as line:
            yield line

    def __enter__(self) -> "Line":
        return self

    def __exit__(self, *_: object) -> None:
        self.close("the connection was closed")

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        answer = self._loop.create_future()
        if self.lost.done():
            _fail(answer, RedisTrouble(self.lost.result()))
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
                _fail(answer, RedisTrouble(why))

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
            _fail(answer, CommandFailed(str(reply)[:200]))
        else:
            answer.set_result(reply)

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if not self.lost.done() and not self._transport.is_closing():
            self._transport.writelines(unsent)

    async def _connect(self, address: Address, access: Access) -> None:
        if address.port is None:
            await self._loop.create_unix_connection(lambda: self, address.host)
        else:
            tls = access.tls.context() if access.tls else None
            await self._loop.create_connection(lambda: self, address.host, address.port, ssl=tls)
        if access.password is not None:
            await self.call("AUTH", access.username or "default", access.password)
        if access.database:
            await self.call("SELECT", access.database)
        await self.call("PING")


@asynccontextmanager
async def promptly(seconds: float = TIMEOUT) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise RedisTrouble("it stopped answering") from None


def overlook(answer: asyncio.Future[Any]) -> None:
    """Whoever sent several commands stops at the first failure, and need not collect the others."""
    answer.add_done_callback(lambda done: done.cancelled() or done.exception())


def _fail(answer: asyncio.Future[Any], trouble: RedisTrouble) -> None:
    answer.set_exception(trouble)
    answer.exception()  # as `overlook`, at no cost to the answers that succeed
