"""Keeping open pages up to date. Each reads at its own pace, so a slow one holds up nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from host_agent.base.settings import SettingsFile
from host_agent.features.office.frames import HelloFrame, HistoryFrame, LiveFrame, StateFrame
from host_agent.features.office.links import Access
from host_agent.features.office.live_state import LiveState, difference
from host_agent.features.office.merged_history import MergedHistory

_GAP = 0.02  # seconds between two frames, so that a burst of events becomes one


class OpenPages:
    def __init__(
        self,
        state: LiveState,
        new_history: Callable[[], MergedHistory],
        settings: SettingsFile,
        kinds: Callable[[], list[str]],
    ) -> None:
        self._state = state
        self._new_history = new_history
        self._settings = settings
        self._kinds = kinds
        self._wakers: set[asyncio.Event] = set()  # one for each page

    def wake(self) -> None:
        for waker in self._wakers:
            waker.set()

    def state_changed(self, *, only_cards: bool = False) -> None:
        self._state.outdate(only_cards=only_cards)
        self.wake()

    async def keep_up(self, access: Access, send: Callable[[LiveFrame], Awaitable[None]]) -> None:
        """Serve one page. This ends only by being cancelled, or by a failure to send."""
        settings = self._settings.current.office
        await send(HelloFrame(access == "read_only", settings.layout, settings.inline_images, self._kinds()))
        history, shown, is_complete = self._new_history(), StateFrame(), False
        with self._joined() as waker:
            while True:
                waker.clear()
                before, shown = shown, self._state.read()
                if shown is not before and (changed := difference(before, shown)):
                    await send(changed)
                more = history.more()
                messages, changes = more or ([], [])
                if messages or changes or (more is None and not is_complete):
                    is_complete |= more is None
                    await send(HistoryFrame(messages, changes, is_complete))
                await asyncio.sleep(_GAP if is_complete else 0)
                if more is None:
                    await waker.wait()

    @contextmanager
    def _joined(self) -> Iterator[asyncio.Event]:
        self.state_changed()  # news expires with no event, so the last reading may be stale
        self._wakers.add(waker := asyncio.Event())
        try:
            yield waker
        finally:
            self._wakers.remove(waker)
