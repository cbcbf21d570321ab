"""Decides when to look at an agent next: soon after news, but not too often, nor at half a picture."""

import asyncio
import time
from collections.abc import Callable

from host_agent.agents.terminal.monitoring.screen import FRAME_TIMEOUT, ScreenReader
from host_agent.terminal.agent_terminal import AgentTerminal

MIN_LOOK_INTERVAL = 0.004
_MAX_LOOK_INTERVAL = 0.1
_LOOK_COST_RATIO = 20  # so that looking at an agent that floods takes a twentieth of the loop's time
_HELD_UP = 0.1  # a timer this late shows that the daemon itself stood still
_CATCHING_UP = 0.05


class LookTimer:
    def __init__(self, terminal: AgentTerminal, screen: ScreenReader, look: Callable[[], None]) -> None:
        self._terminal, self._screen, self._look = terminal, screen, look
        self._handle: asyncio.TimerHandle | None = None
        self._due = 0.0
        self._rested_at = 0.0

    def look_at(self, moment: float) -> None:
        """An earlier look that is planned already stands."""
        if self._terminal.let_go or (self._handle and self._due <= moment):
            return
        self.cancel()
        self._due = moment
        delay = max(0, moment - (now := time.monotonic()))
        self._handle = asyncio.get_running_loop().call_later(delay, self._on_due, now + delay + _HELD_UP)

    def look_soon(self) -> None:
        self.look_at(self._rested_at)

    def rest_after(self, look_began: float) -> None:
        """Rest after a look. The longer that took, the later the next `look_soon` comes."""
        rest = (time.monotonic() - look_began) * _LOOK_COST_RATIO
        self._rested_at = look_began + max(MIN_LOOK_INTERVAL, min(rest, _MAX_LOOK_INTERVAL))

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()
            self._handle = None

    def _on_due(self, late: float = float("inf")) -> None:
        self._handle = None
        now = time.monotonic()
        if now > late:
            # What the agent printed meanwhile is still unread, so its screen would seem to have settled.
            self._handle = asyncio.get_running_loop().call_later(_CATCHING_UP, self._on_due)
        elif self._screen.mid_frame and not self._terminal.exited and now < self._due + FRAME_TIMEOUT:
            # Half a frame reads as a screen with no prompt.
            self._handle = asyncio.get_running_loop().call_later(MIN_LOOK_INTERVAL, self._on_due)
        else:
            self._look()
