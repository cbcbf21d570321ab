"""Seeing each share through its life on this host: offered, at work, and wound up."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from host_agent.agents.shares import Shares
from host_agent.base.background import within
from host_agent.base.clock import now
from host_agent.features.sharing.exchange import LOOK_EVERY
from host_agent.features.sharing.exchanges import Exchanges
from host_agent.features.sharing.offers import Offers
from host_agent.features.sharing.rules import ShareRules
from host_agent.features.sharing.uploads import Uploads
from host_agent.link.connection import Connection, LinkDown
from host_agent.store.events import EventLog
from host_agent.store.follow_ups import FollowUp
from shared.errors import ReportedError

log = logging.getLogger(__name__)

SETTLE_SHARES = FollowUp("settle_shares", type(None), "bring its shared Tasks up to date")
_PAUSE_AFTER_TROUBLE = 60.0


class ShareSupervisor:
    def __init__(
        self,
        shares: Shares,
        rules: ShareRules,
        exchanges: Exchanges,
        offers: Offers,
        uploads: Uploads,
        events: EventLog,
        caught_up: Callable[[], Awaitable[None]],
        settle_soon: Callable[[], None],
    ) -> None:
        self._shares = shares
        self._rules = rules
        self._exchanges = exchanges
        self._offers = offers
        self._uploads = uploads
        self._events = events
        self._caught_up = caught_up
        self._settle_soon = settle_soon
        self.connection: Connection | None = None  # set once this host has heard what the others know
        self._attended: set[str] = set()

    async def settle(self, _: None) -> None:
        """Act on the shares as they stand. Ending one needs no relay, so this runs without one too."""
        self._rules.review(is_up_to_date=self.connection is not None)
        self._exchanges.open_missing()
        if connection := self.connection:
            for id in self._shares.all().keys() - self._attended:
                self._attended.add(id)
                connection.spawn(_persist(partial(self._attend, connection, id)), "a share")
        self._uploads.due.set()
        await self._exchanges.wind_up_ended()  # last, since a full disk may hold it up
        self._exchanges.open_missing()  # for a share that was pinned to another account meanwhile

    async def keep_up(self, connection: Connection) -> None:
        """A host that was away tells nobody anything until it has heard which shares have ended."""
        await self._caught_up()
        self.connection, self._attended = connection, set()
        try:
            self._settle_soon()
            await _persist(partial(self._uploads.keep, connection, self._rules.being_told))
        finally:
            self.connection = None

    async def _attend(self, connection: Connection, id: str) -> None:
        with self._events.watch(id) as changes:
            while (share := self._shares.get(id)) and share.state != "ended":
                await self._offers.ask_after(connection, share)
                if share.via and (owner := self._exchanges.live(share.via)):
                    await owner.hear(connection)  # the owner may have put them out while this host was away
                if (exchange := self._exchanges.live(id)) is not None:
                    await exchange.serve(connection)
                elif share == self._shares.get(id):
                    left = (share.expires - now()) / 1000
                    with suppress(TimeoutError):
                        await within(changes.get(), min(max(left, 0.1), LOOK_EVERY))
        if share:
            await self._offers.close(connection, share)
        self._shares.note_closed(id)


async def _persist(work: Callable[[], Awaitable[None]]) -> None:
    """Messages need the connection, so no trouble with a share may end it."""
    while True:
        try:
            return await work()
        except LinkDown:
            raise
        except Exception as error:
            log.warning("sharing has paused: %s", error, exc_info=not isinstance(error, ReportedError))
            await asyncio.sleep(_PAUSE_AFTER_TROUBLE)
