"""Sharing out the daemon's socket, so that one caller can't take all its connections or its memory."""

import asyncio
import resource
import select
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec import Struct

from host_agent.access.callers import Origin
from host_agent.base.channel import Closed, Json, StreamChannel, read_frame, write_frame
from shared import limits
from shared.codec import Bytes
from shared.errors import LongwireError

_ALWAYS_PASSES = 4 * limits.KIB  # so that a caller at its limit still hears why, and can ask small things
# These are dropped if their caller has given up on a frozen daemon: they could meet a dialog nobody has seen.
_PRESSES_KEYS = ("keys", "approve", "deny", "answer")


class CallerUsage(Struct):
    """What one agent holds, or one process that is outside every agent."""

    connections: int = 0
    bytes: int = 0


class SocketQuotas:
    def __init__(self) -> None:
        self._by_caller: dict[str | int, CallerUsage] = {}
        self._taken = 0
        self._capacity = min(limits.SOCKET_CONNECTIONS, _raise_file_limit() // 2)

    @contextmanager
    def take(self, origin: Origin) -> Iterator[CallerUsage]:
        """A quarter of the connections is kept from agents, so that a person can always step in."""
        who = origin.agent or origin.pid
        usage = self._by_caller.get(who) or CallerUsage()
        is_full = self._taken >= (self._capacity * 3 // 4 if origin.agent else self._capacity)
        if is_full or usage.connections >= limits.CALLER_CONNECTIONS:
            whose = f"This host has {self._taken}" if is_full else f"You have {usage.connections}"
            raise LongwireError(
                "too_many", f"{whose} commands open, and no more are taken. Let some end, and try again."
            )
        self._by_caller[who] = usage
        usage.connections += 1
        self._taken += 1
        try:
            yield usage
        finally:
            usage.connections -= 1
            self._taken -= 1
            if not usage.connections:
                del self._by_caller[who]


class MeteredChannel(StreamChannel):
    """Counts bytes against its caller: those read until it closes, those written until taken."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, usage: CallerUsage
    ) -> None:
        super().__init__(reader, writer)
        self._usage = usage
        self._read = 0
        self._has_request = False
        writer.transport.set_write_buffer_limits(0)  # so that `drain` waits for the last byte

    async def send(self, header: Json, blob: Bytes = b"") -> None:
        if header.get("handover") and self._has_hung_up():
            raise Closed  # a write could still succeed, and leave the messages in doubt
        size = len(frame := write_frame(header, blob))
        self._charge(size)
        try:
            await self.write(frame)
        finally:
            self._usage.bytes -= size

    async def receive(self) -> tuple[Json, bytes]:
        try:
            frame = await read_frame(self)
        except LongwireError:
            if self._has_request:
                raise Closed from None
            raise
        if not self._has_request and frame[0].get("op") in _PRESSES_KEYS and self._has_hung_up():
            raise Closed
        self._has_request = True
        return frame

    async def readexactly(self, n: int) -> bytes:
        self._charge(n)
        self._read += n
        return await self._reader.readexactly(n)

    def close(self) -> None:
        self._usage.bytes -= self._read
        self._read = 0
        self._writer.transport.abort()  # whatever is left to write has no reader

    def _has_hung_up(self) -> bool:
        if self._writer.is_closing():
            return True
        poll = select.poll()
        poll.register(self._writer.get_extra_info("socket").fileno(), select.POLLIN)
        return any(events & select.POLLHUP for _, events in poll.poll(0))

    def _charge(self, size: int) -> None:
        if size > _ALWAYS_PASSES and self._usage.bytes >= limits.CALLER_BYTES:
            raise LongwireError(
                "too_many",
                f"Your open commands hold {self._usage.bytes // limits.MIB} MiB of the daemon's memory, "
                "and may take no more. Let them end, or read their answers, and try again.",
            )
        self._usage.bytes += size


def _raise_file_limit() -> int:
    """Returns how many files may be open. The usual limit, 1024 or 256 on macOS, is too low."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * limits.SOCKET_CONNECTIONS
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    with suppress(ValueError, OSError):
        raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        return raised
    return soft
