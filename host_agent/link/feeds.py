"""Making the writers and readers of feeds, and connecting each to the relay."""

from collections.abc import Callable, Iterable

from host_agent.link.account import Account, RosterChanged
from host_agent.link.feed_reader import FeedReader
from host_agent.link.feed_writer import FeedPublisher, FeedSource, FeedWriter
from host_agent.link.incidents import Incidents
from host_agent.link.log_feed import LogReader, LogSource, LogWriter
from host_agent.link.permissions import AccessChanged, HostPermissions
from host_agent.link.relay_link import RelayLink
from host_agent.link.sealing import Sealer
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from host_agent.store.follow_ups import FollowUp
from shared import wire
from shared.feed import Grant, Version

FORGET_REVOKED = FollowUp("forget_revoked_feeds", type(None), "delete what a revoked host had published")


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
        self._forgetful: list[FeedReader] = []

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
        writer = FeedWriter(
            source,
            self._account,
            self._link,
            self._database,
            self._incidents,
            self._sealer,
            self._permissions,
        )
        self._link.keep(writer.keep_up, f"the {feed} feed")
        self._events.listen(RosterChanged, lambda _: writer.renew())
        self._events.listen(AccessChanged, lambda _: writer.follow_permissions())
        return writer

    def publisher(
        self,
        feed: str,
        keys: Callable[[], Iterable[str]],
        value_of: Callable[[str], object | None],
        grants: Callable[[Grant], Iterable[wire.Record]],
    ) -> FeedPublisher:
        """A keyed feed for readers outside this account. The caller runs its `keep_up` on each connection."""
        source = FeedSource(feed, keys, value_of)
        return FeedPublisher(source, grants, self._account, self._link, self._database, self._incidents)

    def reader(
        self, feed: str, on_record: Callable[[str, str, bytes], None], *, forgets_revoked: bool = False
    ) -> FeedReader:
        """With `forgets_revoked`, a host's records are deleted once it is revoked, without `on_record`."""
        reader = FeedReader(feed, on_record, self._account, self._sealer, self._database, self._events)
        self._link.on_connect(reader.follow)
        self._link.handle(wire.Records, reader.take)
        if forgets_revoked:
            self._forgetful.append(reader)
        return reader

    def log_writer(self, feed: str, source: LogSource, readers: Callable[[], list[str]]) -> LogWriter:
        writer = LogWriter(feed, source, readers, self._account, self._sealer, self._database)
        self._link.keep(writer.keep_up, f"the {feed}")
        self._events.listen(RosterChanged, lambda _: writer.grew())
        return writer

    def log_reader(
        self, feed: str, newest: Callable[[str], Version], on_page: Callable[[str, Version, bytes], None]
    ) -> LogReader:
        reader = LogReader(feed, newest, on_page, self._account, self._link, self._sealer, self._database)
        self._link.on_connect(reader.follow)
        self._link.handle(wire.Records, reader.take)
        return reader

    async def sync(self) -> None:
        """Hear what is new in the feeds, if the relay answers soon."""
        await self._link.sync()

    def forget_revoked(self, _: None) -> None:
        for reader in self._forgetful:
            for host in filter(self._account.is_revoked, self._account.roster.members):
                reader.forget(host)
