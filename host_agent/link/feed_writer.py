"""Publishing a keyed feed: the latest value of each key, readable by the hosts that this one trusts."""

import asyncio
import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from host_agent.base.background import within
from host_agent.link.account import Account, RosterChanged
from host_agent.link.connection import Connection, Refused
from host_agent.link.grants import excerpt_prefix, grant_key, new_grant, seal_grant, write_record
from host_agent.link.parts import LinkParts
from host_agent.link.retry import insist
from host_agent.link.terms import Terms
from shared import limits, wire
from shared.codec import encode
from shared.feed import END, Grant

_PAUSE_WHEN_FULL = 60.0


class _Edition:
    """What is written under one key, in one generation."""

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
        """An excerpt is silent about what it never had."""
        value = self._value_of(key)
        if value is not None or not self._prefix or key in self._told:
            self._told.add(key)
            yield self.seal(key, value)

    def seal(self, key: str, value: object | None) -> wire.Record:
        plain = b"" if value is None else encode(value)
        return write_record(self._account, self._grant, self._prefix + key, next(self._revisions), plain)


class Publisher:
    """Each connection and each `renew` starts a generation: a new key, and a full copy.

    `value_of` gives None for a key that has been deleted. `grants` gives the key to the feed's readers.
    """

    def __init__(
        self,
        feed: str,
        keys: Callable[[], Iterable[str]],
        value_of: Callable[[str], object | None],
        grants: Callable[[Grant], Iterable[wire.Record]],
        network: LinkParts,
    ) -> None:
        self._feed = feed
        self._keys = keys
        self._value_of = value_of
        self._account = network.account
        self._link = network.link
        self._grants = grants
        self._database = network.database
        self._witness = network.witness
        self._is_refused = False
        self._changed: dict[str, None] = {}  # in order
        self._stale = True
        self._work = asyncio.Event()
        self._published = asyncio.Event()
        self.on_published: Callable[[], None] = lambda: None

    def touch(self, key: str) -> None:
        if self._link.connection:
            self._changed[key] = None
            self._wake()

    async def flush(self, patience: float = 1) -> bool:
        """Wait, briefly, until the relay has every change so far. Whether it has."""
        if self._link.connection and not self._is_refused:
            with suppress(TimeoutError):
                await within(self._published.wait(), patience)
        return self._link.connection is not None and self._published.is_set()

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
            self._witness.report(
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
            written = dict.fromkeys(self._keys())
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
                    self.on_published()
                    self._work.clear()
                    await self._work.wait()

    def _editions(self) -> list[_Edition]:
        grant = new_grant(self._database, self._feed)
        return [_Edition(grant, list(self._grants(grant)), self._value_of, self._account)]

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
        """Whether this generation's keys are in the wrong hands for what is written from now on."""
        return False

    async def _send(self, connection: Connection, records: Iterable[wire.Record], *, reset: bool) -> None:
        for page in _pages(records):
            await insist(connection, wire.Publish(self._feed, page, reset), wire.Ok)
            reset = False


class FeedWriter(Publisher):
    """For this account's hosts. Each change of the roster, or of who may read, starts a generation.

    A host that may not read all of it gets no key to it. It gets an excerpt under a key of its own, with
    what `excerpt(reader, key)` gives.
    """

    def __init__(
        self,
        feed: str,
        keys: Callable[[], Iterable[str]],
        value_of: Callable[[str], object | None],
        terms: Terms,
        network: LinkParts,
        *,
        excerpt: Callable[[str, str], object | None] = lambda reader, key: None,
        has_objectors: Callable[[str], object] = lambda reader: False,
    ) -> None:
        super().__init__(feed, keys, value_of, self._grant_to_readers, network)
        self._sealer = network.sealer
        self._terms = terms
        self._excerpt = excerpt
        self._has_objectors = has_objectors
        self._outsiders: list[str] = []  # in this generation
        network.link.on_connect(
            lambda connection: connection.spawn(self.keep_up(connection), f"the {feed} feed")
        )
        network.events.listen(RosterChanged, lambda _: self.renew())
        terms.listen(self._terms_changed)

    def _terms_changed(self) -> None:
        if self._outsiders or self._outsiders_now():
            self.renew()

    def _outsiders_now(self) -> list[str]:
        peers = self._account.peers()
        return [host for host in peers if not self._terms.lets(host, "read") or self._has_objectors(host)]

    def _is_outdated(self) -> bool:
        self._terms.review()
        return self._stale

    def _editions(self) -> list[_Edition]:
        self._outsiders = self._outsiders_now()
        editions = super()._editions()
        for reader in self._outsiders:
            grant, prefix = new_grant(self._database, self._feed), excerpt_prefix(reader)
            key = wire.Record(prefix + grant_key(reader), seal_grant(self._sealer, grant, reader))
            editions.append(_Edition(grant, [key], partial(self._excerpt, reader), self._account, prefix))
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
