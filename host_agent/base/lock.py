"""The lock that gives one process a home."""

import os
import time
from contextlib import suppress

from host_agent.base.autostart import try_lock
from host_agent.base.claims import check_claim, claim
from host_agent.base.home import Home
from shared.errors import LongwireError

_PATIENCE = 10.0  # for a daemon that has closed its socket and is on its way out


def take_lock(home: Home, *, in_use: bool = True) -> None:
    """Keep this machine's other processes out until this one ends. The home's claim keeps out the rest."""
    check_claim(home)
    lock, give_up = os.open(home.lock, os.O_RDWR | os.O_CREAT, 0o600), time.monotonic() + _PATIENCE
    while not try_lock(lock, home):
        if home.is_listening() or time.monotonic() > give_up:
            raise LongwireError(
                "already_running", "A daemon already runs for this home. `longwire down` stops it."
            )
        time.sleep(0.02)
    claim(home, in_use=in_use)
    with suppress(OSError):  # a full disk
        os.pwrite(lock, b"%-10d" % os.getpid(), 0)
