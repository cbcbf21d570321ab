"""An agent's background work: what its end would take along, and what it has left running."""

import asyncio
import time
from contextlib import suppress

from psutil import Process

from host_agent.agents.card import EXTERNAL, Leftover
from host_agent.agents.registry import OwnCardChanged, Registry
from host_agent.agents.supervisor import Supervisor
from host_agent.base.background import within
from host_agent.base.home import Home
from host_agent.base.text import excerpt
from host_agent.store.arrears import Arrears
from host_agent.store.events import EventLog
from host_agent.terminal import identities
from host_agent.terminal.process_tree import ProcessTree
from host_agent.terminal.processes import name_of
from shared import limits

_DYING = 0.3  # how long a process may take to act on its terminal's hangup
_PASSING = 2.0  # a hook or a status line is over by then
_LOOK_AGAIN = 30.0


class Leftovers:
    def __init__(self, home: Home, registry: Registry, supervisor: Supervisor, events: EventLog) -> None:
        self._home = home
        self._registry = registry
        self._supervisor = supervisor
        self._arrears = Arrears("what an agent left running")
        self._exited: set[str] = set()
        self._has_news = asyncio.Event()
        self._running = {card.id for card in registry.cards() if card.exited_at is None}
        events.listen(OwnCardChanged, self._changed)

    async def keep_cards_true(self) -> None:
        while True:
            with suppress(TimeoutError):
                await within(self._has_news.wait(), _LOOK_AGAIN)
            self._has_news.clear()
            while self._exited:
                await self.note(self._exited.pop())
            await self.drop_ended()

    async def note(self, agent: str) -> None:
        """Put on its card what it has left."""
        if left := await self._left(agent):
            await asyncio.sleep(_DYING)
            left = await self._left(agent)
        self._arrears.write(self._record, agent, left)

    async def drop_ended(self) -> None:
        for card in (card for card in self._registry.cards() if card.left_running):
            alive = {each.pid for each in identities.recall_detached(self._home.agent_folder(card.id))}
            if any(each.pid not in alive for each in card.left_running):
                await self.note(card.id)

    async def end(self, agent: str) -> None:
        await self._tree(agent).end_detached()

    async def at_risk(self, agent: str) -> list[str]:
        """The names of the work that may end if the agent does: by its own word, and by its processes."""
        deadline = time.monotonic() + _PASSING
        while driver := self._supervisor.running(agent):
            stated = [excerpt(task) or "unnamed" for task in driver.state.background or ()]
            found = (await self._tree(agent).count()).at_risk()
            if stated or not found or time.monotonic() > deadline:
                return [*stated, *map(str, _named(found))]
            await asyncio.sleep(0.1)
        return []

    async def _left(self, agent: str) -> tuple[Leftover, ...]:
        return _named((await self._tree(agent).count()).left())

    def _record(self, agent: str, left: tuple[Leftover, ...]) -> None:
        if self._registry.get(agent):
            self._registry.change(agent, left_running=left)

    def _tree(self, agent: str) -> ProcessTree:
        folder, driver = self._home.agent_folder(agent), self._supervisor.running(agent)
        return ProcessTree(folder, driver.holder_pid, driver.pid) if driver else ProcessTree(folder)

    def _changed(self, event: OwnCardChanged) -> None:
        card = event.card
        if card and card.exited_at is None:
            self._running.add(card.id)
        elif event.agent in self._running:
            self._running.remove(event.agent)
            if card and not card.stopped and card.interface != EXTERNAL:  # a stop takes its own note
                self._exited.add(card.id)
                self._has_news.set()


def _named(processes: list[Process]) -> tuple[Leftover, ...]:
    return tuple(Leftover(each.pid, name_of(each)) for each in processes[: limits.MAX_LEFTOVERS])
