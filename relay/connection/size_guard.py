"""Enforces the smaller frame size before login as bytes arrive, since aiohttp's limit can't change later."""

import asyncio
from collections.abc import Callable

_LONGEST_HEADER = 14  # of a WebSocket frame
_SLACK = 1024  # for pings and fragments


class SizeGuard(asyncio.Protocol):
    """Stands between a transport and aiohttp, and passes on nothing once too much is unread."""

    def __init__(self, transport: asyncio.Transport, largest: int, on_excess: Callable[[], None]) -> None:
        self._transport = transport
        inner = transport.get_protocol()
        assert isinstance(inner, asyncio.Protocol)
        self._inner = inner
        self._most = largest + _SLACK
        self._on_excess = on_excess
        self._unread = 0
        transport.set_protocol(self)

    def count_as_read(self, size: int) -> None:
        if self._unread <= self._most:
            self._unread = max(self._unread - size - _LONGEST_HEADER, 0)

    def remove(self) -> None:
        if self._unread <= self._most and not self._transport.is_closing():
            self._transport.set_protocol(self._inner)

    def data_received(self, data: bytes) -> None:
        self._unread += len(data)
        if self._unread > self._most:
            self._on_excess()
        else:
            self._inner.data_received(data)

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._inner.connection_lost(exc)

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()
