"""Finds out whether a program that has gone quiet after a prompt is still at work on it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from host_agent.agents.terminal import prompt_line
from host_agent.agents.terminal.monitoring.foreground import Foreground
from host_agent.base.background import BackgroundTasks
from host_agent.terminal.agent_terminal import AgentTerminal
from host_agent.terminal.holder import wire
from host_agent.terminal.holder_link import HolderGone
from host_agent.terminal.subprocesses import subprocess_at_work

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5


class SilentWork:
    def __init__(
        self,
        terminal: AgentTerminal,
        foreground: Foreground,
        tasks: BackgroundTasks,
        on_news: Callable[[], None],
    ) -> None:
        self._terminal, self._tasks, self._on_news = terminal, tasks, on_news
        self._foreground = foreground
        self._sign = "a prompt was submitted"
        self._is_looking = False

    def begin(self) -> None:
        """A person has pressed Enter, for a prompt or in the middle of a turn."""
        self._terminal.saved.prompted_at = self._terminal.saved.prompted_at or time.time()
        self._terminal.save()

    def sign(self) -> str | None:
        """What shows that the turn goes on, if anything does. This is asked whenever the output is quiet."""
        if self._terminal.saved.prompted_at is None:
            return None
        if not self._is_looking:
            self._is_looking = True
            self._tasks.spawn(self._follow(), "following silent work")
        return self._sign

    async def _follow(self) -> None:
        terminal, offset, pause = self._terminal, self._terminal.offset, _FIRST_PAUSE
        with suppress(HolderGone):
            while since := terminal.saved.prompted_at:
                sign = await self._look(since)
                if not sign:
                    await self._foreground.probe()  # the terminal's mode may show that it asks something
                if (offset, since) != (terminal.offset, terminal.saved.prompted_at):
                    break
                self._sign = sign or "a prompt was submitted"
                if not sign:
                    terminal.saved.prompted_at = None
                    terminal.save()
                    break
                self._on_news()
                await asyncio.sleep(pause := min(2 * pause, _LONGEST_PAUSE))
            self._is_looking = False
            self._on_news()

    async def _look(self, since: float) -> str | None:
        terminal = self._terminal
        attention, _ = await terminal.link.request(wire.ATTENTION)
        if attention >= wire.WAITING and not terminal.saved.waits_visibly:
            terminal.saved.waits_visibly = True
            terminal.save()
        if attention == wire.WAITING_ONLY:
            return None
        if attention in (wire.DEAF, wire.RUNNING) and terminal.saved.waits_visibly:
            return "it is not back at its terminal"
        line = prompt_line.shape(prompt_line.up_to_cursor(terminal.screen.view())[-1])
        is_back = bool(line) or not terminal.saved.prompt
        name = await asyncio.to_thread(subprocess_at_work, terminal.pid, since, shows_prompt=is_back)
        return name and f"its subprocess {name}"
