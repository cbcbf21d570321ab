"""Learns how a typed agent's last turn ended: from its hooks, else its history, else its screen."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from typing import Self

import msgspec
from msgspec.structs import replace

from host_agent.base.tasks import Tasks
from host_agent.kinds.endings import Ending
from host_agent.kinds.events import Event
from host_agent.kinds.kind import Kind, Mode
from host_agent.terminal.holder import files
from host_agent.transcripts.entry import Source
from host_agent.transcripts.reader import ENDINGS, read_ending

log = logging.getLogger(__name__)

Locate = Callable[[], Source]  # asked anew each time, since an agent may move on to another conversation

_FILE = "last-turn.json"
_HISTORY_LAG = 2.0  # how long after its screen an agent may write a turn's end down
_FIRST_PAUSE = 0.02


class Known(msgspec.Struct, frozen=True):
    """What the next daemon must know too."""

    after: float  # an ending up to this time is an earlier turn's, or an earlier launch's
    is_open: bool = False  # a turn has begun, and its ending is not known yet
    ending: Ending | None = None
    background: tuple[str, ...] | None = None
    mode: Mode | None = None


class History(msgspec.Struct, frozen=True):
    reader: str
    locate: Locate

    @classmethod
    def of(cls, kind: Kind, locate: Locate | None) -> Self | None:
        return (
            cls(kind.transcript, locate)
            if locate and kind.transcript and kind.transcript in ENDINGS
            else None
        )

    async def ending(self, after: float) -> Ending | None:
        return await asyncio.to_thread(read_ending, self.reader, self.locate(), after)


def forget_last_turn(folder: str) -> None:
    _save(folder, Known(after=time.time()))


class LastTurn:
    def __init__(
        self,
        folder: str,
        history: History | None,
        tasks: Tasks,
        on_known: Callable[[], None],
    ) -> None:
        self._folder, self._history, self._tasks, self._on_known = folder, history, tasks, on_known
        self._heard: Ending | None = None
        self._search: asyncio.Task[None] | None = None
        try:
            self.known = msgspec.json.decode(files.read(os.path.join(folder, _FILE)), type=Known)
        except msgspec.DecodeError:
            self.known = Known(after=time.time())

    def begin(self) -> None:
        """A turn has begun, or goes on."""
        self._stop_searching()
        if not self.known.is_open:
            self._heard = None
            self._keep(replace(self.known, is_open=True, ending=None))

    def hear(self, event: Event) -> None:
        if event.type in ("prompt", "tool", "stop"):
            self._heard = event.ending  # another hook may make the turn go on after a stop
        background = self.known.background if event.background is None else event.background
        self._keep(replace(self.known, background=background, mode=event.mode or self.known.mode))

    def end(self, on_screen: Ending | None) -> None:
        """The screen shows the turn as over. It stays open while its history is searched."""
        if self._heard or not self._history:
            self._close(self._heard or on_screen)
        elif not self._search:
            # An interrupted turn may leave no trace in the history, so none is waited for.
            patience = 0 if on_screen and on_screen.interrupted else _HISTORY_LAG
            self._search = self._tasks.spawn(self._find(self._history, patience, on_screen), "find ending")

    def catch_up(self) -> None:
        """A whole turn may have passed while no daemon was there."""
        if self._history and not self.known.is_open:
            self._search = self._tasks.spawn(self._find(self._history, 0, self.known.ending), "find ending")

    def drop(self) -> None:
        self._close(None)

    async def _find(self, history: History, patience: float, otherwise: Ending | None) -> None:
        deadline, pause = time.monotonic() + patience, _FIRST_PAUSE
        while True:
            is_last_try = time.monotonic() >= deadline
            if (ending := await history.ending(self.known.after)) or is_last_try:
                break
            await asyncio.sleep(min(pause := pause * 1.5, deadline - time.monotonic()))
        self._search = None
        self._close(ending or otherwise)
        self._on_known()

    def _close(self, ending: Ending | None) -> None:
        self._stop_searching()
        self._keep(replace(self.known, after=time.time(), is_open=False, ending=ending))

    def _stop_searching(self) -> None:
        if self._search:
            self._search.cancel()
            self._search = None

    def _keep(self, known: Known) -> None:
        if known != self.known:
            self.known = known
            _save(self._folder, known)


def _save(folder: str, known: Known) -> None:
    try:
        files.replace(os.path.join(folder, _FILE), msgspec.json.encode(known))
    except OSError as error:
        log.warning("How an agent's last turn ended was not saved: %s", error)
