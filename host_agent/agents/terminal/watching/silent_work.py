"""Finds out whether a program that has gone quiet after a prompt is still at work on it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from host_agent.agents.terminal import prompt_line
from host_agent.agents.terminal.watching.foreground import Foreground
from host_agent.base.background import BackgroundTasks
from host_agent.terminal.console import Console
from host_agent.terminal.holder import wire
from host_agent.terminal.holder_link import HolderGone
from host_agent.terminal.subprocesses import subprocess_at_work

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5


class SilentWork:
    def __init__(
        self, console: Console, foreground: Foreground, tasks: BackgroundTasks, on_news: Callable[[], None]
    ) -> None:
        self._console, self._tasks, self._on_news = console, tasks, on_news
        self._foreground = foreground
        self._sign = "a prompt was submitted"
        self._is_looking = False

    def begin(self) -> None:
        """A person has pressed Enter, for a prompt or in the middle of a turn."""
        self._console.notes.prompted_at = self._console.notes.prompted_at or time.time()
        self._console.keep_notes()

    def sign(self) -> str | None:
        """What shows that the turn goes on. It is asked whenever the output is quiet."""
        if self._console.notes.prompted_at is None:
            return None
        if not self._is_looking:
            self._is_looking = True
            self._tasks.spawn(self._follow(), "following silent work")
        return self._sign

    async def _follow(self) -> None:
        console, offset, pause = self._console, self._console.offset, _FIRST_PAUSE
        with suppress(HolderGone):
            while since := console.notes.prompted_at:
                sign = await self._look(since)
                if not sign:
                    await self._foreground.probe()  # the terminal's mode may show that it asks something
                if (offset, since) != (console.offset, console.notes.prompted_at):
                    break
                self._sign = sign or "a prompt was submitted"
                if not sign:
                    console.notes.prompted_at = None
                    console.keep_notes()
                    break
                self._on_news()
                await asyncio.sleep(pause := min(2 * pause, _LONGEST_PAUSE))
            self._is_looking = False
            self._on_news()

    async def _look(self, since: float) -> str | None:
        console = self._console
        attention, _ = await console.link.request(wire.ATTENTION)
        if attention >= wire.WAITING and not console.notes.waits_visibly:
            console.notes.waits_visibly = True
            console.keep_notes()
        if attention == wire.WAITING_ONLY:
            return None
        if attention in (wire.DEAF, wire.RUNNING) and console.notes.waits_visibly:
            return "it is not back at its terminal"
        line = prompt_line.shape(prompt_line.up_to_cursor(console.screen.view())[-1])
        is_back = bool(line) or not console.notes.prompt
        name = await asyncio.to_thread(subprocess_at_work, console.pid, since, shows_prompt=is_back)
        return name and f"its subprocess {name}"
