"""The exchanges that are open on this host: one for each share that is live, or not yet wound up."""

from collections.abc import Callable, Iterator

from host_agent.agents.shares import Share, Shares
from host_agent.features.sharing import records
from host_agent.features.sharing.adoption import Adoption
from host_agent.features.sharing.downloads import Downloads
from host_agent.features.sharing.exchange import Exchange
from host_agent.features.sharing.other_account import has_stored
from host_agent.link.foreign import real_id, share_of
from host_agent.store.database import Database
from host_agent.store.events import EventLog


class Exchanges:
    def __init__(
        self,
        shares: Shares,
        build: Callable[[Share], Exchange],
        adoption: Adoption,
        downloads: Downloads,
        database: Database,
        events: EventLog,
    ) -> None:
        self._shares = shares
        self._build = build
        self._adoption = adoption
        self._downloads = downloads
        self._database = database
        self._events = events
        self._open: dict[str, Exchange] = {}

    def __contains__(self, share: str) -> bool:
        return share in self._open

    def __iter__(self) -> Iterator[Exchange]:
        return iter(list(self._open.values()))

    def get(self, share: str) -> Exchange | None:
        return self._open.get(share)

    def live(self, share: str) -> Exchange | None:
        self.open_missing()
        exchange = self._open.get(share)
        return exchange if exchange and exchange.live() else None

    def open_missing(self) -> None:
        """An ended share gets one too, if its records are still stored, so that it can be wound up."""
        for share in self._shares.all().values():
            is_new = share.account and share.id not in self._open
            if is_new and (share.is_live or has_stored(self._database, share.id)):
                exchange = self._build(share)
                exchange.incoming.reload()
                self._open[share.id] = exchange

    async def wind_up_ended(self) -> None:
        """The other account's notes and artifacts stay, and its agents go."""
        for exchange in self:
            if exchange.live():
                continue
            exchange.stop()
            await self._adoption.take_over(exchange)
            with self._database.transaction():
                exchange.incoming.unload()
                exchange.incoming.partner.forget()
            self._downloads.forget(exchange.share.id)
            del self._open[exchange.share.id]
            self._events.nudge(exchange.share.id)

    def stop_if_ended(self, id: str) -> None:
        share = self._shares.get(id)
        if share and share.state == "ended" and id in self._open:
            self._open[id].stop()

    def look_for_changes(self) -> None:
        for exchange in self:
            exchange.changed.set()

    def renew_keys(self) -> None:
        for exchange in self:
            exchange.publisher.renew()

    def hear_nudge(self, share: str) -> None:
        if share in self._open:
            self._open[share].nudged.set()
        self._events.nudge(share)

    def chat_page(self, host: str, key: str) -> bytes | None:
        if (exchange := self._open.get(share_of(host))) is None:
            return None
        return exchange.incoming.partner.value_of(real_id(host), f"{records.CHAT_PAGE}:{key}")
