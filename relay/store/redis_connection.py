"""One connection to Redis that many callers share, and that stays down once it is lost.

The `redis` package speaks the protocol, sets up TLS and logs in. Its clients and pools are left out because
they reconnect and retry: that would hide a restart of Redis, which the epoch must not miss, and could run a
script twice. Here every answer comes from the same server process, in the order of the calls. Calls made in
one turn of the event loop go out in one write, and so share one fsync.
"""

import asyncio
import ssl
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, Protocol, Self

from redis.asyncio.connection import AbstractConnection, Connection, SSLConnection, UnixDomainSocketConnection
from redis.exceptions import InvalidResponse, RedisError, ResponseError

from relay.background import BackgroundTasks
from relay.errors import RedisTrouble
from relay.store.location import Address, ConnectOptions, parse_location

Argument = str | bytes | memoryview | int
TIMEOUT = 10.0
_CLOSED_BY_US = "the connection was closed"
_CLOSED_BY_REDIS = "it closed the connection"


class CommandFailed(RedisTrouble):
    """Redis answered with an error. The connection is still good."""


class Misconfigured(RedisTrouble):
    """A failure that waiting won't cure. The cause says what the operator must change."""


class PasswordRefused(Misconfigured):
    def __init__(self) -> None:
        super().__init__("it refused the relay's password. Give it in the URL, as ://USER:PASSWORD@HOST:PORT")


class RedisCaller(Protocol):
    """A `RedisConnection`, or a `Backend`, which picks the connection by the command's key."""

    def call(self, *command: Argument) -> asyncio.Future[Any]: ...


class RedisConnection:
    """Only its own two tasks write and read, so a caller that is cancelled can't interrupt either."""

    def __init__(self, connection: AbstractConnection) -> None:
        self._connection = connection
        self._loop = asyncio.get_running_loop()
        self._answers: deque[asyncio.Future[Any]] = deque()
        self._unsent: list[bytes] = []
        self._has_unsent = asyncio.Event()
        self._background = BackgroundTasks()
        self.on_message: Callable[[bytes, bytes], None] | None = None
        self.lost: asyncio.Future[str] = self._loop.create_future()

    @classmethod
    async def connect(cls, address: Address, options: ConnectOptions) -> Self:
        try:
            async with asyncio.timeout(TIMEOUT):
                connection = cls(_configure(address, options))
                await connection._start()
                return connection
        except (RedisError, OSError) as error:
            trouble = _explain(error)
        except CommandFailed as error:
            trouble = error
        raise PasswordRefused if trouble.cause.startswith(("NOAUTH", "WRONGPASS")) else trouble

    @classmethod
    @asynccontextmanager
    async def opened(cls, url: str) -> AsyncIterator[Self]:
        """Connect to the one server that `url` names."""
        location = parse_location(url)
        with await cls.connect(location.addresses[0], location.options) as connection:
            yield connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        """The command takes its place in the order at once, and is sent even if its caller is cancelled."""
        answer = self._loop.create_future()
        if self.lost.done():
            _fail(answer, RedisTrouble(self.lost.result()))
        else:
            self._unsent += self._connection.pack_command(*command)
            self._answers.append(answer)
            self._has_unsent.set()
        return answer

    def close(self, why: str = _CLOSED_BY_US) -> None:
        """Fail every call that has no answer yet. Redis may or may not have run it."""
        if not self.lost.done():
            self.lost.set_result(why)
            self._background.cancel()
            while self._answers:
                _fail(self._answers.popleft(), RedisTrouble(why))

    async def _start(self) -> None:
        await self._connection.connect()
        self._background.spawn(self._until_lost(self._write), "writing to Redis")
        self._background.spawn(self._until_lost(self._read), "reading from Redis")
        try:
            await self.call("PING")  # without a login, nothing has shown yet that Redis will serve us
        except BaseException:
            self.close()
            raise

    async def _until_lost(self, step: Callable[[], Awaitable[None]]) -> None:
        try:
            while not self.lost.done():
                await step()
        except RedisError as error:
            self.close(_explain(error).cause)
        finally:
            self.close()
            await self._connection.disconnect(nowait=True)

    async def _write(self) -> None:
        await self._has_unsent.wait()
        self._has_unsent.clear()
        unsent, self._unsent = self._unsent, []
        if self._connection.is_connected:  # or else sending would connect again
            await self._connection.send_packed_command(unsent, check_health=False)
        else:
            self.close(_CLOSED_BY_REDIS)

    async def _read(self) -> None:
        try:
            reply = await self._connection.read_response(disconnect_on_error=False)
        except RedisError as error:
            if not isinstance(reply := _explain(error), CommandFailed):
                raise
        if self.on_message and isinstance(reply, list) and reply[0] == b"message":
            self.on_message(reply[1], reply[2])
        elif not self._answers:
            self.close(f"it said, unasked: {getattr(reply, 'cause', reply)!r:.100}")
        elif isinstance(reply, CommandFailed):
            _fail(self._answers.popleft(), reply)
        elif not (answer := self._answers.popleft()).cancelled():
            answer.set_result(reply)


@asynccontextmanager
async def answer_deadline(seconds: float = TIMEOUT) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise RedisTrouble("it stopped answering") from None


def _fail(answer: asyncio.Future[Any], trouble: RedisTrouble) -> None:
    if not answer.cancelled():
        answer.set_exception(trouble)
        answer.exception()  # a caller need not await every answer, so asyncio must not log this one


def _configure(address: Address, options: ConnectOptions) -> AbstractConnection:
    settings: dict[str, Any] = {
        "db": options.database,
        "protocol": 2,  # one shape for each reply on every server, and no maintenance notices that reconnect
        "driver_info": None,  # CLIENT SETINFO is not among the rights that we ask for on a sentinel
        "socket_timeout": None,  # the reader waits even while idle, so callers set their own deadlines
        "socket_connect_timeout": None,
    }
    if options.password is not None:
        settings |= {"username": options.username or "default", "password": options.password}
    if address.port is None:
        return UnixDomainSocketConnection(path=address.host, **settings)
    if options.tls is None:
        return Connection(host=address.host, port=address.port, **settings)
    connection = SSLConnection(host=address.host, port=address.port, **settings)
    # The package would trust `ssl_ca_certs` as well as the system's authorities, and we promise instead of.
    connection.ssl_context.context = options.tls.context()
    return connection


def _explain(error: RedisError | OSError) -> RedisTrouble:
    """Word a failure for the operator. It is a `CommandFailed` only if it is Redis's answer to a command."""
    # The package raises some answers, such as LOADING, as a ConnectionError, and strips the codes it knows.
    if isinstance(error, RedisError) and (error.status_code or isinstance(error, ResponseError)):
        code = f"{error.status_code} " if error.status_code else ""
        return CommandFailed(code + str(error).removeprefix(code)[:200])
    match error if isinstance(error, OSError) else error.__cause__ or error:
        case InvalidResponse():
            return RedisTrouble("it does not speak the Redis protocol")
        case ssl.SSLCertVerificationError(verify_message=reason):
            return RedisTrouble(f"its certificate is not trusted ({reason})")
        case RedisError() | ConnectionResetError() | BrokenPipeError():
            return RedisTrouble(_CLOSED_BY_REDIS)
        case cause:
            return RedisTrouble(getattr(cause, "strerror", None) or str(cause) or "it did not answer")
