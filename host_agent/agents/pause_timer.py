"""Ending each agent's pause when its usage limit should be over, so that its mail goes in."""

import asyncio
from contextlib import suppress

from host_agent.agents.card import Card
from host_agent.agents.registry import OwnCardChanged, Registry
from host_agent.agents.supervisor import Supervisor
from host_agent.agents.turns import stated_reset
from host_agent.base.clock import Alarm, now
from host_agent.base.settings import SettingsFile
from shared import limits
from shared.errors import LongwireError
from shared.status import AgentStatus

_DRAWN = 0.5  # a hook may tell of the limit before the screen gives its time
_SCREEN_LINES = 20
_ROUNDING = 50  # a stated time may be early by one part in this many


class PauseTimer:
    def __init__(self, registry: Registry, supervisor: Supervisor, settings: SettingsFile) -> None:
        self._registry = registry
        self._supervisor = supervisor
        self._settings = settings
        self._ends: dict[str, int] = {}
        self._alarm = Alarm()

    async def run(self) -> None:
        while True:
            for card in self._registry.cards():
                if card.status is AgentStatus.PAUSED:
                    await self._end_if_due(card)
            await self._alarm.wait()
            await asyncio.sleep(_DRAWN)

    def card_changed(self, event: OwnCardChanged) -> None:
        if event.card and event.card.status is AgentStatus.PAUSED:
            self._alarm.set()
        else:
            self._ends.pop(event.agent, None)

    async def _end_if_due(self, card: Card) -> None:
        if (driver := self._supervisor.running(card.id)) is None:
            return
        if card.id not in self._ends:
            self._ends[card.id] = self._end_of(card, driver.text(_SCREEN_LINES))
        is_due = self._ends[card.id] <= now()
        if is_due:
            self._ends[card.id] = now() + self._settings.current.jobs.retry_millis  # in case it stays paused
        self._alarm.set(self._ends[card.id])
        if is_due:
            with suppress(LongwireError):  # it may have exited
                await driver.unpause()

    def _end_of(self, card: Card, screen: str) -> int:
        failure = card.failure
        since = failure.at if failure else now()
        reset = (failure.resets_at if failure else None) or stated_reset(screen, since)
        if reset is None:
            return since + self._settings.current.jobs.retry_millis
        return reset + min((reset - since) // _ROUNDING, limits.MINUTE) + limits.SECOND
