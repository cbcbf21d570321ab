"""Whether the clock is sound enough to delete things by. A machine may start with any date, for a while."""

import logging
import time

from host_agent.base.clock import now
from host_agent.link.relay_link import RelayLink
from host_agent.store.database import Database
from shared import limits

log = logging.getLogger(__name__)

KEY = "believed_time"
_LEAP = limits.DAY


class ClockWatch:
    """A leap may be a wrong clock or a long sleep. It is believed once a relay agrees, or it has lasted."""

    def __init__(self, database: Database, link: RelayLink) -> None:
        self._database = database
        self._link = link
        self._stored = database.get(KEY, int) or 0
        self._believed = self._stored or now()
        self._doubted_since: float | None = None

    def is_sound(self) -> bool:
        if abs(leap := now() - self._believed) > _LEAP:
            if self._doubted_since is None:
                self._doubted_since = time.monotonic()
                log.info("the clock has leapt %+.0f days, so nothing is pruned for now", leap / limits.DAY)
            patience = limits.DAY if self._link.state == "disconnected" else limits.HOUR
            if time.monotonic() - self._doubted_since < patience / limits.SECOND:
                return False
        self.believe()
        if abs(self._believed - self._stored) > limits.HOUR:
            self._database.put(KEY, self._believed)
            self._stored = self._believed
        return True

    def believe(self) -> None:
        self._believed, self._doubted_since = now(), None
