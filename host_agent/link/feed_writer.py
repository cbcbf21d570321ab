"""Publishing a keyed feed: the latest value of each key, readable by the hosts that this one trusts."""

import asyncio
import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from host_agent.base.background import within
from host_agent.link.account import Account
from host_agent.link.connection import Connection, Refused
from host_agent.link.grants import excerpt_prefix, grant_key, new_grant, seal_grant, write_record
from host_agent.link.incidents import Incidents
from host_agent.link.permissions import HostPermissions
from host_agent.link.relay_link import RelayLink
from host_agent.link.retry import insist
from host_agent.link.sealing import Sealer
from host_agent.store.database import Database
from shared import limits, wire
from shared.codec import encode
from shared.feed import END, Grant

_PAUSE_WHEN_FULL = 60.0


class _Edition:
    """The records that one generation seals under one grant: the whole feed, or one reader's excerpt."""

    def __init__(
        self,
        grant: Grant,
        grants: list[wire.Record],
        value_of: Callable[[str], object | None],
        account: Account,
        prefix: str = "",
    ) -> None:
        self._grant = grant
        self.grants = grants
        self._value_of = value_of
        self._account = account
        self._prefix = prefix
        self._revisions = itertools.count(1)
        self._told: set[str] = set()

    def records(self, key: str) -> Iterator[wire.Record]:
        """An excerpt has no record for the deletion of a key that it never had."""
        value = self._value_of(key)
        if value is not None or not self._prefix or key in self._told:
            self._told.add(key)
            yield self.seal(key, value)

    def seal(self, key: str, value: object | None) -> wire.Record:
        plain = b"" if value is None else encode(value)
        return write_record(self._account, self._grant, self._prefix + key, next(self._revisions), plain)


class FeedSource(NamedTuple):
    """What a feed holds, as its owner tells it."""

    feed: str
    keys: Callable[[], Iterable[str]]
    value_of: Callable[[str], object | None]  # None for a key that has been deleted
    # What a host that may not read the whole feed gets of a key, if anything.
    excerpt: Callable[[str, str], object | None] = lambda reader, key: None
    # Whether that host must get only excerpts, although this host lets it read.
    has_objectors: Callable[[str], object] = lambda reader: False
    on_published: Callable[[], None] = lambda: None  # the relay has every change so far


class FeedPublisher:
    """Each connection and each `renew` starts a generation, which has a new key and a full copy.

    `grants` seals a generation's key for the feed's readers.
    """

    def __init__(
        self,
        source: FeedSource,
        grants: Callable[[Grant], Iterable[wire.Record]],
        account: Account,
        link: RelayLink,
        database: Database,
        incidents: Incidents,
    ) -> None:
        self._source = source
        self._grants = grants
        self._account = account
        self._link = link
        self._database = database
        self._incidents = incidents
        self._is_refused = False
        self._changed: dict[str, None] = {}  # in order
        self._stale = True
        self._work = asyncio.Event()
        self._published = asyncio.Event()

    @property
    def feed(self) -> str:
        return self._source.feed

    @property
    def is_published(self) -> bool:
        """Whether the relay has every change so far."""
        return self._link.connection is not None and self._published.is_set()

    def touch(self, key: str) -> None:
        if self._link.connection:
            self._changed[key] = None
            self._wake()

    async def flush(self, patience: float = 1) -> bool:
        """Wait briefly until the relay has every change so far, and return whether it has."""
        if self._link.connection and not self._is_refused:
            with suppress(TimeoutError):
                await within(self._published.wait(), patience)
        return self.is_published

    def renew(self) -> None:
        self._stale = True
        self._wake()

    def _wake(self) -> None:
        self._published.clear()
        self._work.set()

    async def keep_up(self, connection: Connection) -> None:
        """Messages need the connection, so a full feed must not end it."""
        while True:
            self._is_refused = False
            try:
                await self._publish(connection)
            except Refused as refusal:
                if refusal.code != "feed_full":
                    raise
            self._is_refused = True
            self._incidents.report(
                "feed_full",
                "The relay has no room for what this host publishes, so other hosts may see an old state of "
                "its agents and jobs. Ask the relay's operator for a larger quota of feed_bytes.",
            )
            await asyncio.sleep(_PAUSE_WHEN_FULL)

    async def _publish(self, connection: Connection) -> None:
        while True:
            self._stale = False
            self._published.clear()
            editions = self._editions()
            written = dict.fromkeys(self._source.keys())
            first_size = len(written)
            self._changed.clear()
            await self._send(connection, self._full_copy(editions, list(written)), reset=True)
            # Deleted keys stay in the feed until the next generation.
            while not self._stale and len(written) < first_size + limits.FEED_RECORDS // 4:
                if self._changed:
                    keys, self._changed = self._changed, {}
                    written |= keys
                    await self._send(connection, self._records(editions, keys), reset=False)
                else:
                    self._published.set()
                    self._source.on_published()
                    self._work.clear()
                    await self._work.wait()

    def _editions(self) -> list[_Edition]:
        grant = new_grant(self._database, self._source.feed)
        return [_Edition(grant, list(self._grants(grant)), self._source.value_of, self._account)]

    def _full_copy(self, editions: list[_Edition], keys: list[str]) -> Iterator[wire.Record]:
        for edition in editions:
            yield from edition.grants
        yield from self._records(editions, keys)
        if not self._is_outdated():
            for edition in editions:
                yield edition.seal(END, self._account.roster.head)

    def _records(self, editions: list[_Edition], keys: Iterable[str]) -> Iterator[wire.Record]:
        for key in keys:
            if self._is_outdated():
                return
            for edition in editions:
                yield from edition.records(key)

    def _is_outdated(self) -> bool:
        """Whether a host holds this generation's key that may not read what is written next."""
        return False

    async def _send(self, connection: Connection, records: Iterable[wire.Record], *, reset: bool) -> None:
        for page in _pages(records):
            await insist(connection, wire.Publish(self._source.feed, page, reset), wire.Ok)
            reset = False


class FeedWriter(FeedPublisher):
    """A publisher for this account's hosts. A new roster, or a change of readers, starts a generation.

    A host that may not read all of it gets no key to it, but an excerpt under a key of its own.
    """

    def __init__(
        self,
        source: FeedSource,
        account: Account,
        link: RelayLink,
        database: Database,
        incidents: Incidents,
        sealer: Sealer,
        permissions: HostPermissions,
    ) -> None:
        super().__init__(source, self._grant_to_readers, account, link, database, incidents)
        self._sealer = sealer
        self._permissions = permissions
        self._outsiders: list[str] = []  # the hosts that get only excerpts, in this generation

    def follow_permissions(self) -> None:
        if self._outsiders or self._outsiders_now():
            self.renew()

    def _outsiders_now(self) -> list[str]:
        peers = self._account.peers()
        return [
            host
            for host in peers
            if not self._permissions.lets(host, "read") or self._source.has_objectors(host)
        ]

    def _is_outdated(self) -> bool:
        if not self._permissions.review():  # a full disk must not keep a new limit from holding
            self.follow_permissions()
        return self._stale

    def _editions(self) -> list[_Edition]:
        self._outsiders = self._outsiders_now()
        editions = super()._editions()
        for reader in self._outsiders:
            grant, prefix = new_grant(self._database, self._source.feed), excerpt_prefix(reader)
            key = wire.Record(prefix + grant_key(reader), seal_grant(self._sealer, grant, reader))
            editions.append(
                _Edition(grant, [key], partial(self._source.excerpt, reader), self._account, prefix)
            )
        return editions

    def _grant_to_readers(self, grant: Grant) -> Iterator[wire.Record]:
        for reader in self._account.peers():
            if reader not in self._outsiders:
                yield wire.Record(grant_key(reader), seal_grant(self._sealer, grant, reader))


def _pages(records: Iterable[wire.Record]) -> Iterator[list[wire.Record]]:
    page: list[wire.Record] = []
    size = 0
    for record in records:
        page.append(record)
        size += len(record.value)
        if size > limits.CHUNK // 2 or len(page) == limits.MAX_BATCH:
            yield page
            page, size = [], 0
    if page:
        yield page
