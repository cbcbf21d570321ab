"""The relay's hold on one run of one primary. A session stays on its shard, and ends with it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from relay.errors import RedisTrouble
from relay.store import run
from relay.store.line import Line, promptly
from relay.store.location import Access, Address, Kind
from relay.store.wakeups import Wakeups
from relay.tasks import until_one_fails

CHANGED = "it restarted, failed over or changed its settings"
_CHECK_INTERVAL = 1.0
_REPLICA_CHECK_INTERVAL = 0.1
_REPLICA_PATIENCE = 3.0  # a replica acknowledges once a second


class Witnesses(Protocol):
    """The servers that decide which one is the primary."""

    async def confirm(self, shard: "Shard", account: str) -> None:
        """Raise `RedisTrouble` unless they still give `account` to `shard`."""

    async def vouch_for(self, shard: "Shard", account: str) -> None:
        """Record in the account what they know that may save its epoch."""


class Shard:
    def __init__(
        self,
        address: Address,
        line: Line,
        subscriber: Line,
        found: run.Run,
        since: int,
        witnesses: Witnesses | None,
    ) -> None:
        self.address = address
        self.line = line
        self.run = found
        self.since = since
        self.wakeups = Wakeups(subscriber)
        self._subscriber = subscriber
        self._witnesses = witnesses

    @classmethod
    @asynccontextmanager
    async def opened(
        cls, address: Address, access: Access, kind: Kind = "server", witnesses: Witnesses | None = None
    ) -> AsyncIterator["Shard"]:
        with await Line.to(address, access) as line, await Line.to(address, access) as subscriber:
            async with promptly():
                await run.check_kind(line, kind)
                found, since = await run.inspect(line), await microseconds(line)
            shard = cls(address, line, subscriber, found, since, witnesses)
            line.lost.add_done_callback(lambda _: shard.wakeups.rouse())
            yield shard

    async def vouch_for(self, account: str) -> None:
        if self._witnesses:
            await self._witnesses.vouch_for(self, account)

    async def confirm_run(self) -> None:
        """A proxy can put another server behind a connection, and a primary can be demoted under one."""
        if self.run.id and await run.identify(self.line) != self.run.id:
            self.line.close(CHANGED)
            raise RedisTrouble(CHANGED)

    async def confirm_final(self, account: str) -> None:
        """Comes between reading that an envelope ended unclaimed, and telling its sender.

        A primary that has been replaced doesn't know it, and goes on ending envelopes that were claimed on
        its successor. And a successor must inherit the ending, or its own clock or roster may allow a claim.
        """
        written, copies = await run.replication(self.line)
        try:
            async with asyncio.timeout(_REPLICA_PATIENCE):
                while any(offset < written for offset in copies):
                    await asyncio.sleep(_REPLICA_CHECK_INTERVAL)
                    _, copies = await run.replication(self.line)
        except TimeoutError:
            raise RedisTrouble("a replica is not keeping up with the primary") from None
        if self._witnesses:
            await self._witnesses.confirm(self, account)

    async def watch(self) -> None:
        """Raise `RedisTrouble` as soon as this shard can't be relied on."""
        await until_one_fails(self._check_run(), self.wakeups.check(self.line))

    async def _check_run(self) -> None:
        lines = [self.line.lost, self._subscriber.lost]
        while True:
            await asyncio.wait(lines, timeout=_CHECK_INTERVAL, return_when=asyncio.FIRST_COMPLETED)
            async with promptly():
                await self._subscriber.call("PING")
                if await run.inspect(self.line) != self.run:
                    raise RedisTrouble(CHANGED)


async def microseconds(line: Line) -> int:
    seconds, fraction = await line.call("TIME")
    return int(seconds) * 1_000_000 + int(fraction)
