"""Asks the holder who has an agent's terminal, and in which mode. Nothing is printed when those change."""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from host_agent.base.background import BackgroundTasks
from host_agent.terminal.agent_terminal import AgentTerminal
from host_agent.terminal.holder import wire
from host_agent.terminal.holder_link import HolderGone
from host_agent.terminal.processes import group_is_shell

_PROBE_LIFETIME = 0.005
_SUSPENDING = (0.3, 1.0, 5.0)  # an agent may be slow to suspend, and an extra signal does no harm


class Foreground:
    def __init__(
        self, terminal: AgentTerminal, tasks: BackgroundTasks, on_change: Callable[[], None]
    ) -> None:
        self.shell = False  # an interactive shell has the terminal
        self.canonical = False  # the terminal passes on only whole lines
        self.echoes = False  # the terminal itself shows what is typed
        self._terminal, self._tasks, self._on_change = terminal, tasks, on_change
        self._probing, self._probed_at = False, float("-inf")
        self._suspends = 0

    @property
    def hides_input(self) -> bool:
        """Whether the terminal is set as for a password, or for an answer of one key."""
        return self.canonical != self.echoes

    async def probe(self) -> None:
        group, modes = await self._terminal.link.request(wire.PROBE)
        # An older holder reports only canonical mode, and echo mostly goes with that.
        self.shell, self.canonical, self.echoes = group_is_shell(group), bool(modes[0]), bool(modes[-1])
        self._probed_at = time.monotonic()

    async def probe_unless_fresh(self) -> None:
        """The steps of a quick submission share one probe."""
        if time.monotonic() > self._probed_at + _PROBE_LIFETIME:
            await self.probe()

    def probe_soon(self) -> None:
        """Probe in the background.

        Unlike the other probes, this calls `on_change` if anything has changed.
        """
        if not self._probing:
            self._probing = True
            self._tasks.spawn(self._check_for_change(), "probe")

    def undo_suspension(self) -> None:
        """After a Ctrl+Z an agent leaves its screen and waits for `fg`, but it has no shell to give that."""
        if self._suspends != self._terminal.person.suspends:
            self._suspends = self._terminal.person.suspends
            self._tasks.spawn(self._continue(), "continue")

    async def _continue(self) -> None:
        with suppress(HolderGone, OSError):
            for pause in _SUSPENDING:
                await asyncio.sleep(pause)
                group, _ = await self._terminal.link.request(wire.PROBE)
                if group > 0 and not group_is_shell(group):
                    os.killpg(group, signal.SIGCONT)

    async def _check_for_change(self) -> None:
        was = self.shell, self.hides_input
        with suppress(HolderGone):
            await self.probe()
        self._probing = False
        if (self.shell, self.hides_input) != was:
            self._on_change()
