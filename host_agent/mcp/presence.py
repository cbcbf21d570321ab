"""Keeping an agent that joined through `longwire mcp --name` listed as running while this process lives."""

import select
import threading
import time
from contextlib import closing, suppress

from host_agent.base.client import Client, NotRunning
from host_agent.base.home import Home
from host_agent.features.agents.commands import StayPresent
from shared.errors import LongwireError

_RETRY_PAUSE = 1.0


def stay_present(home: Home, name: str) -> None:
    """Returns once the daemon has been asked. It starts no daemon, or `longwire down` would not last."""
    asked = threading.Event()

    def hold() -> None:
        while True:
            with suppress(NotRunning, LongwireError), closing(Client(home)) as client:
                client.begin(StayPresent(name=name))
                client.answer(until="present")
                asked.set()
                select.select([client], [], [])  # also if it freezes: leaving would count as an exit
            asked.set()
            time.sleep(_RETRY_PAUSE)

    threading.Thread(target=hold, daemon=True).start()
    asked.wait()
