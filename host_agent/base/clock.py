"""Wall time in milliseconds. Deadlines use it because the monotonic clock stops while a laptop sleeps."""

import asyncio
import time
from datetime import UTC, datetime

_LONGEST_NAP = 30.0
_LAST_MOMENT = 253_402_300_799_000  # the end of the year 9999; another host may name a later one


def now() -> int:
    return time.time_ns() // 1_000_000


def rfc3339(millis: int) -> str:
    moment = datetime.fromtimestamp(min(millis, _LAST_MOMENT) / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


async def sleep_until(moment: int) -> None:
    while (left := moment - now()) > 0:
        await asyncio.sleep(min(left / 1000, _LONGEST_NAP))


class Alarm:
    """Lets one task sleep until the earliest moment that anyone has asked for."""

    def __init__(self) -> None:
        self._moment: int | None = None
        self._moved = asyncio.Event()

    def set(self, moment: int | None = 0) -> None:
        if moment is not None and (self._moment is None or moment < self._moment):
            self._moment = moment
            self._moved.set()

    async def wait(self) -> None:
        while self._moment is None or self._moment > now():
            self._moved.clear()
            nap = None if self._moment is None else min((self._moment - now()) / 1000, _LONGEST_NAP)
            try:
                async with asyncio.timeout(nap):
                    await self._moved.wait()
            except TimeoutError:
                pass
        self._moment = None
