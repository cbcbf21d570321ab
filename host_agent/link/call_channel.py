"""One call between two hosts: a channel whose bytes travel in numbered packets, with a window."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from host_agent.base.background import within
from host_agent.base.channel import Closed, Json, read_frame, write_frame
from host_agent.link.connection import Connection, LinkDown
from shared import limits, wire
from shared.codec import Bytes, pack
from shared.payloads import Segment

_WINDOW = 8 * limits.CHUNK
_HEARTBEAT = 5.0
_SILENT_BEATS = 4


class CallChannel:
    def __init__(
        self, call: str, connection: Connection, seal: Callable[[bytes], bytes], *, answering: bool
    ) -> None:
        self._call = call
        self._connection = connection
        self._seal = seal
        self._answering = answering
        self._received: deque[memoryview] = deque()
        self._next_in = self._next_out = 0
        self._sent = self._acknowledged = 0
        self._arrived = self._consumed = self._reported = 0
        self._silent_beats = 0
        self._progress = asyncio.Event()
        self._writing_frame = asyncio.Lock()
        self._writing_packet = asyncio.Lock()
        self._ended = asyncio.Event()

    async def send(self, header: Json, blob: Bytes = b"") -> None:
        data = memoryview(write_frame(header, blob))
        async with self._writing_frame:
            for start in range(0, len(data), limits.CHUNK):
                await self._until(lambda: self._sent - self._acknowledged < _WINDOW)
                if self._ended.is_set():
                    raise Closed
                await self._emit(data[start : start + limits.CHUNK])

    async def receive(self) -> tuple[Json, bytes]:
        return await read_frame(self)

    def close(self) -> None:
        self._ended.set()
        self._progress.set()

    async def readexactly(self, n: int) -> bytes:
        parts = []
        while n:
            await self._until(lambda: self._received)
            part = self._received.popleft()
            if len(part) > n:
                self._received.appendleft(part[n:])
            parts.append(part := part[:n])
            n -= len(part)
            self._consumed += len(part)
            if self._consumed - self._reported >= _WINDOW // 2 and not self._ended.is_set():
                await self._emit()
        return b"".join(parts)

    def take(self, segment: Segment, data: memoryview) -> None:
        if segment.number < self._next_in:
            return  # a replay
        self._arrived += len(data)
        if segment.number > self._next_in or self._arrived - self._consumed > _WINDOW + limits.CHUNK:
            self.close()  # an answer with a hole in it must not pass for a whole one
            return
        self._next_in += 1
        self._silent_beats = 0
        self._acknowledged = segment.consumed
        if data:
            self._received.append(data)
        self._progress.set()
        if segment.end:
            self.close()

    async def keep_alive(self) -> None:
        """Runs for as long as the call does, and says goodbye."""
        try:
            while not self._ended.is_set() and self._silent_beats < _SILENT_BEATS:
                try:
                    await within(self._ended.wait(), _HEARTBEAT)
                except TimeoutError:
                    self._silent_beats += 1
                    with suppress(Closed):
                        await self._emit()
            with suppress(Closed):
                await self._emit(end=True)
        finally:
            self.close()

    async def _until(self, holds: Callable[[], object]) -> None:
        while not holds():
            if self._ended.is_set():
                raise Closed
            self._progress.clear()
            await self._progress.wait()

    async def _emit(self, data: Bytes = b"", *, end: bool = False) -> None:
        async with self._writing_packet:
            segment = Segment(self._call, self._next_out, self._answering, self._consumed, end)
            self._next_out += 1
            self._sent += len(data)
            self._reported = self._consumed
            try:
                answer = await self._connection.post(wire.Packet(), self._seal(pack(segment, data)))
            except LinkDown:
                self.close()
                raise Closed from None
        answer.add_done_callback(self._close_if_refused)

    def _close_if_refused(self, answer: asyncio.Future[wire.Frame]) -> None:
        if not isinstance(answer.result(), wire.Ok):
            self.close()
