"""One attached terminal: its own backlog of output, and its way in."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Protocol

from host_agent.terminal import modes, stream
from shared import limits

_CHUNK = 64 * 1024
_LAST_OUTPUT_TIMEOUT = 2.0
_CLEAR = b"\x1b[H\x1b[2J"
# CAN ends the sequence in which the skipped output may have left the terminal.
_START_OVER = b"\x18" + modes.RESET_KEYBOARD + modes.LEAVE_ALTERNATE_SCREEN + modes.RESET_MODES + _CLEAR


class Viewed(Protocol):
    def type(self, data: bytes, size: tuple[int, int]) -> object: ...
    def resize(self, cols: int, rows: int, by: "Viewer") -> None: ...
    def dump(self, scrollback: bool, window: tuple[int, int]) -> bytes: ...


class Viewer:
    """The agent's terminal has the size of the viewer that last attached, typed or resized."""

    def __init__(
        self,
        viewed: Viewed,
        size: tuple[int, int],
        read_only: bool,
        title: str,
        send: Callable[[bytes], Awaitable[None]],
    ) -> None:
        self.title, self.size, self.read_only = title, size, read_only
        self._viewed, self._send = viewed, send
        self._backlog = bytearray()
        self._behind = False
        self._ending = False
        self._wake, self._closed = asyncio.Event(), asyncio.Event()
        self._deadline: asyncio.Timeout | None = None
        if not read_only:
            viewed.resize(*size, self)
        self._backlog += self._picture(_CLEAR, scrollback=True)
        self._limit = limits.VIEWER_BACKLOG + len(self._backlog)

    def type(self, data: bytes) -> None:
        if not self.read_only and not self._ending:
            self._viewed.type(data, self.size)

    def resize(self, cols: int, rows: int) -> None:
        self.size = (cols, rows)
        if self.read_only:
            self.redraw()
        elif not self._ending:
            self._viewed.resize(cols, rows, self)

    def close(self) -> None:
        self._backlog.clear()
        self._behind = False
        self.end(0)

    async def closed(self) -> None:
        await self._closed.wait()

    def show(self, output: bytes) -> None:
        if self._behind or self._ending:
            return
        if len(self._backlog) + len(output) > self._limit:
            self.redraw()
        else:
            self._backlog += stream.with_name(output, self.title)
            self._wake.set()

    def redraw(self) -> None:
        """Skip what is unsent. The picture is taken only when the viewer is ready for it."""
        if not self._ending:
            self._backlog.clear()
            self._behind = True
            self._wake.set()

    def end(self, patience: float = _LAST_OUTPUT_TIMEOUT) -> None:
        """No more output will come. What is left has `patience` seconds to go out."""
        self._ending = True
        self._wake.set()
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(asyncio.get_running_loop().time() + patience)

    async def run(self) -> None:
        try:
            with suppress(TimeoutError, ConnectionError):
                async with asyncio.timeout(_LAST_OUTPUT_TIMEOUT if self._ending else None) as self._deadline:
                    await self._pump()
        finally:
            self._ending, self._deadline = True, None
            self._closed.set()

    async def _pump(self) -> None:
        while self._backlog or self._behind or not self._ending:
            if self._behind:
                self._behind = False
                self._backlog += self._picture(_START_OVER, scrollback=False)
            if self._backlog:
                chunk = bytes(self._backlog[:_CHUNK])
                del self._backlog[:_CHUNK]
                await self._send(chunk)
            else:
                self._wake.clear()
                await self._wake.wait()

    def _picture(self, preparation: bytes, scrollback: bool) -> bytes:
        dump = stream.with_name(self._viewed.dump(scrollback, self.size), self.title)
        return preparation + stream.window_title(self.title) + dump
