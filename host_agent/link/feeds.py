"""Making the writers and readers of feeds. They do nothing until wiring connects them to the relay."""

from collections.abc import Callable, Iterable

from host_agent.link.account import Account
from host_agent.link.feed_reader import FeedReader
from host_agent.link.feed_writer import FeedPublisher, FeedSource, FeedWriter
from host_agent.link.incidents import Incidents
from host_agent.link.log_feed import LogReader, LogSource, LogWriter
from host_agent.link.permissions import HostPermissions
from host_agent.link.relay_link import RelayLink
from host_agent.link.sealing import Sealer
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from shared import wire
from shared.feed import Grant, Version


class Feeds:
    def __init__(
        self,
        database: Database,
        events: EventLog,
        account: Account,
        link: RelayLink,
        sealer: Sealer,
        incidents: Incidents,
        permissions: HostPermissions,
    ) -> None:
        self._database = database
        self._events = events
        self._account = account
        self._link = link
        self._sealer = sealer
        self._incidents = incidents
        self._permissions = permissions

    def writer(
        self,
        feed: str,
        keys: Callable[[], Iterable[str]],
        value_of: Callable[[str], object | None],
        *,
        excerpt: Callable[[str, str], object | None] = lambda reader, key: None,
        has_objectors: Callable[[str], object] = lambda reader: False,
        on_published: Callable[[], None] = lambda: None,
    ) -> FeedWriter:
        """A keyed feed for this account's hosts. `FeedSource` explains the arguments."""
        source = FeedSource(feed, keys, value_of, excerpt, has_objectors, on_published)
        return FeedWriter(
            source,
            self._account,
            self._link,
            self._database,
            self._incidents,
            self._sealer,
            self._permissions,
        )

    def publisher(
        self,
        feed: str,
        keys: Callable[[], Iterable[str]],
        value_of: Callable[[str], object | None],
        grants: Callable[[Grant], Iterable[wire.Record]],
    ) -> FeedPublisher:
        """A keyed feed for readers outside this account."""
        source = FeedSource(feed, keys, value_of)
        return FeedPublisher(source, grants, self._account, self._link, self._database, self._incidents)

    def reader(self, feed: str, on_record: Callable[[str, str, bytes], None]) -> FeedReader:
        return FeedReader(feed, on_record, self._account, self._sealer, self._database, self._events)

    def log_writer(self, feed: str, source: LogSource, readers: Callable[[], list[str]]) -> LogWriter:
        return LogWriter(feed, source, readers, self._account, self._sealer, self._database)

    def log_reader(
        self, feed: str, newest: Callable[[str], Version], on_page: Callable[[str, Version, bytes], None]
    ) -> LogReader:
        return LogReader(feed, newest, on_page, self._account, self._link, self._sealer, self._database)

    async def sync(self) -> None:
        """Hear what is new in the feeds, if the relay answers soon."""
        await self._link.sync()
