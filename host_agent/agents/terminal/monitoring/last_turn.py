"""Learns how a typed agent's last turn ended: from its hooks, else its history, else its screen."""

import asyncio
import logging
import os
import time
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from host_agent.agents.terminal.history import FIRST_PAUSE, LAG, AgentHistory, next_pause
from host_agent.base.background import BackgroundTasks
from host_agent.kind_support.endings import Ending
from host_agent.kind_support.hooks import HookEvent
from host_agent.terminal.holder import files

log = logging.getLogger(__name__)

_FILE = "last-turn.json"


class TurnRecord(msgspec.Struct, frozen=True):
    """What is known of the last turn. It is saved in the agent's folder for the next daemon."""

    after: float  # an ending up to this time is an earlier turn's, or an earlier launch's
    is_open: bool = False  # a turn has begun, and its ending is not known yet
    ending: Ending | None = None
    background: tuple[str, ...] | None = None
    mode: str | None = None


def forget_last_turn(folder: str) -> None:
    _save(folder, TurnRecord(after=time.time()))


class LastTurn:
    def __init__(
        self,
        folder: str,
        history: AgentHistory | None,
        tasks: BackgroundTasks,
        on_known: Callable[[], None],
    ) -> None:
        self._folder, self._history, self._tasks, self._on_known = folder, history, tasks, on_known
        self._heard: Ending | None = None
        self._stopped_for: Ending | None = None
        self._on_screen: Ending | None = None
        self._in_doubt = False
        self._search: asyncio.Task[None] | None = None
        try:
            self.record = msgspec.json.decode(files.read(os.path.join(folder, _FILE)), type=TurnRecord)
        except msgspec.DecodeError:
            self.record = TurnRecord(after=time.time())

    def begin(self) -> None:
        """A turn has begun, or goes on."""
        self._stop_searching()
        if not self.record.is_open:
            self._heard = self._stopped_for = None
            self._keep(replace(self.record, is_open=True, ending=None))

    def hear(self, event: HookEvent) -> None:
        if event.type in ("prompt", "tool") or event.ending:
            self._heard = event.ending  # another hook may make the turn go on after a stop
        background = self.record.background if event.background is None else event.background
        self._keep(replace(self.record, background=background, mode=event.mode or self.record.mode))

    def conclude(self, ending: Ending | None) -> None:
        """The turn is being stopped for this reason, which counts unless its history gives another."""
        self._stopped_for = ending

    def end(self, on_screen: Ending | None, *, in_doubt: bool) -> None:
        """The screen shows the turn as over. It stays open while its history is searched.

        `in_doubt`, the screen's word counts only if the history has nothing of this turn.
        """
        self._on_screen, self._in_doubt = on_screen, in_doubt
        if self._heard or not self._history:
            self._close(self._heard or self._stopped_for or on_screen)
        elif not self._search:
            self._search = self._tasks.spawn(self._find(self._history), "find a turn's ending")

    def catch_up(self) -> None:
        """Look in the history, since a whole turn may have passed while no daemon was there."""
        if self._history and not self.record.is_open:
            self._search = self._tasks.spawn(self._look_back(self._history), "find a turn's ending")

    def drop(self) -> None:
        self._close(None)

    async def _find(self, history: AgentHistory) -> None:
        # An interrupted turn may leave no trace in the history, so none is waited for.
        patience = 0 if self._on_screen and self._on_screen.interrupted else LAG
        deadline, pause, after = time.monotonic() + patience, FIRST_PAUSE, self.record.after
        while True:
            is_late = time.monotonic() >= deadline
            ending = await history.ending(after)
            if ending or (is_late and not (self._in_doubt and await history.has_news(after))):
                break
            await asyncio.sleep(pause := next_pause(pause))
        self._found(ending if ending and ending.failure else self._stopped_for or ending or self._on_screen)

    async def _look_back(self, history: AgentHistory) -> None:
        self._found(await history.ending(self.record.after) or self.record.ending)

    def _found(self, ending: Ending | None) -> None:
        self._search = None
        self._close(ending)
        self._on_known()

    def _close(self, ending: Ending | None) -> None:
        self._stop_searching()
        self._keep(replace(self.record, after=time.time(), is_open=False, ending=ending))

    def _stop_searching(self) -> None:
        if self._search:
            self._search.cancel()
            self._search = None

    def _keep(self, record: TurnRecord) -> None:
        if record != self.record:
            self.record = record
            _save(self._folder, record)


def _save(folder: str, record: TurnRecord) -> None:
    try:
        files.replace(os.path.join(folder, _FILE), msgspec.json.encode(record))
    except OSError as error:
        log.warning("How an agent's last turn ended was not saved: %s", error)
