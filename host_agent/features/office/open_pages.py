"""Keeping open pages up to date. Each reads at its own pace, so a slow one holds up nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from host_agent.agents.registry import CardChanged
from host_agent.base.channel import Json
from host_agent.features.office import local_history as local_history
from host_agent.features.office.live_state import Present, difference
from host_agent.features.office.merged_history import MergedHistory
from host_agent.link.account import HostChanged, RosterChanged
from host_agent.link.pending import PendingChanged
from host_agent.link.permissions import AccessChanged
from host_agent.link.relay_link import LinkChanged
from host_agent.link.tables import ForeignViewChanged, RowChanged
from host_agent.store.events import EventLog, News

_GAP = 0.02  # between two frames, so that a burst of events becomes one


class _Page:
    def __init__(self) -> None:
        self.is_stale = True  # what it has of the present
        self.news = asyncio.Event()


class Audience:
    """The pages that are open now."""

    def __init__(self, events: EventLog) -> None:
        self._pages: set[_Page] = set()
        self._latest: Json | None = None  # the present, for all pages, until it changes
        self._only_cards_changed = False
        for topic in local_history.EVENTS:
            events.listen(topic, lambda _: self.history_grew())
        events.listen(CardChanged, lambda _: self._outdate())
        for topic in (
            HostChanged,
            RosterChanged,
            LinkChanged,
            News,
            AccessChanged,
            PendingChanged,
            RowChanged,
            ForeignViewChanged,
        ):
            events.listen(topic, lambda _: self.present_changed())

    def history_grew(self) -> None:
        for page in self._pages:
            page.news.set()

    async def keep_up(
        self, send: Callable[[Json], Awaitable[None]], now: Present, past: MergedHistory
    ) -> None:
        """Ends only by being cancelled, or by a failure to send."""
        shown: Json = {}
        is_complete = False
        with self._joined() as page:
            while True:
                page.news.clear()
                if page.is_stale:
                    page.is_stale = False
                    before, shown = shown, self._look(now)
                    if changed := difference(before, shown):
                        await send({"type": "state"} | changed)
                more = past.more()
                messages, changes = more or ([], [])
                if messages or changes or (more is None and not is_complete):
                    is_complete |= more is None
                    frame = {"messages": messages, "changes": changes, "complete": is_complete}
                    await send({"type": "history"} | frame)
                await asyncio.sleep(_GAP if is_complete else 0)
                if more is None:
                    await page.news.wait()

    def present_changed(self) -> None:
        self._only_cards_changed = False
        self._outdate()

    def _look(self, now: Present) -> Json:
        if self._latest is None:
            self._latest = now.look(only_cards_changed=self._only_cards_changed)
            self._only_cards_changed = True
        return self._latest

    def _outdate(self) -> None:
        self._latest = None
        for page in self._pages:
            page.is_stale = True
            page.news.set()

    @contextmanager
    def _joined(self) -> Iterator[_Page]:
        self.present_changed()  # news grows old with no event
        self._pages.add(page := _Page())
        try:
            yield page
        finally:
            self._pages.remove(page)
