"""The lock that gives one process a home."""

import fcntl
import os
import time

from host_agent.base.autostart import is_listening
from host_agent.base.home import Home
from shared.errors import LongwireError

_PATIENCE = 10.0  # for a daemon that has closed its socket and is on its way out


def take_lock(home: Home) -> None:
    """Held until the process ends."""
    lock, give_up = os.open(home.lock, os.O_RDWR | os.O_CREAT, 0o600), time.monotonic() + _PATIENCE
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if is_listening(home) or time.monotonic() > give_up:
                raise LongwireError(
                    "already_running", "A daemon already runs for this home. `longwire down` stops it."
                ) from None
            time.sleep(0.02)
