"""Pushes that wait to be dealt with. While too many do, the connection reads no more."""

import asyncio
from typing import Generic, TypeVar

T = TypeVar("T")


class PushQueue(Generic[T]):
    """Whoever takes from the queue must not wait for the relay, whose answer might never be read."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._items: asyncio.Queue[T] = asyncio.Queue()
        self._taken = asyncio.Event()
        self._is_abandoned = False

    def put(self, item: T) -> None:
        self._items.put_nowait(item)

    async def get(self) -> T:
        item = await self._items.get()
        self._taken.set()
        return item

    def abandon(self) -> None:
        """Stop waiting for room, since whoever takes from the queue may have gone."""
        self._is_abandoned = True
        self._taken.set()

    async def until_room(self) -> None:
        while self._items.qsize() >= self._limit and not self._is_abandoned:
            self._taken.clear()
            await self._taken.wait()
