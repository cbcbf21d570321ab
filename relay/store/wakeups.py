"""Pub/sub, which tells a replica that an account has news. The news itself is always in a key."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from relay.store import keys
from relay.store.line import Line

# Called with a topic and its subject: ("mail", host), ("feed", name) or ("hosts", "").
Listener = Callable[[str, str], None]


class Wakeups:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._channels: dict[bytes, tuple[asyncio.Future[Any], set[Listener]]] = {}
        line.on_message = self._heard

    @asynccontextmanager
    async def listening(self, account: str, listener: Listener) -> AsyncIterator[None]:
        channel = keys.channel(account).encode()
        if channel not in self._channels:
            self._channels[channel] = self._line.call("SUBSCRIBE", channel), set()
        subscribed, listeners = self._channels[channel]
        listeners.add(listener)
        try:
            await asyncio.shield(subscribed)
            yield
        finally:
            listeners.remove(listener)
            if not listeners:
                del self._channels[channel]
                self._line.call("UNSUBSCRIBE", channel)

    def rouse(self, affected: Callable[[str], bool] = lambda channel: True) -> None:
        """Make sessions look at Redis now, and so find that it no longer serves them."""
        for channel in self._channels:
            if affected(channel.decode()):
                self._heard(channel, b"hosts")

    def _heard(self, channel: bytes, message: bytes) -> None:
        if channel in self._channels:
            topic, _, subject = message.decode(errors="replace").partition(" ")
            for listener in self._channels[channel][1]:
                listener(topic, subject)
