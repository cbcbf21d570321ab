"""The WebSocket to one host: reading its frames, and sending it frames and answers."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Sequence
from contextlib import suppress

from aiohttp import WSMsgType, web

from relay import metrics
from relay.connection.size_guard import SizeGuard
from relay.errors import Dismissed, RedisTrouble, Refused
from shared import limits
from shared.codec import Bytes, Malformed, pack
from shared.roster import Roster
from shared.wire import Entries, Frame, read_request, tag_of

log = logging.getLogger(__name__)

_CLOSE_WITHIN = 2.0
_ROOM = 60 * limits.KIB  # a transport holds 64 KiB before it asks for a pause


class Peer:
    def __init__(self, request: web.Request, address: str) -> None:
        self.address = address
        # Its result is the reason to give the host, or None if the host has hung up.
        self.ended: asyncio.Future[Refused | None] = asyncio.get_running_loop().create_future()
        self._request = request
        self._transport = request.transport
        self._largest = limits.MAX_FRAME_BEFORE_LOGIN
        self._size_guard: SizeGuard | None = None
        self.socket = web.WebSocketResponse(
            compress=False,
            heartbeat=limits.PING_INTERVAL / 1000,
            max_msg_size=limits.MAX_FRAME + 1,
            timeout=_CLOSE_WITHIN,
        )

    def is_there(self) -> bool:
        return not (self.ended.done() or self._transport is None or self._transport.is_closing())

    async def accept(self) -> None:
        try:
            await self.socket.prepare(self._request)
        except ConnectionError:
            raise web.HTTPBadRequest from None  # it hung up during the handshake
        if self._transport and not self._transport.is_closing():
            self._size_guard = SizeGuard(self._transport, self._largest, self._end_as_too_large)

    def admit(self) -> None:
        """Allow larger frames, once the host has logged in."""
        self._largest = limits.MAX_FRAME
        if self._size_guard:
            self._size_guard.remove()
            self._size_guard = None

    def end(self, reason: Refused | None = None) -> None:
        if not self.ended.done():
            self.ended.set_result(reason)

    async def receive(self) -> tuple[Frame, memoryview] | None:
        """The next frame and its blob, or None once the connection has ended."""
        message = await self.socket.receive()
        if message.type not in (WSMsgType.BINARY, WSMsgType.TEXT):
            self.end()
        elif message.type is WSMsgType.TEXT:
            self.end(Dismissed("malformed", "Frames are binary."))
        elif len(message.data) > self._largest:
            self._end_as_too_large()
        else:
            if self._size_guard:
                self._size_guard.count_as_read(len(message.data))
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
        """Answer `request` with what `work` returns, or with the refusal that it raises. False if refused."""

        async def alone() -> list[Frame]:
            return [await work]

        return await self.answer_all([request], alone())

    async def answer_all(self, requests: Sequence[Frame], work: Awaitable[Sequence[Frame | Refused]]) -> bool:
        """As `answer`, for a batch of one kind. A refusal that `work` raises answers every request."""
        began, name = time.perf_counter(), tag_of(type(requests[0]))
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
        metrics.requests_with(tag_of(type(request)), refusal.code).inc()
        await self.send(refusal.frame(request.ref))

    async def close(self) -> None:
        self.end()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_CLOSE_WITHIN):
                    if reason := self.ended.result():
                        await self.send(reason.frame())
                    await self.socket.close()
        finally:
            # A polite close would wait for ever on a host that doesn't read.
            if self._transport and self._transport.get_write_buffer_size():
                self._transport.abort()

    def _write_what_fits(self, frames: list[bytes]) -> list[bytes]:
        """Write the frames that fit the buffer, and return the rest.

        They need no timer and share one system call, where aiohttp would make one for each.
        """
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
    """The header of a whole binary message under 64 KiB."""
    return b"\x82" + size.to_bytes(1) if size < 126 else b"\x82\x7e" + size.to_bytes(2)
