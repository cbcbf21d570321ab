"""Counting what the relay did wrong, and telling the person at a rate that the relay can't raise."""

import time
from collections import Counter

from host_agent.store.events import EventLog
from shared import limits


class Incidents:
    """Each sort of incident is counted every time, and is news once a day, so none can crowd out the rest."""

    def __init__(self, events: EventLog) -> None:
        self._events = events
        self._told: dict[str, float] = {}
        self.counts: Counter[str] = Counter()  # since the daemon started

    def report(self, code: str, text: str, sort: str | None = None) -> None:
        """Neither `code` nor `sort` may come from the relay."""
        sort = sort or code
        self.counts[sort] += 1
        if sort not in self._told or time.monotonic() - self._told[sort] > limits.DAY / 1000:
            self._events.announce(code, text)
            self._told[sort] = time.monotonic()

    def forget(self, sort: str) -> None:
        """Call this once a person has dealt with a sort of incident, so that the next is news again."""
        self._told.pop(sort, None)
