"""A limit on how often something may happen: `burst` times at once, and then at a steady rate."""

import time


class TokenBucket:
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
