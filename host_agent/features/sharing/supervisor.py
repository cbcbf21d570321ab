"""Seeing each share through its life on this host: offered, at work, and wound up."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from host_agent.agents.registry import CardChanged
from host_agent.agents.shares import Share
from host_agent.base.background import within
from host_agent.base.clock import now
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.features.notes.board import Board
from host_agent.features.sharing import records
from host_agent.features.sharing.exchange import LOOK_EVERY, Exchange, Means
from host_agent.features.sharing.inheritance import Inheritance
from host_agent.features.sharing.news import News
from host_agent.features.sharing.offers import Offers
from host_agent.features.sharing.partner import has_stored
from host_agent.link.account import HERE, HostWasRevoked, RosterChanged
from host_agent.link.connection import Connection, LinkDown
from host_agent.link.foreign import real_id, share_of
from host_agent.link.permissions import AccessChanged
from host_agent.link.tables import changes_of
from host_agent.mail.ledger import MessageChanged, MessageRetracted
from host_agent.store.events import Event, Topic
from shared import limits, wire
from shared.errors import ReportedError

log = logging.getLogger(__name__)

_PAUSE_AFTER_TROUBLE = 60.0
_CAUSES: tuple[type[Event] | Topic[Any], ...] = (
    CardChanged,
    MessageChanged,
    MessageRetracted,
    AccessChanged,
    *map(changes_of, ("share", *records.TABLES)),
)


class ShareSupervisor:
    def __init__(self, means: Means, board: Board, output: ArtifactStore) -> None:
        self._means = means
        self._inheritance = Inheritance(board, output, means.downloads)
        self._shares = means.crew.tasks.shares
        self._network = network = means.network
        self._account, self._events = network.account, network.events
        self._offers = Offers(self._shares, network.account)
        self._exchanges: dict[str, Exchange] = {}
        self._due, self._uploads_due = asyncio.Event(), asyncio.Event()
        self._connection: Connection | None = None  # once this host has heard what the others know
        self._attended: set[str] = set()
        self._open_exchanges()
        for cause in _CAUSES:
            self._events.listen(cause, lambda _: self.stir())
        self._events.listen(changes_of("artifact"), lambda _: self._uploads_due.set())
        self._events.listen(AccessChanged, lambda _: self._due.set())
        self._events.listen(RosterChanged, self._roster_changed)
        self._events.listen_and_write(HostWasRevoked, self._host_revoked)
        self._shares.table.listen(self._share_changed)
        News(self._shares, network.account, network.events).listen()
        network.link.on_connect(
            lambda connection: connection.spawn(self._connected(connection), "the shares")
        )
        network.link.handle(wire.Nudge, lambda _, nudge, __: self._nudged(nudge.share))

    def stir(self) -> None:
        for exchange in self._exchanges.values():
            exchange.changed.set()

    async def run(self) -> None:
        """Ending a share needs no relay, so this goes on without one."""
        while True:
            self._due.clear()
            self._review()
            for exchange in list(self._exchanges.values()):
                if not exchange.live():
                    await self._wind_up(exchange)
            self._open_exchanges()
            if connection := self._connection:
                for id in self._shares.all().keys() - self._attended:
                    self._attended.add(id)
                    connection.spawn(self._persist(partial(self._attend, connection, id)), "a share")
            self._uploads_due.set()
            await self._due.wait()

    async def hear_last(self, shares: list[Share]) -> None:
        """So that we keep what they have just written, if the relay answers soon."""
        with suppress(TimeoutError, ReportedError):
            async with asyncio.timeout(5):
                for share in shares:
                    if self._connection and share.id in self._exchanges:
                        await self._exchanges[share.id].hear(self._connection)

    async def settle(self, ids: list[str]) -> None:
        """Wait until these ended shares are wound up, and the others are told."""

        def is_settled() -> bool:
            is_told = not any(map(self._shares.is_pending, ids)) or not self._network.link.connection
            return is_told and self._exchanges.keys().isdisjoint(ids)

        await self._events.until(is_settled, *ids, "link", timeout=10)
        if connection := self._connection:
            await asyncio.gather(*(exchange.flush(connection) for exchange in self._exchanges.values()))

    def prune(self, before: int) -> None:
        """Who has left a Task is remembered for as long as others are in it, who must be told."""
        shares = self._shares.all()
        in_use = {share.task for share in shares.values() if share.state != "ended"}
        ended = [share for share in reversed(shares.values()) if share.state == "ended"]
        for rank, share in enumerate(ended):
            is_known = all(row.state == "ended" for row in self._shares.table if row.id == share.id)
            is_old = rank >= limits.ENDED_SHARES or (share.time < before and share.task not in in_use)
            if is_old and is_known and not (share.id in self._exchanges or self._shares.is_pending(share.id)):
                self._shares.table.remove(share.id)
        notes = {row.id for row in self._means.crew.tables["text"]}
        for row in self._shares.writers.own():
            if row.id not in notes:
                self._shares.writers.remove(row.id)

    # What this host knows

    def _review(self) -> None:
        shares, reach = self._shares.all(), self._means.reach
        backed = {row.id for row in self._shares.table if reach.lets(row.host, "control")}
        for share in shares.values():
            is_orphan = share.via and not (share.via in shares and shares[share.via].is_live)
            if (share.is_live and is_orphan) or (share.state == "offered" and self._is_exposed(share)):
                self._shares.end(share)
            elif self._shares.table.get(share.id) or (share.id in backed and share.state != "ended"):
                self._shares.move(share)

    def _is_exposed(self, offer: Share) -> bool:
        """Whether a host that knew its token has been revoked, even if the relay has yet to record that."""
        roster = self._account.roster
        is_recorded = self._connection is not None and offer.revocations != len(roster.revoked())
        return is_recorded or any(map(roster.is_active, self._account.denied))

    def _open_exchanges(self) -> None:
        """Also for a share that ended before the last daemon could wind it up."""
        for share in self._shares.all().values():
            is_new = share.account and share.id not in self._exchanges
            if is_new and (share.is_live or has_stored(self._network.database, share.id)):
                self._exchanges[share.id] = Exchange(share, self._means)
                self._due.set()

    def _share_changed(self, id: str) -> None:
        self._due.set()
        share = self._shares.get(id)
        if share and share.state == "ended" and id in self._exchanges:
            self._exchanges[id].stop()

    def _roster_changed(self, _: RosterChanged) -> None:
        self._due.set()
        for exchange in self._exchanges.values():
            exchange.publisher.renew()

    def _host_revoked(self, event: HostWasRevoked) -> None:
        if event.host == HERE:
            return
        self._due.set()
        for row in self._shares.writers.of_host(event.host):
            for user in row.users:
                self._shares.note_writer(row.task, row.id, user)

    def chat_page(self, host: str, key: str) -> bytes | None:
        if (exchange := self._exchanges.get(share_of(host))) is None:
            return None
        return exchange.incoming.partner.value_of(real_id(host), f"{records.CHAT_PAGE}:{key}")

    async def _wind_up(self, exchange: Exchange) -> None:
        """Their notes and artifacts stay. Their agents go."""
        exchange.stop()
        await self._inheritance.take_over(exchange)
        with self._network.database.transaction():
            exchange.incoming.unload()
            exchange.incoming.partner.forget()
        self._means.downloads.forget(exchange.share.id)
        del self._exchanges[exchange.share.id]
        self._wake(exchange.share.id)

    # With the relay

    async def _connected(self, connection: Connection) -> None:
        """A host that was away tells nobody anything until it has heard which shares have ended."""
        await self._means.crew.tables.caught_up()
        self._connection, self._attended = connection, set()
        self._due.set()
        try:
            await self._persist(
                partial(self._means.uploads.keep, connection, self._telling, self._uploads_due)
            )
        finally:
            self._connection = None

    def _telling(self) -> list[Share]:
        shares = self._shares.all().values()
        return [share for share in shares if share.is_live and self._means.may_tell(share)]

    def _nudged(self, id: str) -> None:
        if id in self._exchanges:
            self._exchanges[id].nudged.set()
        self._wake(id)

    def _wake(self, id: str) -> None:
        with self._network.database.transaction():
            self._events.nudge(id)

    async def _persist(self, work: Callable[[], Awaitable[None]]) -> None:
        """Messages need the connection, so no trouble with a share may end it."""
        while True:
            try:
                return await work()
            except LinkDown:
                raise
            except Exception as error:
                log.warning("sharing has paused: %s", error, exc_info=not isinstance(error, ReportedError))
                await asyncio.sleep(_PAUSE_AFTER_TROUBLE)

    async def _attend(self, connection: Connection, id: str) -> None:
        with self._events.watch(id) as changes:
            while (share := self._shares.get(id)) and share.state != "ended":
                await self._offers.ask_after(connection, share)
                if share.via and (owner := self._exchange_of(share.via)):
                    await owner.hear(connection)  # who may have put them out while this host was away
                if (exchange := self._exchange_of(id)) is not None:
                    await exchange.serve(connection)
                elif share == self._shares.get(id):
                    left = (share.expires - now()) / 1000
                    with suppress(TimeoutError):
                        await within(changes.get(), min(max(left, 0.1), LOOK_EVERY))
        if share:
            await self._offers.close(connection, share)
        self._network.pending.settle(id)

    def _exchange_of(self, id: str) -> Exchange | None:
        self._open_exchanges()
        exchange = self._exchanges.get(id)
        return exchange if exchange and exchange.live() else None
