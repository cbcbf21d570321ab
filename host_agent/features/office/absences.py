"""Recording the departures that no host saw. Without them, a replay shows a host as online all night."""

from contextlib import suppress

from host_agent.base.clock import now
from host_agent.link.account import HERE, Account
from host_agent.link.connection import Connection
from host_agent.link.relay_link import RelayLink
from host_agent.store.database import Database, StorageFailed
from host_agent.store.events import Event, EventLog, LogEntry
from host_agent.store.follow_ups import FollowUps
from shared import wire
from shared.codec import Bytes

_KEY = "absences"


class HostAbsent(Event, frozen=True):
    host: str
    since: int

    def log_entry(self) -> LogEntry:
        return LogEntry("absence", self.host, self.since)


class AbsenceRecorder:
    def __init__(
        self, link: RelayLink, account: Account, database: Database, events: EventLog, follow_ups: FollowUps
    ) -> None:
        self._link = link
        self._account = account
        self._database = database
        self._events = events
        self._follow_ups = follow_ups
        self._is_new_connection = False

    async def record_own(self) -> None:
        """This host leaves when its daemon stops."""
        if self._link.connection:
            with suppress(StorageFailed):  # a full disk must not keep the daemon from stopping
                self._events.publish(HostAbsent(HERE, now()))

    def connected(self, _: Connection) -> None:
        self._is_new_connection = True

    def take_presence(self, _: Connection, presence: wire.Presence, __: Bytes) -> None:
        """A connection's first presence tells who left while this host was away. It sees later ones leave."""
        if not self._is_new_connection:
            return
        self._is_new_connection = False
        peers = self._account.peers()
        away = [
            (id, seen.last_seen) for id, seen in presence.hosts.items() if id in peers and not seen.session
        ]
        self._follow_ups.write_from_memory("which hosts are away", self._record_others, frozenset(away))

    def _record_others(self, away: frozenset[tuple[str, int]]) -> None:
        recorded = self._database.get(_KEY, dict[str, int]) or {}
        if unrecorded := away.difference(recorded.items()):
            with self._database.transaction():
                self._database.put(_KEY, dict(away))
                for host, since in unrecorded:
                    self._events.publish(HostAbsent(host, min(since, now())))
