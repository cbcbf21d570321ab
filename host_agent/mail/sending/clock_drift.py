"""How far this host's clock can be trusted to set a deadline, which the relay and the receiver go by."""

import time

from host_agent.base.clock import now
from shared import limits

_JUMP = 10 * limits.SECOND


class ClockDrift:
    """Measured at each login. Later messages wait for a lost one until its deadline, so that must be true."""

    def __init__(self, relay_time: int) -> None:
        # The relay's time may be as old as the login was long.
        self.lead = max(0, now() - relay_time - limits.LOGIN_TIMEOUT)
        self._origin = _origin()

    @property
    def has_jumped(self) -> bool:
        """Whether the clock was set or the machine slept since the login. Only a new login can tell which."""
        return abs(_origin() - self._origin) > _JUMP


def _origin() -> int:
    return now() - time.monotonic_ns() // 1_000_000
