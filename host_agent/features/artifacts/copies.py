"""Sealed copies at the relay of this host's newest artifacts, for when it is switched off.

Each is a feed of its own: a grant for every host that may read here, and then the content in order. So a host
is sent only the one that it asks for, and dropping one gives all its room back.
"""

import asyncio
import hashlib
import logging
from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from weakref import WeakValueDictionary

from host_agent.access.reach import Reach
from host_agent.features.artifacts.content_feeds import filler, replace_feed, sealed_parts
from host_agent.features.artifacts.files import HashingWriter
from host_agent.features.artifacts.records import Artifact
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.link.account import HERE, Account
from host_agent.link.connection import Connection, LinkDown, Refused
from host_agent.link.grants import grant_key
from host_agent.link.relay_link import LINK, RelayLink
from host_agent.link.retry import insist
from host_agent.link.sealing import Sealer
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from host_agent.store.follow_ups import FollowUp
from shared import limits, wire
from shared.codec import Bytes, Malformed, decode, encode
from shared.errors import ReportedError
from shared.feed import Grant, RecordAddress, open_record
from shared.keys import Purpose, new_seed
from shared.names import new_id

log = logging.getLogger(__name__)

UPDATE_COPIES = FollowUp("update_artifact_copies", type(None), "update its artifacts' copies at the relay")

_SPARE_FEED = "artifact-spare"
_FEEDS = "artifact_feeds"  # a stored key: the feeds that may hold a copy, even if its row has gone


def _feed(artifact: Artifact) -> str:
    return f"a{artifact.edit[:31]}"


class CopyWriter:
    def __init__(
        self,
        store: ArtifactStore,
        reach: Reach,
        account: Account,
        link: RelayLink,
        sealer: Sealer,
        database: Database,
        events: EventLog,
    ) -> None:
        self._store = store
        self._reach = reach
        self._account = account
        self._link = link
        self._sealer = sealer
        self._database = database
        self._events = events
        self._refused: set[str] = set()  # the edits that the relay had no room for, on this connection

    def has_work(self) -> bool:
        return bool(self._link.connection and (self._store.table.own() or self._feeds()))

    def forget_refusals(self) -> None:
        self._refused.clear()

    async def update(self, _: None) -> None:
        """Make the relay's copies match the rows. Each new connection calls for this again."""
        with suppress(LinkDown):
            while (connection := self._link.connection) and await self._update_some(connection):
                pass

    async def until_copied(self, artifact: Artifact, timeout: float) -> Artifact:
        """Wait until it is known whether the relay has a copy, and give the artifact as it is then."""

        def current() -> Artifact:
            row = self._store.table.get(artifact.id)
            return row if row and row.edit == artifact.edit else artifact

        def is_settled() -> bool:
            is_coming = self._link.connection and _feed(artifact) in self._wanted()
            return bool(current().copy) or not is_coming

        await self._events.until(is_settled, artifact.id, LINK, timeout=timeout)
        return current()

    def _readers(self) -> list[str]:
        return [host for host in self._account.peers() if self._reach.lets(host, "read")]

    def _wanted(self) -> dict[str, Artifact]:
        """The newest artifacts that fit in this host's share of the relay's room, by feed."""
        hosts = len(self._account.peers()) + 1
        wanted: dict[str, Artifact] = {}
        room = limits.ARTIFACT_COPY_BYTES // hosts
        for row in reversed(self._store.all() if self._readers() else []):
            fits = (
                row.size <= min(room, limits.MAX_ARTIFACT_COPY)
                and len(wanted) < limits.ARTIFACT_COPIES // hosts
            )
            if row.host == HERE and fits and row.edit not in self._refused:
                wanted[_feed(row)] = row
                room -= row.size
        return wanted

    async def _update_some(self, connection: Connection) -> bool:
        """Drop the copies that are not wanted, and make one that is missing. False if none was missing."""
        wanted, readers = self._wanted(), self._readers()
        terms = hashlib.sha256(encode([connection.epoch, sorted(readers)])).hexdigest()[:16]
        for row in self._store.table.own():
            if row.copy and (row.copy != terms or _feed(row) not in wanted):
                self._mark(row, None)
        for feed in self._feeds() - wanted.keys():
            await replace_feed(connection, feed, [])
            self._database.put(_FEEDS, self._feeds() - {feed})
        if missing := next((row for row in wanted.values() if row.copy != terms), None):
            await self._copy(connection, missing, readers, terms)
        return missing is not None

    async def _copy(self, connection: Connection, row: Artifact, readers: list[str], terms: str) -> None:
        self._database.put(_FEEDS, self._feeds() | {_feed(row), _SPARE_FEED})
        try:
            with self._store.open(row) as content:
                await replace_feed(connection, _SPARE_FEED, filler())
                await replace_feed(connection, _feed(row), self._records(row, content, readers))
        except LinkDown:
            raise
        except ReportedError as error:
            log.warning("the relay has no copy of the artifact %s: %s", row.name, error.message)
            self._refused.add(row.edit)
            self._events.nudge(row.id)
        else:
            self._mark(row, terms)

    def _records(self, row: Artifact, content: IO[bytes], readers: list[str]) -> Iterator[wire.Record]:
        grant = Grant(_feed(row), 1, new_seed())
        for reader in readers:
            sealed = self._sealer.seal(Purpose.GRANT, encode(grant), to=reader, id=new_id(), deadline=0)
            yield wire.Record(grant_key(reader), sealed)
        yield from sealed_parts(self._account, grant, content)

    def _mark(self, row: Artifact, copy: str | None) -> None:
        if (current := self._store.table.get(row.id)) and current.edit == row.edit:
            self._store.table.update(row.id, copy=copy)

    def _feeds(self) -> set[str]:
        return self._database.get(_FEEDS, set[str]) or set()


class _Download:
    def __init__(self, host: str, into: HashingWriter) -> None:
        self.host = host
        self.into = into
        self.grant: Grant | None = None
        self.next = 1
        self.failure: ReportedError | OSError | None = None


class CopyReader:
    def __init__(self, account: Account, link: RelayLink, sealer: Sealer) -> None:
        self._account = account
        self._link = link
        self._sealer = sealer
        self._downloads: dict[str, _Download] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def read(self, artifact: Artifact, into: HashingWriter) -> None:
        """Write as much of the content as the relay has for this host."""
        feed = _feed(artifact)
        async with self._locks.setdefault(feed, asyncio.Lock()):
            connection = await self._link.require()
            download = self._downloads[feed] = _Download(artifact.host, into)
            try:
                await insist(connection, wire.Follow(feed, once=True), wire.Ok)
            except Refused as refusal:
                log.warning("the relay kept its copy of %s: %s", artifact.name, refusal.message)
            finally:
                del self._downloads[feed]
        if download.failure:
            raise download.failure

    def take(self, connection: Connection, page: wire.Records, _: Bytes) -> None:
        download = self._downloads.get(page.feed)
        if download is None or page.host != download.host or download.failure:
            return
        try:
            for record in page.records:
                self._take_record(connection, download, page.feed, record)
        except Malformed as error:
            self._sealer.report("a record", error)
        except (ReportedError, OSError) as error:
            download.failure = error

    def _take_record(
        self, connection: Connection, download: _Download, feed: str, record: wire.Record
    ) -> None:
        roster, sealer = self._account.roster, self._sealer
        if record.key == grant_key(self._account.keys.host_id):
            header, payload = sealer.open_now(Purpose.GRANT, record.value)
            if header.sender == download.host and sealer.trusts(connection, header):
                download.grant = decode(payload, Grant)
        elif download.grant and record.key == str(download.next):
            place = RecordAddress(roster.account, download.host, feed, record.key)
            signing_key = roster.members[download.host].keys.signing
            download.into.write(open_record(place, record.value, download.grant, signing_key))
            download.next += 1
