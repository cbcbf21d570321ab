"""The WebSocket to one host, in frames."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from contextlib import suppress

from aiohttp import WSMsgType, web

from relay import metrics
from relay.connection.meter import Meter
from relay.errors import Dismissed, RedisTrouble, Refused
from shared import limits
from shared.codec import Bytes, Malformed, pack
from shared.roster import Roster
from shared.wire import Entries, Frame, read_request

log = logging.getLogger(__name__)

_FAREWELL = 2.0


class Peer:
    def __init__(self, request: web.Request, address: str) -> None:
        self.address = address
        # Set once, with the reason to give the host, if it is still there to hear one.
        self.ended: asyncio.Future[Refused | None] = asyncio.get_running_loop().create_future()
        self._request = request
        self._transport = request.transport
        self._largest = limits.MAX_FRAME_BEFORE_LOGIN
        self._meter: Meter | None = None
        self.socket = web.WebSocketResponse(
            compress=False,
            heartbeat=limits.PING_INTERVAL / 1000,
            max_msg_size=limits.MAX_FRAME + 1,
            timeout=_FAREWELL,
        )

    async def accept(self) -> None:
        try:
            await self.socket.prepare(self._request)
        except ConnectionError:
            raise web.HTTPBadRequest from None  # it hung up during the handshake
        if self._transport and not self._transport.is_closing():
            self._meter = Meter(self._transport, self._largest, self._end_as_too_large)

    def admit(self) -> None:
        """It has logged in, and may send larger frames."""
        self._largest = limits.MAX_FRAME
        if self._meter:
            self._meter.remove()
            self._meter = None

    def end(self, reason: Refused | None = None) -> None:
        if not self.ended.done():
            self.ended.set_result(reason)

    async def receive(self) -> tuple[Frame, memoryview] | None:
        """None once the connection has ended."""
        message = await self.socket.receive()
        if message.type not in (WSMsgType.BINARY, WSMsgType.TEXT):
            self.end()
        elif message.type is WSMsgType.TEXT:
            self.end(Dismissed("malformed", "Frames are binary."))
        elif len(message.data) > self._largest:
            self._end_as_too_large()
        else:
            if self._meter:
                self._meter.count_as_read(len(message.data))
            try:
                frame, blob = read_request(message.data)
            except Malformed as error:
                self.end(Dismissed("malformed", f"The relay can't read that frame: {error}."))
            else:
                return None if self.ended.done() else (frame, blob)
        return None

    async def send(self, frame: Frame, blob: Bytes = b"") -> None:
        """Waits while the host is behind with reading. A failure ends the connection, and is not raised."""
        try:
            async with asyncio.timeout(limits.SEND_TIMEOUT / 1000):
                await self.socket.send_bytes(pack(frame, blob))
        except OSError:
            self.end()

    async def send_entries(self, roster: Roster, start: int, end: int) -> None:
        for first in range(start, end, limits.ROSTER_PAGE):
            page = roster.entries[first : min(first + limits.ROSTER_PAGE, end)]
            await self.send(Entries(start=first, entries=page))

    async def answer(self, request: Frame, work: Awaitable[Frame]) -> bool:
        """Send the one answer to `request`: what `work` returns, or else, with False, what it raises."""
        began, name = time.perf_counter(), _name(request)
        try:
            answer = await work
        except Dismissed as reason:
            # The reason is about the connection. As an answer, the host could take it for its envelope's.
            self.end(reason)
            await self.refuse(request, Refused("retry", reason.message))
            return False
        except Refused as refusal:
            await self.refuse(request, refusal)
            return False
        metrics.requests.labels(name, "ok").inc()
        metrics.request_seconds.labels(name).observe(time.perf_counter() - began)
        answer.ref = request.ref
        await self.send(answer)
        return True

    async def refuse(self, request: Frame, refusal: Refused) -> None:
        if isinstance(refusal, RedisTrouble):
            log.warning("Redis failed a request", extra={"cause": refusal.cause})
        metrics.requests.labels(_name(request), refusal.code).inc()
        await self.send(refusal.frame(request.ref))

    async def close(self) -> None:
        self.end()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_FAREWELL):
                    if reason := self.ended.result():
                        await self.send(reason.frame())
                    await self.socket.close()
        finally:
            # A polite close would wait for ever on a host that doesn't read.
            if self._transport and self._transport.get_write_buffer_size():
                self._transport.abort()

    def _end_as_too_large(self) -> None:
        self.end(Dismissed("too_large", f"A frame has at most {self._largest} bytes here."))


def _name(request: Frame) -> str:
    return type(request).__name__.lower()
