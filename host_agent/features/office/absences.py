"""Departures that no host was there to see, without which a replay shows a host as online all night."""

from contextlib import suppress

from host_agent.base.clock import now
from host_agent.link.account import HERE
from host_agent.link.connection import Connection
from host_agent.link.parts import LinkParts
from host_agent.store.database import StorageFailed
from host_agent.store.events import Event, LogEntry
from shared import wire
from shared.codec import Bytes

_KEY = "absences"


class HostAbsent(Event, frozen=True):
    host: str
    since: int

    def log_entry(self) -> LogEntry:
        return LogEntry("absence", self.host, self.since)


class AbsenceRecorder:
    def __init__(self, network: LinkParts) -> None:
        self._network = network
        self._is_new_connection = False
        network.link.on_connect(self._connected)
        network.link.handle(wire.Presence, self._note_others)

    def note_own(self) -> None:
        if self._network.link.connection:
            with suppress(StorageFailed):  # a full disk must not keep the daemon from stopping
                self._network.events.publish(HostAbsent(HERE, now()))

    def _connected(self, _: Connection) -> None:
        self._is_new_connection = True

    def _note_others(self, _: Connection, presence: wire.Presence, __: Bytes) -> None:
        """Those that left while this host was away. It sees later ones leave."""
        if not self._is_new_connection:
            return
        self._is_new_connection = False
        database, peers = self._network.database, self._network.account.peers()
        away = {id: seen.last_seen for id, seen in presence.hosts.items() if id in peers and not seen.session}
        noted = database.get(_KEY, dict[str, int]) or {}
        if news := away.items() - noted.items():
            with suppress(StorageFailed), database.transaction():
                database.put(_KEY, away)
                for host, since in news:
                    self._network.events.publish(HostAbsent(host, min(since, now())))
