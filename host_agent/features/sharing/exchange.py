"""One share at work on this host: telling the other account our part of the Task, and hearing theirs."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from msgspec import Struct

from host_agent.access.reach import Reach
from host_agent.agents.parts import AgentParts
from host_agent.agents.shares import Share
from host_agent.base.background import within
from host_agent.base.clock import now
from host_agent.features.artifacts.records import Artifact
from host_agent.features.notes.items import BoardItems
from host_agent.features.office.account_history import AccountHistory
from host_agent.features.sharing.contents import Downloads, Uploads
from host_agent.features.sharing.incoming import Incoming
from host_agent.features.sharing.outgoing import Outgoing
from host_agent.link.connection import Connection, Refused
from host_agent.link.feed_writer import FeedPublisher
from host_agent.link.parts import LinkParts
from host_agent.link.retry import insist
from shared import wire
from shared.sharing import feed_for

log = logging.getLogger(__name__)

LOOK_EVERY = 15.0  # in case a nudge is lost, or a host's lease runs out
_GATHER = 0.05  # lets a message reach its agent first, and keeps the other side from setting our pace


class Means(Struct, frozen=True):
    """What every share of a host works with."""

    crew: AgentParts
    items: BoardItems
    reach: Reach
    account_history: AccountHistory
    uploads: Uploads
    downloads: Downloads
    network: LinkParts

    def may_tell(self, share: Share) -> bool:
        """Sharing hands out this host's data, so it takes control of this host."""
        own = self.crew.tasks.shares.table.get(share.id)
        return own is not None and share.role != "viewer" and self.reach.lets(own.made_host, "control")


class Exchange:
    def __init__(self, share: Share, means: Means) -> None:
        assert share.account
        self.share = share
        self._account = share.account
        self._means = means
        self._shares = means.crew.tasks.shares
        self.incoming = Incoming(share, means.crew, means.account_history, means.network)
        self.incoming.reload()
        self._outgoing = Outgoing(
            means.crew,
            means.items,
            means.account_history,
            means.network.account,
            lambda key: self.publisher.touch(key),
        )
        self.publisher: FeedPublisher = means.network.feeds.publisher(
            feed_for(share.account, share.id),
            self._outgoing.keys,
            self._outgoing.value_of,
            self.incoming.partner.greeting,
        )
        self.changed = asyncio.Event()  # something here
        self.nudged = asyncio.Event()
        self._cursor = (0, "")
        self._tried: set[bytes] = set()
        self._turn = asyncio.Lock()
        self._work: list[asyncio.Task[None]] = []

    async def serve(self, connection: Connection) -> None:
        """Until the share ends. Nothing is told before the relay has said that they haven't ended it."""
        self._tried.clear()
        try:
            await self.hear(connection)
            if self._refresh(connection) is not None:
                await self._side_by_side(
                    self.publisher.keep_up(connection),
                    self._keep_telling(connection),
                    self._listen(connection),
                )
        finally:
            self.incoming.set_online([])

    def live(self) -> Share | None:
        """The share as it is now, unless it has ended or was pinned to another account."""
        share = self._shares.get(self.share.id)
        return share if share and share.is_live and share.account == self._account else None

    def stop(self) -> None:
        """At once, so that not even a chat's next line goes out."""
        for task in self._work:
            task.cancel()

    async def flush(self, connection: Connection) -> None:
        """Wait, briefly, until the relay has all that there is to tell."""
        if self._refresh(connection) is not None:
            await self.publisher.flush()

    def artifacts(self) -> list[tuple[str, Artifact]]:
        table = self._means.crew.tables["artifact"]
        return [(id, row) for id, host in self.incoming.hosts.items() for row in table.of_host(host)]

    async def hear(self, connection: Connection) -> None:
        async with self._turn:
            await self._claim_again(connection)
            while (share := self.live()) and await self._hear_page(connection, share):
                pass
            if share := self.live():
                partner = self.incoming.partner
                await self._means.downloads.fetch(connection, share, partner, self.artifacts(), self._tried)

    async def _hear_page(self, connection: Connection, share: Share) -> bool:
        """Whether there is more."""
        page = await insist(
            connection, wire.Visit(self._account, share.id, None, *self._cursor), wire.Visited
        )
        if not (current := self.live()):
            return False
        if page.closed:
            self._shares.end(current)
            return False
        partner = self.incoming.partner
        readers = partner.hosts().keys()
        if faults := partner.take(page.records) if page.records else []:
            self._means.network.incidents.report(
                "share_refused",
                f"Left out something that came from {share.user} in the Task {share.task}: {faults[0]}.",
            )
        self._cursor = (page.cursor, page.epoch)
        if partner.hosts().keys() != readers:
            self.publisher.renew()
        self.incoming.set_online(page.online)
        if current.state == "waiting" and any(map(partner.has_heard, partner.hosts())):
            self._shares.move(current, state="active", claim=b"", time=now())
        return page.more

    async def _claim_again(self, connection: Connection) -> None:
        """The relay may have lost the claim before the owner saw it."""
        if (share := self.live()) and share.claim and not self.incoming.partner.hosts():
            try:
                await insist(connection, wire.Accept(self._account, share.id, share.claim), wire.Ok)
            except Refused as refusal:
                if refusal.code == "invalid_token":
                    self._shares.end(share)

    async def _listen(self, connection: Connection) -> None:
        while self.live():
            await _pause(self.nudged)
            await self.hear(connection)

    async def _keep_telling(self, connection: Connection) -> None:
        while (has_more := self._refresh(connection)) is not None:
            await (asyncio.sleep(0) if has_more else _pause(self.changed))

    def _refresh(self, connection: Connection) -> bool | None:
        """Whether there may be more to tell. None once the share has ended."""
        if not (share := self.live()):
            return None
        contents = self._means.uploads.of(share, connection.epoch)
        return self._outgoing.refresh(share, contents, may_tell=self._means.may_tell(share))

    async def _side_by_side(self, *work: Coroutine[Any, Any, None]) -> None:
        """Until the first of them ends."""
        self._work = tasks = list(map(asyncio.create_task, work))
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.stop()
            outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        if failure := next((each for each in outcomes if isinstance(each, Exception)), None):
            raise failure


async def _pause(cause: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await within(cause.wait(), LOOK_EVERY)
    await asyncio.sleep(_GATHER)
    cause.clear()
