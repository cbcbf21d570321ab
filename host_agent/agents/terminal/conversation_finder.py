"""Finds the conversation of an agent that has no hooks to name it, by a prompt that only it was given."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from host_agent.agents.terminal.history import FIRST_PAUSE, LAG, AgentHistory, next_pause
from host_agent.agents.terminal.monitoring.monitor import Monitor
from host_agent.base.background import BackgroundTasks
from host_agent.kind_support.hooks import HookEvent
from host_agent.kind_support.transcripts.reader import find_conversation
from host_agent.kind_support.verdicts import Outcome
from host_agent.terminal import processes
from shared.status import AgentStatus

OnConversation = Callable[[str, str | None], None]  # given its id and its history's path


class ConversationFinder:
    """If a kind's history can't be searched, only a fork is looked for, among the program's open files."""

    def __init__(
        self, monitor: Monitor, history: AgentHistory | None, on_conversation: OnConversation | None
    ) -> None:
        self._monitor, self._on_conversation = monitor, on_conversation
        self._history = history if history and history.reader.search else None
        self._may_be_fork = monitor.terminal.saved.resumes and not monitor.terminal.saved.was_ready

    def look_for_fork(self, tasks: BackgroundTasks) -> None:
        """Look for a fork's id once its first prompt shows. A fork has no text of its own to search for."""
        monitor = self._monitor
        if monitor.history and self._may_be_fork and monitor.terminal.saved.was_ready:
            self._may_be_fork = False
            if monitor.history.locate().session:
                return
            if self._history:
                tasks.spawn(self._find(self._history, None, monitor.last_turn.record.after), "find fork")
            elif self._on_conversation and (
                found := monitor.history.reader.among_open_files(processes.open_files(monitor.terminal.pid))
            ):
                self._on_conversation(*found)

    async def confirm(self, text: str, typing: Awaitable[Outcome]) -> Outcome:
        """Check a typed prompt against the history, since the box also empties if a plugin refuses it."""
        monitor, since = self._monitor, self._monitor.last_turn.record.after
        outcome = await typing
        if outcome is not Outcome.TAKEN or not (history := self._history) or monitor.kind.has_prompt_hooks:
            return outcome  # `receipts` is for an agent whose history records a refusal
        tagged_line, saved = _tagged_line(text), monitor.terminal.saved
        due, deadline, pause = saved.turn_due, time.monotonic() + LAG, FIRST_PAUSE
        session, is_behind_a_limit = None, False
        while True:
            session = session or await self._find(history, tagged_line, since)
            status, now = monitor.shown.status, time.monotonic()
            is_behind_a_limit |= status is AgentStatus.PAUSED
            if monitor.terminal.exited:
                return outcome if session else Outcome.UNKNOWN
            if saved.turn_due:  # the screen has yet to show the turn, and never shows a very short one
                deadline = now + LAG
                if session and (ending := await history.ending(since)) and saved.turn_due:
                    monitor.on_event(HookEvent("its history", "stop", ending=ending))
                    return outcome
            elif session:
                return outcome
            elif is_behind_a_limit:
                if status is AgentStatus.IDLE:
                    return Outcome.UNKNOWN
            elif due and now >= due:
                return Outcome.UNKNOWN
            elif now >= deadline:  # the screen showed a turn, so the history is just not where it used to be
                return outcome
            await asyncio.sleep(pause := next_pause(pause))

    async def follow(self, text: str) -> None:
        """Search for a prompt that the known conversation lacks. The agent may have begun another."""
        if self._history:
            await self._find(self._history, _tagged_line(text), self._monitor.terminal.saved.typed_at)

    async def _find(self, history: AgentHistory, text: str | None, since: float) -> str | None:
        session = await asyncio.to_thread(find_conversation, history.reader, history.locate(), text, since)
        if session and self._on_conversation:
            self._on_conversation(session, None)
        return session


def _tagged_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
