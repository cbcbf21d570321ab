"""`python -m host_agent.daemon HOME [--detach]`: the daemon's process, its lock and its log."""

import fcntl
import json
import logging
import os
import sys
import time
from logging.handlers import RotatingFileHandler

from host_agent.base.client import Client, NotRunning
from host_agent.base.home import Home
from shared import limits
from shared.errors import LongwireError

_LOCK_PATIENCE = 10.0  # for a daemon that has closed its socket and is on its way out


def main(root: str, detach: bool) -> int:
    if detach and os.fork():
        return 0
    try:
        home = Home(root)
        home.create()
        _lock(home)
        _start_log(home, also_to_terminal=not detach)
        # Imported last: the lock is what settles a race, and these take most of the start-up time.
        import uvloop

        from host_agent.daemon.daemon import serve

        uvloop.run(serve(home, _close_stdout if detach else lambda: None))
    except OSError as error:
        return _fail(LongwireError("invalid_home", f"The daemon can't use {root}: {error}."), detach)
    except LongwireError as error:
        return _fail(error, detach)
    return 0


def _lock(home: Home) -> None:
    """Held until the process ends."""
    lock, give_up = os.open(home.lock, os.O_RDWR | os.O_CREAT, 0o600), time.monotonic() + _LOCK_PATIENCE
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if _is_listening(home) or time.monotonic() > give_up:
                raise LongwireError(
                    "already_running", "A daemon already runs for this home. `longwire down` stops it."
                ) from None
            time.sleep(0.02)


def _is_listening(home: Home) -> bool:
    """A daemon that was killed leaves its socket's file, and may hold the lock for a moment longer."""
    try:
        Client(home).close()
    except NotRunning:
        return False
    return True


def _start_log(home: Home, *, also_to_terminal: bool) -> None:
    os.close(os.open(home.log, os.O_WRONLY | os.O_CREAT, 0o600))
    handlers: list[logging.Handler] = [RotatingFileHandler(home.log, maxBytes=8 * limits.MIB, backupCount=1)]
    handlers += [logging.StreamHandler()] * also_to_terminal
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.raiseExceptions = False


def _close_stdout() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(error: LongwireError, detach: bool) -> int:
    if detach:
        print(json.dumps(error.as_json()))
    else:
        print(f"longwire: {error.message}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], "--detach" in sys.argv[2:]))
