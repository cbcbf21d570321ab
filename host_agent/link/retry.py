"""What is worth another try, and when."""

import asyncio
import random
import time
from collections.abc import Iterator

from host_agent.link.connection import Answer, Connection, Refused
from shared import wire
from shared.codec import Bytes


def pauses(first: float = 0.25, longest: float = 30.0) -> Iterator[float]:
    """Doubling, with jitter, so that hosts that lost one relay don't come back together."""
    while True:
        yield random.uniform(first / 2, first)
        first = min(first * 2, longest)


class Allowance:
    """How often something may happen: `burst` times at once, and then at a steady rate."""

    def __init__(self, burst: int, per_second: float) -> None:
        self._burst = burst
        self._rate = per_second
        self._left, self._at = float(burst), time.monotonic()

    def take(self, amount: int = 1) -> bool:
        before, self._at = self._at, time.monotonic()
        self._left = min(self._left + (self._at - before) * self._rate, self._burst)
        if self._left < amount:
            return False
        self._left -= amount
        return True


def is_passing(refusal: Refused) -> bool:
    return refusal.code in ("retry", "mailbox_full")


async def insist(
    connection: Connection, request: wire.Frame, shape: type[Answer], blob: Bytes = b""
) -> Answer:
    """Make a request that is safe to repeat, until the relay can serve it."""
    waits = pauses()
    while True:
        try:
            return await connection.request(request, shape, blob)
        except Refused as refusal:
            if not is_passing(refusal):
                raise
        await asyncio.sleep(next(waits))
