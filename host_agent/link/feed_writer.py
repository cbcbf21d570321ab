"""Publishing a keyed feed: the latest value of each key, readable by the hosts that this one trusts."""

import asyncio
import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from host_agent.base.tasks import within
from host_agent.link.connection import Connection, Refused
from host_agent.link.grants import grant_key, new_grant, seal_grant, write_record
from host_agent.link.network import Network
from host_agent.link.retry import insist
from shared import limits, wire
from shared.codec import encode
from shared.feed import END, Grant

_PAUSE_WHEN_FULL = 60.0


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
        network: Network,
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

    def touch(self, key: str) -> None:
        if self._link.connection:
            self._changed[key] = None
            self._wake()

    async def flush(self) -> None:
        """Wait, briefly, until the relay has every change so far."""
        if self._link.connection and not self._is_refused:
            with suppress(TimeoutError):
                await within(self._published.wait(), 1)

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
            grant, revisions = new_grant(self._database, self._feed), itertools.count(1)
            written = dict.fromkeys(self._keys())
            first_size = len(written)
            self._changed.clear()
            await self._send(connection, self._full_copy(grant, revisions, list(written)), reset=True)
            # Deleted keys stay in the feed until the next generation.
            while not self._stale and len(written) < first_size + limits.FEED_RECORDS // 4:
                if self._changed:
                    keys, self._changed = self._changed, {}
                    written |= keys
                    records = (self._record(grant, next(revisions), key, self._value_of(key)) for key in keys)
                    await self._send(connection, records, reset=False)
                else:
                    self._published.set()
                    self._work.clear()
                    await self._work.wait()

    def _full_copy(self, grant: Grant, revisions: Iterator[int], keys: list[str]) -> Iterator[wire.Record]:
        yield from self._grants(grant)
        for key in keys:
            yield self._record(grant, next(revisions), key, self._value_of(key))
        yield self._record(grant, next(revisions), END, self._account.roster.head)

    def _record(self, grant: Grant, revision: int, key: str, value: object | None) -> wire.Record:
        return write_record(self._account, grant, key, revision, b"" if value is None else encode(value))

    async def _send(self, connection: Connection, records: Iterable[wire.Record], *, reset: bool) -> None:
        for page in _pages(records):
            await insist(connection, wire.Publish(self._feed, page, reset), wire.Ok)
            reset = False


class FeedWriter(Publisher):
    """For this account's hosts. Each change of the roster starts a generation."""

    def __init__(
        self,
        feed: str,
        keys: Callable[[], Iterable[str]],
        value_of: Callable[[str], object | None],
        network: Network,
    ) -> None:
        super().__init__(feed, keys, value_of, self._grant_to_peers, network)
        self._sealer = network.sealer
        network.link.on_connect(
            lambda connection: connection.spawn(self.keep_up(connection), f"the {feed} feed")
        )
        network.events.listen("roster", lambda _: self.renew())

    def _grant_to_peers(self, grant: Grant) -> Iterator[wire.Record]:
        for reader in self._account.peers():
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
