"""A feed that only grows: one host's log, kept at the relay for the hosts that were away.

Unlike a keyed feed it is not copied again at each connection. The writer goes on under a new key, and starts
over from its recent past only when the feed is too long or too old, its readers change, or the relay has lost
data. So a reader can be told the same thing twice.
"""

import asyncio
import itertools
import logging
from collections.abc import Callable, Iterator
from typing import Protocol

from msgspec import Struct, field

from host_agent.base.clock import now
from host_agent.link.account import Account
from host_agent.link.connection import Connection, LinkDown
from host_agent.link.grants import grant_key, new_grant, open_grant, read_record, seal_grant, write_record
from host_agent.link.relay_link import RelayLink
from host_agent.link.retry import insist
from host_agent.link.sealing import Sealer
from host_agent.store.database import Database
from shared import limits, wire
from shared.codec import Bytes, Malformed
from shared.errors import ReportedError
from shared.feed import Grant, Version, record_version
from shared.roster import Head

log = logging.getLogger(__name__)

_GATHER = 0.03  # lets a message reach its agent first, and its steps go out as one record
_SAVE_EVERY = 10 * limits.SECOND
_PAUSE_AFTER_TROUBLE = 600.0


class LogSource(Protocol):
    def recent_start(self) -> int:
        """The place from which a feed starts over."""

    def pages_after(self, place: int) -> tuple[list[bytes], int]:
        """The next few pages, and the place after them: the same place if there is nothing new."""


class _Conditions(Struct):
    """What a feed was published under. It starts over when one of these changes."""

    epoch: str
    head: Head
    readers: list[str]


class _Progress(Struct):
    conditions: _Conditions = field(name="terms")
    began: int
    place: int
    records: int = 0
    size: int = 0
    # The feed's size once it had caught up. If that counted as growth, a long past would start over for ever.
    opening: int | None = None

    @property
    def is_worn_out(self) -> bool:
        growth = 0 if self.opening is None else self.size - self.opening
        is_long = growth > limits.LOG_FEED_BYTES or self.records > limits.FEED_RECORDS // 2
        return is_long or self.began < now() - limits.LOG_FEED_AGE


class LogWriter:
    def __init__(
        self,
        feed: str,
        source: LogSource,
        readers: Callable[[], list[str]],
        account: Account,
        sealer: Sealer,
        database: Database,
    ) -> None:
        self._feed = feed
        self._source = source
        self._readers = readers
        self._account = account
        self._sealer = sealer
        self._database = database
        self._progress = database.get(f"log:{feed}", _Progress)
        self._saved_at = 0
        self._grew = asyncio.Event()

    def grew(self) -> None:
        self._grew.set()

    async def keep_up(self, connection: Connection) -> None:
        """Messages need the connection, so no trouble with this feed may end it."""
        while True:
            try:
                await self._publish(connection)
            except LinkDown:
                raise
            except Exception as error:
                is_bug = not isinstance(error, ReportedError)
                log.warning("the %s is not published: %s", self._feed, error, exc_info=is_bug)
                self._progress = None
                await asyncio.sleep(_PAUSE_AFTER_TROUBLE)

    async def _publish(self, connection: Connection) -> None:
        """Publish one generation, and return when the next must begin."""
        progress = self._usable_progress(connection)
        if progress is None:
            await insist(connection, wire.Publish(self._feed, [], reset=True), wire.Ok)
            start = self._source.recent_start()
            progress = self._progress = _Progress(self._conditions(connection), now(), start)
        readers, seal = progress.conditions.readers, None
        while self._usable_progress(connection):
            self._grew.clear()
            pages, place = self._source.pages_after(progress.place) if readers else ([], progress.place)
            if place == progress.place:
                if progress.opening is None:
                    progress.opening = progress.size
                await self._grew.wait()
                await asyncio.sleep(_GATHER)
                continue
            if pages and seal is None:
                grants, seal = self._new_generation(readers)
                await self._send(connection, progress, grants)
            if seal:
                await self._send(connection, progress, list(map(seal, pages)))
            progress.place = place
            self._save_now_and_then()
            await asyncio.sleep(0)

    def _usable_progress(self, connection: Connection) -> _Progress | None:
        progress = self._progress
        if progress is None or progress.is_worn_out:
            return None
        return progress if progress.conditions == self._conditions(connection) else None

    def _conditions(self, connection: Connection) -> _Conditions:
        return _Conditions(connection.epoch, self._account.roster.head, self._readers())

    def _new_generation(self, readers: list[str]) -> tuple[list[wire.Record], Callable[[bytes], wire.Record]]:
        """A new generation's grants, and a function that seals a page under its key."""
        grant, revisions = new_grant(self._database, self._feed), itertools.count(1)

        def seal(page: bytes) -> wire.Record:
            revision = next(revisions)
            return write_record(self._account, grant, f"{grant.generation}:{revision}", revision, page)

        def grant_to(reader: str) -> wire.Record:
            key = f"{grant_key(reader)}:{grant.generation}"
            return wire.Record(key, seal_grant(self._sealer, grant, reader))

        return list(map(grant_to, readers)), seal

    async def _send(self, connection: Connection, progress: _Progress, records: list[wire.Record]) -> None:
        for some in _frames(records):
            await insist(connection, wire.Publish(self._feed, some), wire.Ok)
            progress.records += len(some)
            progress.size += sum(len(record.value) for record in some)

    def _save_now_and_then(self) -> None:
        """Progress is saved seldom, so a restart publishes the latest pages again."""
        if abs(now() - self._saved_at) > _SAVE_EVERY:
            self._saved_at = now()
            self._database.put(f"log:{self._feed}", self._progress)


def _frames(records: list[wire.Record]) -> Iterator[list[wire.Record]]:
    at_once = limits.CHUNK // limits.MAX_RECORD // 2
    return (records[start : start + at_once] for start in range(0, len(records), at_once))


class LogReader:
    """`on_page(host, version, page)` runs in a transaction, for each page after `newest(host)`."""

    def __init__(
        self,
        feed: str,
        newest: Callable[[str], Version],
        on_page: Callable[[str, Version, bytes], None],
        account: Account,
        link: RelayLink,
        sealer: Sealer,
        database: Database,
    ) -> None:
        self._feed = feed
        self._newest = newest
        self._on_page = on_page
        self._account = account
        self._link = link
        self._sealer = sealer
        self._database = database
        self._grants: dict[str, Grant] = {}
        self._cursor = ("", 0)  # an epoch, and how far this host has read within it
        self._is_following = False

    def start(self) -> None:
        """Begin to follow the feed. A host that never calls this is sent nothing."""
        was_following, self._is_following = self._is_following, True
        if self._link.connection and not was_following:
            self.follow(self._link.connection)

    def follow(self, connection: Connection) -> None:
        async def ask() -> None:
            epoch, cursor = self._cursor
            start = cursor if epoch == connection.epoch else 0
            await insist(connection, wire.Follow(self._feed, start), wire.Ok)

        if self._is_following:
            connection.spawn(ask(), f"following the {self._feed}")

    def take(self, connection: Connection, page: wire.Records, _: Bytes) -> None:
        if page.feed != self._feed or page.host not in self._account.peers():
            return
        with self._database.transaction():
            for record in page.records:
                try:
                    if record.key.startswith(f"{grant_key(self._account.keys.host_id)}:"):
                        self._take_grant(connection, page.host, record.value)
                    elif not record.key.startswith(grant_key("")):
                        self._take_page(page.host, record)
                except Malformed as error:
                    self._sealer.report("a record", error)
        self._cursor = (connection.epoch, page.cursor)

    def _take_grant(self, connection: Connection, host: str, sealed: bytes) -> None:
        header, grant = open_grant(self._sealer, host, self._feed, sealed)
        if self._sealer.trusts(connection, header):
            self._grants[host] = grant

    def _take_page(self, host: str, record: wire.Record) -> None:
        grant, version = self._grants.get(host), record_version(record.value)
        if grant and version[0] == grant.generation and version > self._newest(host):
            self._on_page(host, version, read_record(self._account, host, grant, record))
