"""The WebSocket to one host, in frames."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Sequence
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
_ROOM = 60 * limits.KIB  # a transport holds 64 KiB before it asks for a pause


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

    def is_there(self) -> bool:
        return not (self.ended.done() or self._transport is None or self._transport.is_closing())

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
        await self.send_all([pack(frame, blob)])

    async def send_all(self, frames: list[bytes]) -> None:
        """Waits while the host is behind with reading. A failure ends the connection, and is not raised."""
        try:
            while frames := self._write_what_fits(frames):
                async with asyncio.timeout(limits.SEND_TIMEOUT / 1000):
                    await self.socket.send_bytes(frames.pop(0))
        except OSError:
            self.end()

    async def send_entries(self, roster: Roster, start: int, end: int) -> None:
        for first in range(start, end, limits.ROSTER_PAGE):
            page = roster.entries[first : min(first + limits.ROSTER_PAGE, end)]
            await self.send(Entries(start=first, entries=page))

    async def answer(self, request: Frame, work: Awaitable[Frame]) -> bool:
        """Send the one answer to `request`: what `work` returns, or else, with False, what it raises."""

        async def alone() -> list[Frame]:
            return [await work]

        return await self.answer_all([request], alone())

    async def answer_all(self, requests: Sequence[Frame], work: Awaitable[Sequence[Frame | Refused]]) -> bool:
        """The same for requests of one kind. What `work` raises is the answer to them all."""
        began, name = time.perf_counter(), _name(requests[0])
        try:
            answers = await work
        except Dismissed as reason:
            # The reason is about the connection. As an answer, the host could take it for its envelope's.
            self.end(reason)
            answers = [Refused("retry", reason.message)] * len(requests)
        except Refused as refusal:
            answers = [refusal] * len(requests)
        took, seconds, frames = time.perf_counter() - began, metrics.request_seconds_with(name), []
        for request, answer in zip(requests, answers, strict=True):
            if isinstance(answer, Refused):
                await self.refuse(request, answer)
            else:
                answer.ref = request.ref
                frames.append(pack(answer))
                seconds.observe(took)
        metrics.requests_with(name, "ok").inc(len(frames))
        await self.send_all(frames)
        return len(frames) == len(requests)

    async def refuse(self, request: Frame, refusal: Refused) -> None:
        if isinstance(refusal, RedisTrouble):
            log.warning("Redis failed a request", extra={"cause": refusal.cause})
        metrics.requests_with(_name(request), refusal.code).inc()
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

    def _write_what_fits(self, frames: list[bytes]) -> list[bytes]:
        """Returns the rest. These need no timer, and one system call, where aiohttp makes one for each."""
        transport = self._transport
        if (
            not transport
            or transport.is_closing()
            or self.socket.closed
            or self._request.protocol.writing_paused
        ):
            return frames[:]
        room, messages = _ROOM - transport.get_write_buffer_size(), []
        for data in frames:
            if (room := room - len(data)) <= 0:
                break
            messages.append(_websocket_header(len(data)) + data)
        if messages:
            transport.writelines(messages)
        return frames[len(messages) :]

    def _end_as_too_large(self) -> None:
        self.end(Dismissed("too_large", f"A frame has at most {self._largest} bytes here."))


def _websocket_header(size: int) -> bytes:
    """Of a whole binary message under 64 KiB."""
    return b"\x82" + size.to_bytes(1) if size < 126 else b"\x82\x7e" + size.to_bytes(2)


def _name(request: Frame) -> str:
    return type(request).__name__.lower()
