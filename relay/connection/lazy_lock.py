"""A fair lock that holds no memory while it is free. An idle session has several."""

import asyncio


class LazyLock:
    __slots__ = ("_lock", "_users")

    def __init__(self) -> None:
        self._users = 0

    async def __aenter__(self) -> None:
        if not self._users:
            self._lock = asyncio.Lock()
        self._users += 1
        try:
            await self._lock.acquire()
        except BaseException:
            self._leave()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._lock.release()
        self._leave()

    def _leave(self) -> None:
        self._users -= 1
        if not self._users:
            del self._lock
