"""Pub/sub, which tells a replica that an account has news. The news itself is always in a key."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from relay.store import keys
from relay.store.line import Line
from shared.names import new_id

log = logging.getLogger(__name__)

# Together under a second, within which a revoked host must lose its connection.
_ECHO_INTERVAL = 0.4
_ECHO_PATIENCE = 0.25

# Called with a topic and its subject: ("mail", "HOST"), with " TICK" after it for an envelope that has that
# place, ("feed", "NAME PUBLISHER"), ("share", "ID"), ("knock", "HOST") or ("hosts", "").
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

    async def check(self, publisher: Line) -> None:
        """Keep waking ourselves. For as long as that fails, sessions look for themselves."""
        name, echo, deaf = new_id(), asyncio.Event(), False
        async with self.listening(name, lambda *_: echo.set()):
            while True:
                await asyncio.sleep(_ECHO_INTERVAL)
                echo.clear()
                await publisher.call("PUBLISH", keys.channel(name), "echo")
                with suppress(TimeoutError):
                    async with asyncio.timeout(_ECHO_PATIENCE):
                        await echo.wait()
                was_deaf, deaf = deaf, not echo.is_set()
                if deaf:
                    self.rouse()
                if deaf and not was_deaf:
                    log.warning("Redis's pub/sub is losing or delaying wake-ups, so messages may be slow.")

    def foretell(self, account: str, receiver: str) -> None:
        """Mail is about to be stored. If its receiver is on this replica, its read goes to Redis right behind
        the write, and so takes no round trip or wait for the disk of its own."""
        self._heard(keys.channel(account).encode(), b"mail " + receiver.encode())

    def rouse(self, affected: Callable[[str], bool] = lambda channel: True) -> None:
        """Make sessions look at Redis now, to find whether it still serves them."""
        for channel in self._channels:
            if affected(channel.decode()):
                self._heard(channel, b"hosts")

    def _heard(self, channel: bytes, message: bytes) -> None:
        if channel in self._channels:
            topic, _, subject = message.decode(errors="replace").partition(" ")
            for listener in self._channels[channel][1]:
                listener(topic, subject)
