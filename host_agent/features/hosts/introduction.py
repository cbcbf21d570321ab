"""Telling the person that this machine has made a home of its own on a shared disk."""

from contextlib import suppress

from host_agent.base.home import Home
from host_agent.base.owners import neighbours
from host_agent.store.database import Database, StorageFailed
from host_agent.store.events import EventLog


def introduce_home(home: Home, database: Database, events: EventLog) -> None:
    """Say once that other homes share this disk, as this machine may have had one and changed since."""
    if home.root == home.service_root or database.get("introduced", bool):
        return
    if others := neighbours(home.service_root, home.root):
        with suppress(StorageFailed):
            database.put("introduced", True)
            events.announce(
                "own_home",
                f"Machines share this disk, so this one is a host of its own, in {home.root}. If "
                f"another home here was this machine's, such as {others[0]}, delete the new one and run "
                "`longwire up --take-over` with LONGWIRE_HOME set to the old.",
            )
