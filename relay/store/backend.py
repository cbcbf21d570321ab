"""The relay's hold on one run of Redis. When it is lost, everything that was built on it ends."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from relay.errors import RedisTrouble
from relay.store import run
from relay.store.line import TIMEOUT, Line
from relay.store.wakeups import Wakeups

_CHECK_INTERVAL = 1.0
_CHANGED = "it restarted, failed over or changed its settings"


class Backend:
    def __init__(self, line: Line, subscriber: Line, found: run.Run, since: int) -> None:
        self.line = line
        self.run = found
        self.since = since
        self.wakeups = Wakeups(subscriber)
        self._subscriber = subscriber

    @classmethod
    @asynccontextmanager
    async def opened(cls, url: str) -> AsyncIterator["Backend"]:
        async with Line.opened(url) as line, Line.opened(url) as subscriber:
            async with _promptly():
                backend = cls(line, subscriber, await run.inspect(line), await _microseconds(line))
            yield backend

    async def now(self) -> int:
        """By Redis's clock, which all replicas share."""
        return await _microseconds(self.line) // 1000

    async def confirm_run(self) -> None:
        """A proxy can put another server behind a connection, and a primary can be demoted under one."""
        if self.run.id and await run.identify(self.line) != self.run.id:
            self.line.close(_CHANGED)
            raise RedisTrouble(_CHANGED)

    async def watch(self) -> None:
        """Raise `RedisTrouble` as soon as this backend can't be relied on."""
        lines = [self.line.lost, self._subscriber.lost]
        while True:
            await asyncio.wait(lines, timeout=_CHECK_INTERVAL, return_when=asyncio.FIRST_COMPLETED)
            async with _promptly():
                await self._subscriber.call("PING")
                if await run.inspect(self.line) != self.run:
                    raise RedisTrouble(_CHANGED)


async def _microseconds(line: Line) -> int:
    seconds, fraction = await line.call("TIME")
    return int(seconds) * 1_000_000 + int(fraction)


@asynccontextmanager
async def _promptly() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(TIMEOUT):
            yield
    except TimeoutError:
        raise RedisTrouble("it stopped answering") from None
