"""Forgetting what is past its time, and giving the space back. `docs/internals/storage.md` has the rules."""

import asyncio
import ctypes
import gc
from collections.abc import Callable
from contextlib import suppress

from host_agent.agents.parts import AgentParts
from host_agent.agents.registry import OwnCardChanged
from host_agent.base.background import within
from host_agent.base.clock import now
from host_agent.base.settings import HistorySettings, SettingsFile
from host_agent.link.calls import Calls
from host_agent.link.parts import LinkParts
from host_agent.mail.parts import MailParts
from host_agent.store.damage import Damaged, inspect
from host_agent.upkeep.clock_watch import ClockWatch
from shared import limits

_EVERY = 60.0
_BREATH = 0.01  # between two steps, for commands and messages to go first
_KEEP_SCREEN = limits.MINUTE  # in memory, after its agent has exited
_LEAST_HISTORY = limits.DAY  # in a database that is too large: the news, and what may yet get a reply
_INSPECT_EVERY = limits.DAY
_INSPECT_PATIENCE = 20.0  # a daemon that is stopping waits this long for the thread at most
_LIBC = ctypes.CDLL(None)


class Retention:
    def __init__(
        self,
        crew: AgentParts,
        mail: MailParts,
        calls: Calls,
        network: LinkParts,
        settings: SettingsFile,
    ) -> None:
        self._crew = crew
        self._mail = mail
        self._pruners: list[Callable[[int], None]] = []
        self._calls = calls
        self._database = network.database
        self._events = network.events
        self._settings = settings
        self._clock = ClockWatch(network.database, network.link)
        self._inspected_at = now()
        self._collections_due = 0
        self._due = asyncio.Event()
        network.link.on_connect(lambda _: self._due.set())  # as a laptop does when it wakes
        network.events.listen(OwnCardChanged, self._agent_changed)

    def add(self, prune: Callable[[int], None]) -> None:
        """`prune` is given the time before which history is forgotten."""
        self._pruners.append(prune)

    async def run(self) -> None:
        while True:
            self._due.clear()
            await self._round()
            with suppress(TimeoutError):
                await within(self._due.wait(), _EVERY)

    async def _round(self) -> None:
        self._calls.prune()
        self._crew.files.trim_logs()
        await self._crew.supervisor.release_exited(now() - _KEEP_SCREEN)
        if self._clock.is_sound():
            await self._forget_the_past(self._settings.current.history)
        while self._database.shrink():
            await asyncio.sleep(_BREATH)
        if self._collections_due:
            self._collections_due -= 1
            gc.collect()
        await self._inspect()
        _return_free_memory()

    def _agent_changed(self, event: OwnCardChanged) -> None:
        """A screen's megabytes are outside Python's heap, so its collector would be in no hurry for them."""
        if event.card is None or event.card.exited_at:
            self._collections_due = 3  # the screen is let go within that many rounds

    async def _forget_the_past(self, history: HistorySettings) -> None:
        keep = history.keep_millis
        for prune in self._pruners:
            prune(now() - keep)
        await self._crew.lifecycle.prune(now() - history.keep_agents_millis)
        while self._mail.expire_unread(now() - keep):
            await asyncio.sleep(_BREATH)
        await self._forget_history(keep)
        while self._database.bytes_used() > history.max_mib * limits.MIB and keep > _LEAST_HISTORY:
            await self._forget_history(keep := max(keep * 3 // 4, _LEAST_HISTORY))

    async def _forget_history(self, keep: int) -> None:
        while self._events.prune(now() - keep) | self._mail.prune(keep):
            await asyncio.sleep(_BREATH)

    async def _inspect(self) -> None:
        if now() - self._inspected_at > _INSPECT_EVERY:
            self._inspected_at = now()
            try:
                await asyncio.to_thread(inspect, self._database.path, _INSPECT_PATIENCE)
            except Damaged as damage:
                self._database.condemn(damage)


def _return_free_memory() -> None:
    """glibc keeps what large bodies and threads have freed, unless it is asked."""
    with suppress(AttributeError):
        _LIBC.malloc_trim(0)
