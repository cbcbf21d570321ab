"""A session's requests about shared Tasks, and the nudges that save it from polling."""

import asyncio
from functools import partial

from relay.connection.peer import Peer
from relay.connection.pusher import Spawn
from relay.store import shares
from relay.store.backend import Backend
from relay.store.host_store import HostStore
from shared import limits, wire
from shared.sharing import feed_for


class _Watch:
    def __init__(self, feed: str) -> None:
        self.feed = feed
        self.is_let_in = False  # until it is, nudges must not reveal when the other account's hosts connect
        self.listening = asyncio.Event()
        self.news = asyncio.Event()


class ShareRequests:
    def __init__(self, backend: Backend, peer: Peer, store: HostStore, spawn: Spawn) -> None:
        self._backend = backend
        self._peer = peer
        self._store = store
        self._spawn = spawn
        self._watches: dict[tuple[str, str], _Watch] = {}

    async def serve(self, request: wire.Offer | wire.Accept | wire.Visit) -> wire.Frame:
        if isinstance(request, wire.Offer):
            if request.expires:
                await self._watch(self._store.account, request.share)
            return await shares.offer(self._store, request)
        await self._store.look()  # the other account's keys can't say whether this host is still a member
        connection = self._backend.holding(request.account).connection
        if isinstance(request, wire.Accept):
            await shares.accept(connection, request)
            return wire.Ok()
        watch = await self._watch(request.account, request.share)
        page = await shares.visit(
            connection, request, feed_for(self._store.account, request.share, request.part)
        )
        if request.part is None:
            watch.is_let_in = bool(page.epoch)
        return page

    async def _watch(self, account: str, share: str) -> _Watch:
        """Listening starts before the read, so that nothing falls between the two."""
        watch = self._watches.get((account, share))
        if watch is None:
            watch = _Watch(feed_for(self._store.account, share))
            if len(self._watches) >= limits.WATCHED_SHARES or self._peer.ended.done():
                return watch
            self._watches[account, share] = watch
            self._spawn(partial(self._nudge_once, account, share, watch))
        await watch.listening.wait()
        return watch

    async def _nudge_once(self, account: str, share: str, watch: _Watch) -> None:
        def hear(topic: str, subject: str) -> None:
            is_ours = (topic, subject.partition(" ")[0]) in (("feed", watch.feed), ("share", share))
            if is_ours or (topic == "hosts" and watch.is_let_in):
                watch.news.set()

        try:
            async with self._backend.holding(account).wakeups.listening(account, hear):
                watch.listening.set()
                await watch.news.wait()
        finally:
            watch.listening.set()
            del self._watches[account, share]
        await self._peer.send(wire.Nudge(share))
