"""How long to wait before trying something again."""

import random
from collections.abc import Iterator


def pauses(first: float = 0.25, longest: float = 30.0) -> Iterator[float]:
    """Seconds that double, with jitter, so that those who failed together don't try again together."""
    while True:
        yield random.uniform(first / 2, first)
        first = min(first * 2, longest)
