"""One interface to the relay's Redis, whether one server or many. Its loss ends every session."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import Any

from relay.store.redis_connection import Argument, RedisCaller
from relay.store.shard import Shard, microseconds
from shared import limits


class Backend(ABC):
    @property
    @abstractmethod
    def shards(self) -> list[Shard]:
        """The shards that answer."""

    @abstractmethod
    def holding(self, account: str) -> Shard:
        """The shard that has the account. Raises `RedisTrouble` if it doesn't answer."""

    @abstractmethod
    def call(self, *command: Argument) -> asyncio.Future[Any]:
        """Send a command to the shard that has its keys. Several keys must all be one account's."""

    @abstractmethod
    async def now(self) -> int:
        """The time in milliseconds by Redis's clock, which all replicas share."""

    @abstractmethod
    async def watch(self) -> None:
        """Raise `RedisTrouble` as soon as nothing in this backend can be relied on."""

    async def scan(self, pattern: str) -> AsyncIterator[list[bytes]]:
        """The names of keys, in batches. One that migrates meanwhile may be missed, or come twice."""
        for shard in self.shards:
            cursor = None
            while cursor != b"0":
                cursor, found = await shard.connection.call(
                    "SCAN", cursor or 0, "MATCH", pattern, "COUNT", limits.MAX_BATCH
                )
                if found:
                    yield found


class OneServer(Backend):
    def __init__(self, shard: Shard) -> None:
        self._shard = shard

    @property
    def shards(self) -> list[Shard]:
        return [self._shard]

    def holding(self, account: str) -> Shard:
        return self._shard

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        return self._shard.connection.call(*command)

    async def now(self) -> int:
        return await microseconds(self._shard.connection) // 1000

    async def watch(self) -> None:
        await self._shard.watch()


async def scan_key(
    connection: RedisCaller, command: str, key: str, pattern: str
) -> AsyncIterator[list[bytes]]:
    """What one set, hash or sorted set holds, in batches."""
    cursor = None
    while cursor != 0:
        position, found = await connection.call(
            command, key, cursor or 0, "MATCH", pattern, "COUNT", limits.MAX_BATCH
        )
        cursor = int(position)
        yield found
