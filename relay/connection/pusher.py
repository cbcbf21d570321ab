"""What the relay sends a host unasked: roster entries, presence, envelopes, packets and feed records."""

import asyncio
import itertools
import random
from collections.abc import Awaitable, Callable

from relay.connection.lazy_lock import LazyLock
from relay.connection.peer import Peer
from relay.errors import Refused, data_lost
from relay.store import feeds
from relay.store.host_store import AccountView, HostStore
from relay.store.mailbox import Mailbox
from relay.store.rosters import Rosters
from shared import limits, wire
from shared.codec import pack

_POLL_INTERVAL = 5.0  # only in case a wake-up is lost, and to renew the lease
_POLL_GRID = 0.05  # polls that fall due together share a round trip to Redis, and a wait for its disk
_FEEDS_AT_ONCE = 16

Spawn = Callable[[Callable[[], Awaitable[None]]], None]


class Pusher:
    """A pusher runs tasks only while it has something to push, since most hosts are idle most of the time."""

    def __init__(self, peer: Peer, store: HostStore, mailbox: Mailbox, rosters: Rosters, known: int) -> None:
        self._peer = peer
        self._store = store
        self._mailbox = mailbox
        self._rosters = rosters
        self._spawn: Spawn | None = None
        self._pushing = self._transferring = False
        # How far the host has been told.
        self._entries = known
        self._online: int | None = None  # a hash of the hosts that are online
        self._mail_cursor = 0
        self._feed_cursors: dict[str, int] = {}
        self._backlog_end: int | None = None  # the tick at login; None once the host has caught up
        self._transfers = 0
        # What may be new.
        self._hosts_due = self._mail_due = True
        self._mail_announced = 0
        self._poll_due = self._knock_due = False
        self._feeds_due: dict[str, None] = {}  # in the order of their turns
        self._polled_tick = 0
        self._chunked: list[str] = []
        self._held_back = False
        # Requests push too, and these locks keep them from overtaking `_push_news`.
        self._roster_turn = LazyLock()
        self._presence_turn = LazyLock()
        self._feed_turn = LazyLock()

    def start(self, spawn: Spawn) -> None:
        self._spawn = spawn
        self._backlog_end = self._polled_tick = self._store.tick
        self._schedule_poll()
        self._push_if_due()

    def stop(self) -> None:
        if self._spawn:
            self._spawn = None
            self._poll.cancel()

    def wake(self, topic: str, subject: str) -> None:
        name, _, detail = subject.partition(" ")
        if topic == "hosts":
            self._hosts_due = True
        elif topic == "mail" and name == self._store.host and detail.isdecimal():
            self._mail_announced = max(self._mail_announced, int(detail))
        elif topic == "mail" and name == self._store.host:
            self._mail_due = True
        elif topic == "knock" and name == self._store.host:
            self._knock_due = self._spawn is not None  # one before `start` came from this very login
        elif topic == "feed" and name in self._feed_cursors and detail != self._store.host:
            self._feeds_due[name] = None
        else:
            return
        self._push_if_due()

    async def push_roster(self, length: int | None = None) -> None:
        """Bring the host's roster up to at least `length` entries, or to all, but not past its revocation."""
        if length is not None and length <= self._entries:
            return
        async with self._roster_turn:
            roster = await self._rosters.read(self._store.account)
            member = roster.members.get(self._store.host)
            if member is None or len(roster) < self._entries:
                raise data_lost()
            end = member.revoked_in or len(roster)
            await self._peer.send_entries(roster, self._entries, end)
            self._entries = max(self._entries, end)

    async def follow(self, feed: str, cursor: int) -> None:
        if feed not in self._feed_cursors and len(self._feed_cursors) >= limits.ACCOUNT_FEEDS:
            raise Refused("not_allowed", f"A connection follows at most {limits.ACCOUNT_FEEDS} feeds.")
        self._feed_cursors[feed] = cursor
        await self._catch_up([feed])

    async def fetch(self, feed: str, cursor: int) -> None:
        """Push the records that are there now, without following the feed."""
        page = feeds.Page(cursor, True, [])
        while page.more:
            async with self._feed_turn:
                page = (await self._push_pages({feed: page.cursor}))[feed]

    async def sync(self) -> None:
        await self._push_presence()
        await self._catch_up(list(self._feed_cursors))

    @property
    def _has_mail(self) -> bool:
        return self._mail_due or self._mail_announced > self._mail_cursor

    @property
    def _has_news(self) -> bool:
        return self._hosts_due or self._knock_due or self._has_mail or bool(self._feeds_due)

    def _push_if_due(self) -> None:
        if self._spawn and not self._pushing and self._has_news:
            self._pushing = True
            self._spawn(self._push_news)

    async def _push_news(self) -> None:
        """Each turn sends one batch of each kind, so that no backlog holds up the other kinds."""
        while self._has_news:
            if self._hosts_due:
                await self._push_hosts()
            if self._knock_due:
                self._knock_due = False
                await self._peer.send(wire.Knock())
            if self._has_mail:
                await self._push_mail()
            if self._feeds_due:
                async with self._feed_turn:
                    await self._push_due_feeds()
        self._pushing = False

    def _schedule_poll(self) -> None:
        loop = asyncio.get_running_loop()
        due = loop.time() + _POLL_INTERVAL * random.uniform(0.8, 1)
        self._poll = loop.call_at(due - due % _POLL_GRID, self._time_to_poll)

    def _time_to_poll(self) -> None:
        self._poll_due = True
        self.wake("hosts", "")
        self._schedule_poll()

    async def _push_hosts(self) -> None:
        polling, self._poll_due, self._hosts_due = self._poll_due, False, False
        view = await self._push_presence()
        if polling and (view.tick != self._polled_tick or view.has_packets):
            self._polled_tick = view.tick
            self._mail_due = True
            self._feeds_due |= dict.fromkeys(self._feed_cursors)

    async def _push_presence(self) -> AccountView:
        async with self._presence_turn:
            view = await self._store.look()
            await self.push_roster(view.roster_length)
            online = hash(frozenset((host, seen.session) for host, seen in view.hosts.items()))
            if online != self._online:
                self._online = online
                await self._peer.send(wire.Presence(hosts=view.hosts))
            return view

    async def _push_mail(self) -> None:
        self._mail_due, self._mail_announced = False, 0
        # Names of large envelopes must not pile up here faster than the host reads them.
        self._held_back = len(self._chunked) >= limits.CHUNKED_AHEAD
        envelopes = not self._held_back
        found = await self._mailbox.collect(self._mail_cursor, envelopes)
        self._mail_cursor = found.cursor
        self._mail_due |= found.more
        await self.push_roster(found.roster_length)
        frames = [pack(wire.Deliver(), envelope) for envelope in found.whole]
        await self._peer.send_all(frames + [pack(wire.Packet(), packet) for packet in found.packets])
        self._chunked += found.chunked
        if self._spawn and self._chunked and not self._transferring:
            self._transferring = True
            self._spawn(self._push_chunked)
        if (
            envelopes
            and self._backlog_end is not None
            and (not found.more or found.cursor >= self._backlog_end)
        ):
            self._backlog_end = None
            await self._peer.send(wire.CaughtUp())

    async def _catch_up(self, wanted: list[str]) -> None:
        """Return once these feeds have been pushed to their ends, by this task or by another."""
        self._feeds_due |= dict.fromkeys(wanted)
        try:
            await asyncio.sleep(0)  # follows that came together share a read
            while wanted:
                async with self._feed_turn:
                    if wanted := [feed for feed in wanted if feed in self._feeds_due]:
                        ended = await self._push_due_feeds()
                        wanted = [feed for feed in wanted if feed not in ended]
        finally:
            self._push_if_due()

    async def _push_due_feeds(self) -> set[str]:
        """Push a page of each of the next few feeds, and return the feeds that had no more."""
        cursors = {
            feed: self._feed_cursors[feed] for feed in itertools.islice(self._feeds_due, _FEEDS_AT_ONCE)
        }
        for feed in cursors:
            del self._feeds_due[feed]
        try:
            pages = await self._push_pages(cursors) if cursors else {}
        except Refused:
            self._feeds_due |= dict.fromkeys(cursors)
            raise
        # A feed that got no share of the budget goes first next time.
        for feed, page in sorted(pages.items(), key=lambda item: bool(item[1].frames)):
            if self._feed_cursors[feed] != cursors[feed]:  # it has been followed anew meanwhile
                del pages[feed]
                continue
            self._feed_cursors[feed] = page.cursor
            if page.more:
                self._feeds_due[feed] = None
        return {feed for feed, page in pages.items() if not page.more}

    async def _push_pages(self, cursors: dict[str, int]) -> dict[str, feeds.Page]:
        roster_length, pages = await feeds.read(self._store, cursors)
        await self.push_roster(roster_length)
        await self._peer.send_all([pack(frame) for page in pages.values() for frame in page.frames])
        return pages

    async def _push_chunked(self) -> None:
        """Push large envelopes one at a time, beside `_push_news`, so that small ones pass them."""
        while self._chunked:
            self._transfers += 1
            await self._transfer(self._chunked.pop(0), self._transfers)
            if self._held_back:
                self.wake("mail", self._store.host)
        self._transferring = False

    async def _transfer(self, name: str, transfer: int) -> None:
        """If the envelope ends meanwhile, its chunks just stop: no claim of it could win."""
        frame: wire.Frame = wire.Deliver(transfer=transfer)
        for index in itertools.count():
            if (chunk := await self._mailbox.chunk(name, index)) is None:
                return
            await self._peer.send(frame, chunk)
            frame = wire.Chunk(transfer=transfer)
