"""What the relay sends a host unasked: roster entries, presence, envelopes, packets and feed records."""

import asyncio
import itertools
import random
from collections import deque

from relay.connection.peer import Peer
from relay.errors import Refused, reconnect
from relay.store import feeds
from relay.store.mailbox import Mailbox
from relay.store.rosters import Rosters
from relay.store.seat import Seat, View
from shared import limits, wire

_POLL_INTERVAL = 5.0  # only in case a wake-up is lost, and to renew the lease


class Pusher:
    def __init__(self, peer: Peer, seat: Seat, mailbox: Mailbox, rosters: Rosters, known: int) -> None:
        self._peer = peer
        self._seat = seat
        self._mailbox = mailbox
        self._rosters = rosters
        # How far the host has been told.
        self._entries = known
        self._online: dict[str, str | None] | None = None
        self._mail_cursor = 0
        self._feed_cursors: dict[str, int] = {}
        self._caught_up = False
        # What may be new.
        self._news = asyncio.Event()
        self._hosts_due = self._mail_due = True
        self._poll_due = False
        self._feeds_due: set[str] = set()
        self._polled_tick = 0
        self._chunked: deque[str] = deque()
        self._chunked_due = asyncio.Event()
        self._held_back = False
        # Requests push too, and must not overtake the loop.
        self._roster_turn = asyncio.Lock()
        self._presence_turn = asyncio.Lock()
        self._feed_turn = asyncio.Lock()

    def wake(self, topic: str, subject: str) -> None:
        if topic == "hosts":
            self._hosts_due = True
        elif topic == "mail" and subject == self._seat.host:
            self._mail_due = True
        elif topic == "feed" and subject in self._feed_cursors:
            self._feeds_due.add(subject)
        else:
            return
        self._news.set()

    async def push_news(self) -> None:
        """Each turn sends one batch of each kind, so that no backlog holds up the other kinds."""
        backlog_end = self._seat.tick
        self._schedule_poll()
        try:
            while True:
                self._news.clear()
                if self._hosts_due:
                    await self._push_hosts()
                if self._mail_due:
                    await self._push_mail(backlog_end)
                due, self._feeds_due = self._feeds_due, set()
                for feed in due:
                    if await self._push_feed(feed):
                        self._feeds_due.add(feed)
                if not (self._mail_due or self._feeds_due):
                    await self._news.wait()
        finally:
            self._poll.cancel()

    async def push_chunked(self) -> None:
        """Large envelopes, one at a time and beside `push_news`, so that small ones pass them."""
        for transfer in itertools.count(1):
            while not self._chunked:
                self._chunked_due.clear()
                await self._chunked_due.wait()
            await self._transfer(self._chunked.popleft(), transfer)
            if self._held_back:
                self.wake("mail", self._seat.host)

    async def push_roster(self, length: int | None = None) -> None:
        """Bring the host's roster up to at least `length` entries, or to all, but not past its revocation."""
        if length is not None and length <= self._entries:
            return
        async with self._roster_turn:
            roster = await self._rosters.read(self._seat.account)
            member = roster.members.get(self._seat.host)
            if member is None or len(roster) < self._entries:
                raise reconnect("The relay has lost data.")
            end = member.revoked_in or len(roster)
            await self._peer.send_entries(roster, self._entries, end)
            self._entries = max(self._entries, end)

    async def follow(self, feed: str, cursor: int) -> None:
        if feed not in self._feed_cursors and len(self._feed_cursors) >= limits.ACCOUNT_FEEDS:
            raise Refused("not_allowed", f"A connection follows at most {limits.ACCOUNT_FEEDS} feeds.")
        async with self._feed_turn:
            self._feed_cursors[feed] = cursor
        while await self._push_feed(feed):
            pass

    async def fetch(self, feed: str, cursor: int) -> None:
        """What `follow` pushes at first, and nothing later."""
        more = True
        while more:
            async with self._feed_turn:
                cursor, more = await self._push_page(feed, cursor)

    async def sync(self) -> None:
        await self._push_presence()
        for feed in list(self._feed_cursors):
            while await self._push_feed(feed):
                pass

    def _schedule_poll(self) -> None:
        delay = _POLL_INTERVAL * random.uniform(0.8, 1)
        self._poll = asyncio.get_running_loop().call_later(delay, self._time_to_poll)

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
            self._feeds_due.update(self._feed_cursors)

    async def _push_presence(self) -> View:
        async with self._presence_turn:
            view = await self._seat.look()
            await self.push_roster(view.roster_length)
            online = {host: seen.session for host, seen in view.hosts.items()}
            if online != self._online:
                self._online = online
                await self._peer.send(wire.Presence(hosts=view.hosts))
            return view

    async def _push_mail(self, backlog_end: int) -> None:
        self._mail_due = False
        # Names of large envelopes must not pile up here faster than the host reads them.
        self._held_back = len(self._chunked) >= limits.CHUNKED_AHEAD
        envelopes = not self._held_back
        batch = await self._mailbox.collect(self._mail_cursor, envelopes)
        self._mail_cursor = batch.cursor
        self._mail_due |= batch.more
        await self.push_roster(batch.roster_length)
        for envelope in batch.whole:
            await self._peer.send(wire.Deliver(), envelope)
        for packet in batch.packets:
            await self._peer.send(wire.Packet(), packet)
        if batch.chunked:
            self._chunked += batch.chunked
            self._chunked_due.set()
        if envelopes and not self._caught_up and (not batch.more or batch.cursor >= backlog_end):
            self._caught_up = True
            await self._peer.send(wire.CaughtUp())

    async def _push_feed(self, feed: str) -> bool:
        """One page. Returns whether there is more."""
        async with self._feed_turn:
            self._feed_cursors[feed], more = await self._push_page(feed, self._feed_cursors[feed])
            return more

    async def _push_page(self, feed: str, cursor: int) -> tuple[int, bool]:
        page = await feeds.read(self._seat, feed, cursor)
        await self.push_roster(page.roster_length)
        for frame in page.frames:
            await self._peer.send(frame)
        return page.cursor, page.more

    async def _transfer(self, name: str, transfer: int) -> None:
        """If the envelope ends meanwhile, its chunks just stop: no claim of it could win."""
        frame: wire.Frame = wire.Deliver(transfer=transfer)
        for index in itertools.count():
            if (chunk := await self._mailbox.chunk(name, index)) is None:
                return
            await self._peer.send(frame, chunk)
            frame = wire.Chunk(transfer=transfer)
