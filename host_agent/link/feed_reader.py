"""Following the other hosts' copies of a keyed feed, and keeping the last that was heard of each."""

import asyncio
from collections.abc import Callable

from host_agent.link.connection import Connection
from host_agent.link.feed_writer import END, grant_key
from host_agent.link.network import Network
from host_agent.link.retry import insist
from shared import wire
from shared.codec import Bytes, Malformed, decode
from shared.feed import Grant, Place, open_record, record_version
from shared.keys import Purpose
from shared.roster import Head


class FeedReader:
    """`on_record(host, key, value)` runs inside the transaction that stores it. An empty value deletes."""

    def __init__(
        self,
        feed: str,
        on_record: Callable[[str, str, bytes], None],
        network: Network,
    ) -> None:
        self._feed = feed
        self._on_record = on_record
        self._account = network.account
        self._sealer = network.sealer
        self._database = network.database
        self._events = network.events
        self._grants: dict[str, Grant] = {}
        self.caught_up = asyncio.Event()  # on this connection
        network.link.on_connect(self._connected)
        network.link.handle(wire.Records, self._take)

    def stored(self) -> list[tuple[str, str, bytes]]:
        query = "SELECT host, key, value FROM feed_records WHERE feed = ? AND key != ? AND length(value)"
        return self._database.execute(query, self._feed, END).fetchall()

    def value_of(self, host: str, key: str) -> bytes | None:
        query = "SELECT value FROM feed_records WHERE feed = ? AND host = ? AND key = ?"
        return self._database.value(query, self._feed, host, key) or None

    def head_of(self, host: str) -> Head | None:
        """That host's roster when it last published. None if this one has never read its whole feed."""
        value = self.value_of(host, END)
        return decode(value, Head) if value else None

    def _connected(self, connection: Connection) -> None:
        self.caught_up.clear()
        connection.spawn(self._follow(connection), f"following {self._feed}")

    async def _follow(self, connection: Connection) -> None:
        await insist(connection, wire.Follow(self._feed), wire.Ok)
        self.caught_up.set()

    def _take(self, connection: Connection, page: wire.Records, _: Bytes) -> None:
        if page.feed != self._feed or self._account.is_revoked(page.host):
            return
        with self._database.transaction():
            for record in page.records:
                try:
                    if record.key == grant_key(self._account.keys.host_id):
                        self._take_grant(connection, page.host, record.value)
                    elif not record.key.startswith(grant_key("")):
                        self._take_record(page.host, record)
                except Malformed as error:
                    self._sealer.report("a record", error)

    def _take_grant(self, connection: Connection, host: str, sealed: bytes) -> None:
        header, payload = self._sealer.open_now(Purpose.GRANT, sealed)
        grant = decode(payload, Grant)
        if header.sender != host or grant.feed != self._feed:
            raise Malformed("it is the key to another feed")
        if grant.generation >= self._version_of(host, END)[0] and self._sealer.trusts(connection, header):
            self._grants[host] = grant

    def _take_record(self, host: str, record: wire.Record) -> None:
        grant, version = self._grants.get(host), record_version(record.value)
        if grant is None or version[0] != grant.generation or version <= self._version_of(host, record.key):
            return
        place = Place(self._account.roster.account, host, self._feed, record.key)
        value = open_record(place, record.value, grant, self._account.roster.members[host].keys.signing)
        if record.key == END:
            decode(value, Head)
            self._drop_before(host, grant.generation)
            self._events.append("feed", host, self._feed)
        else:
            self._on_record(host, record.key, value)
        self._database.execute(
            "INSERT OR REPLACE INTO feed_records VALUES (?, ?, ?, ?, ?, ?)",
            *(self._feed, host, record.key, *version, value),
        )

    def _drop_before(self, host: str, generation: int) -> None:
        """What a full copy doesn't have was deleted while this host wasn't listening."""
        where = "FROM feed_records WHERE feed = ? AND host = ? AND generation < ?"
        for (key,) in self._database.execute(f"SELECT key {where}", self._feed, host, generation).fetchall():
            if key != END:
                self._on_record(host, key, b"")
        self._database.execute(f"DELETE {where}", self._feed, host, generation)

    def _version_of(self, host: str, key: str) -> tuple[int, int]:
        query = "SELECT generation, revision FROM feed_records WHERE feed = ? AND host = ? AND key = ?"
        return self._database.execute(query, self._feed, host, key).fetchone() or (0, 0)
