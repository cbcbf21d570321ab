"""Seeing each share through its life on this host: offered, at work, and wound up."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from host_agent.agents.shares import Share
from host_agent.base.clock import now
from host_agent.base.tasks import within
from host_agent.board.artifacts.output import Output
from host_agent.board.artifacts.records import Artifact
from host_agent.board.board import Board
from host_agent.board.records import latest
from host_agent.link.account import HERE
from host_agent.link.connection import Connection, LinkDown
from host_agent.link.foreign import real_id, share_of
from host_agent.link.retry import insist
from host_agent.sharing import records
from host_agent.sharing.exchange import LOOK_EVERY, Exchange, Means
from host_agent.sharing.partner import has_stored
from host_agent.store.events import Event
from shared import limits, wire
from shared.codec import Malformed
from shared.errors import LongwireError
from shared.sharing import feed_for, open_claim

log = logging.getLogger(__name__)

_PAUSE_AFTER_TROUBLE = 60.0
_CAUSES = ("agent", "remote_agent", "message", "message_refused", "share", *records.TABLES)


class Keeper:
    def __init__(self, means: Means, board: Board, output: Output) -> None:
        self._means = means
        self._board = board
        self._output = output
        self._shares = means.crew.tasks.shares
        self._network = network = means.network
        self._account, self._events = network.account, network.events
        self._exchanges: dict[str, Exchange] = {}
        self._due, self._uploads_due = asyncio.Event(), asyncio.Event()
        self._connection: Connection | None = None  # once this host has heard what the others know
        self._attended: set[str] = set()
        self._closed: set[str] = set()  # as the relay has been told
        self._states = {id: share.state for id, share in self._shares.all().items()}
        self._open_exchanges()
        for cause in _CAUSES:
            self._events.listen(cause, lambda _: self.stir())
        self._events.listen("artifact", lambda _: self._uploads_due.set())
        self._events.listen("roster", self._roster_changed)
        self._events.listen("host", self._host_changed)
        self._shares.table.listen(self._share_changed)
        means.crew.copies.on_growth = self.stir
        means.crew.copies.foreign_page = self._chat_page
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
                share = self._shares.get(exchange.share.id)
                if not (share and share.is_live and share.account == exchange.share.account):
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
        with suppress(TimeoutError, LongwireError):
            async with asyncio.timeout(5):
                for share in shares:
                    if self._connection and share.id in self._exchanges:
                        await self._exchanges[share.id].hear(self._connection)

    async def settle(self, ids: list[str]) -> bool:
        """Wait until these ended shares are wound up, and the others are told. Whether the relay knows."""

        def is_settled() -> bool:
            is_told = self._closed.issuperset(ids) or not self._network.link.connection
            return is_told and self._exchanges.keys().isdisjoint(ids)

        await self._events.until(is_settled, *ids, "link", timeout=10)
        if connection := self._connection:
            await asyncio.gather(*(exchange.flush(connection) for exchange in self._exchanges.values()))
        return self._closed.issuperset(ids)

    def prune(self, before: int) -> None:
        """Who has left a Task is remembered for as long as others are in it, who must be told."""
        shares = self._shares.all()
        in_use = {share.task for share in shares.values() if share.state != "ended"}
        ended = [share for share in reversed(shares.values()) if share.state == "ended"]
        for rank, share in enumerate(ended):
            is_known = all(row.state == "ended" for row in self._shares.table if row.id == share.id)
            is_old = rank >= limits.ENDED_SHARES or (share.time < before and share.task not in in_use)
            if is_old and is_known and share.id not in self._exchanges:
                self._shares.table.remove(share.id)
        notes = {row.id for row in self._means.crew.tables["text"]}
        for row in self._shares.writers.own():
            if row.id not in notes:
                self._shares.writers.remove(row.id)
        self._due.set()  # the `hosts` setting may have changed

    # What this host knows

    def _review(self) -> None:
        shares, reach = self._shares.all(), self._means.reach
        backed = {row.id for row in self._shares.table if reach.lets(row.host, "control")}
        for share in shares.values():
            is_orphan = share.via and not (share.via in shares and shares[share.via].is_live)
            if (share.is_live and is_orphan) or (share.state == "offered" and self._is_exposed(share)):
                self._shares.move(share, state="ended", seed=b"", time=now())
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
        share, before = self._shares.get(id), self._states.pop(id, None)
        if share is None:
            return
        self._states[id] = share.state
        if share.state == "ended" and id in self._exchanges:
            self._exchanges[id].stop()
        if (
            share.is_live
            and before in (None, "offered")
            and (share.their_role != "owner" or share.made_host != HERE)
        ):
            self._events.announce(
                "task_shared",
                f"The Task {share.task} is now shared with {share.user} ({share.their_role}, account "
                f"{(share.account or '')[:8]}). `longwire task unshare {share.task}` ends that.",
            )
        elif share.state == "ended" and before in ("waiting", "active"):
            self._events.announce(
                "task_unshared",
                f"The Task {share.task} is no longer shared with {share.user}. Its notes and artifacts stay.",
            )

    def _roster_changed(self, _: Event) -> None:
        self._due.set()
        for exchange in self._exchanges.values():
            exchange.publisher.renew()

    def _host_changed(self, event: Event) -> None:
        if event.data != "revoked" or event.subject == HERE:
            return
        self._due.set()
        for row in self._shares.writers.of_host(event.subject):
            for user in row.users:
                self._shares.note_writer(row.task, row.id, user)
        for share in self._shares.all().values():
            if share.is_live and share.made_host == event.subject and not share.via:
                self._events.announce(
                    "task_shared",
                    f"The Task {share.task} is still shared with {share.user}, as "
                    f"{self._account.name_of(event.subject)} arranged. "
                    f"If that wasn't you, run `longwire task unshare {share.task}`.",
                )

    def _chat_page(self, host: str, key: str) -> bytes | None:
        if (exchange := self._exchanges.get(share_of(host))) is None:
            return None
        return exchange.incoming.partner.value_of(real_id(host), f"{records.CHAT_PAGE}:{key}")

    async def _wind_up(self, exchange: Exchange) -> None:
        """Their notes and artifacts become ours, under their names. Their agents go."""
        exchange.stop()
        incoming = exchange.incoming
        incoming.reload()
        for host in incoming.hosts.values():
            self._board.items.adopt(host)
            self._board.layout.adopt(host)
        for _, row in exchange.artifacts():
            await self._keep_artifact(row)
        with self._network.database.transaction():
            incoming.unload()
            incoming.partner.forget()
        self._means.downloads.forget(exchange.share.id)
        del self._exchanges[exchange.share.id]
        self._wake(exchange.share.id)

    async def _keep_artifact(self, row: Artifact) -> None:
        """Just after theirs, and under an edit of its own, so that our hosts agree on whose copy stands."""
        table, kept = self._output.table, replace(row, host=HERE, time=row.time + 1)
        if latest(table).get(row.id) != row:
            return
        if row.deleted:
            table.put(kept)
            return
        try:
            with open(self._means.downloads.path_of(row), "rb") as content:
                async with self._output.draft(content) as draft:
                    if latest(table).get(row.id) == row:
                        table.put(replace(kept, edit=draft.id))
        except (OSError, LongwireError) as error:
            log.warning("the artifact %s stays with its publisher alone: %s", row.name, error)

    # With the relay

    async def _connected(self, connection: Connection) -> None:
        """A host that was away tells nobody anything until it has heard which shares have ended."""
        await self._means.crew.tables.caught_up()
        self._connection, self._attended, self._closed = connection, set(), set()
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
                log.warning("sharing has paused: %s", error, exc_info=not isinstance(error, LongwireError))
                await asyncio.sleep(_PAUSE_AFTER_TROUBLE)

    async def _attend(self, connection: Connection, id: str) -> None:
        with self._events.watch(id) as changes:
            while (share := self._shares.get(id)) and share.state != "ended":
                await self._ask_after(connection, share)
                if share.via and (owner := self._exchange_of(share.via)):
                    await owner.hear(connection)  # who may have put them out while this host was away
                if (exchange := self._exchange_of(id)) is not None:
                    await exchange.serve(connection)
                elif share == self._shares.get(id):
                    left = (share.expires - now()) / 1000
                    with suppress(TimeoutError):
                        await within(changes.get(), min(max(left, 0.1), LOOK_EVERY))
        if share:
            await insist(connection, wire.Offer(id, close=True), wire.Offered)
            if share.account:
                await insist(connection, wire.Publish(feed_for(share.account, id), [], reset=True), wire.Ok)
            self._closed.add(id)
            self._wake(id)

    def _exchange_of(self, id: str) -> Exchange | None:
        self._open_exchanges()
        share, exchange = self._shares.get(id), self._exchanges.get(id)
        return (
            exchange
            if share and exchange and share.is_live and share.account == exchange.share.account
            else None
        )

    async def _ask_after(self, connection: Connection, share: Share) -> None:
        """The relay remembers an end too, which a restored backup may have forgotten."""
        expires = share.expires if share.state == "offered" else 0
        place = await insist(connection, wire.Offer(share.id, expires), wire.Offered)
        if share != self._shares.get(share.id) and not place.closed:
            return
        if place.closed or (expires and not place.claim and expires <= now()):
            self._shares.move(self._shares.get(share.id) or share, state="ended", seed=b"", time=now())
        elif expires and place.claim:
            self._pin(share, place.claim)

    def _pin(self, share: Share, sealed: bytes) -> None:
        try:
            claim = open_claim(share.seed, sealed)
        except Malformed:
            claim = None
        if claim and claim.account != self._account.roster.account:
            user = self._shares.name_for(claim.account, claim.user)
            self._shares.move(share, state="waiting", account=claim.account, user=user, seed=b"", time=now())
        else:
            self._shares.move(share, state="ended", seed=b"", time=now())
