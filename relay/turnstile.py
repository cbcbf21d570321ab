"""Lets hosts in no faster than the replica and its Redis can serve them.

After a restart all dial at once. Served together, each would be so slow that it gave up, and its work would
be wasted. So they wait in line before the handshake, where they have cost next to nothing.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from relay.errors import RedisTrouble
from relay.store.backend import Backend

AT_ONCE = 16
# Less than a daemon waits for a handshake, and more than it takes to start its pauses over.
LONGEST_WAIT = 8.0


class Turnstile:
    """A few pass for each round trip to Redis, which lasts as long as the work ahead of it, here and there.

    No turn waits for its host, so one that is slow or silent holds up nobody.
    """

    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def wait(self, backend: Backend, is_waiting: Callable[[], bool]) -> bool:
        """False if its turn did not come in time, or it no longer waits."""
        with suppress(TimeoutError, RedisTrouble):
            async with asyncio.timeout(LONGEST_WAIT), self._turns:
                if is_waiting():
                    await backend.now()
                    return is_waiting()
        return False
