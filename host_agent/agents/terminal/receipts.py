"""Asks an agent's history what became of a prompt, since the box empties even if a hook refuses it."""

import asyncio
import re
import time

from host_agent.agents.card import BUSY
from host_agent.agents.terminal.conversation_finder import ConversationFinder
from host_agent.agents.terminal.history import FIRST_PAUSE, LAG, next_pause
from host_agent.agents.terminal.monitoring.monitor import Monitor
from host_agent.kind_support.verdicts import Outcome, Refusal, Verdict
from shared.status import AgentStatus

_SLOW = 30.0  # after this long, any other news in the history shows that the hooks are through
_OVERDUE = 0.15  # with pauses this long, the prompt may have gone into a new conversation


async def read(monitor: Monitor, text: str) -> Verdict | None:
    typed_at = monitor.terminal.saved.typed_at
    if not (monitor.history and typed_at and monitor.kind.has_prompt_hooks):
        return None
    return await monitor.history.receipt(text, typed_at)


async def confirm(monitor: Monitor, finder: ConversationFinder, text: str, on_screen: Outcome) -> Verdict:
    """Wait for the history's verdict. The screen's stands if the turn goes on or ends without one."""
    if on_screen is Outcome.NOT_TAKEN or not (monitor.history and monitor.kind.has_prompt_hooks):
        return on_screen
    if monitor.terminal.saved.is_queued:
        return await _confirm_queued(monitor, text)
    typed_at, pause = monitor.terminal.saved.typed_at or 0, FIRST_PAUSE
    while True:
        is_pending = monitor.state.status is AgentStatus.WORKING and not monitor.terminal.let_go
        if pause > _OVERDUE:
            await finder.follow(text)
        is_over = not is_pending or (
            time.time() > typed_at + _SLOW and await monitor.history.has_news(typed_at)
        )
        verdict = await read(monitor, text)
        if isinstance(verdict, Refusal) and monitor.kind.hook_reason:
            verdict = _with_reason(monitor, monitor.kind.hook_reason, verdict) if is_over else None
        if verdict or is_over:
            return verdict or on_screen
        await asyncio.sleep(pause := next_pause(pause))


async def _confirm_queued(monitor: Monitor, text: str) -> Verdict:
    """Hooks see a queued prompt only after the running turn, and a person may remove it before that."""
    busy_at, pause = time.monotonic(), FIRST_PAUSE
    while True:
        if monitor.terminal.let_go and not monitor.terminal.exited:
            raise asyncio.CancelledError  # the outcome is the next daemon's to find
        if monitor.shown.status in BUSY:
            busy_at = time.monotonic()
        is_over, verdict = time.monotonic() > busy_at + LAG, await read(monitor, text)
        if verdict is Outcome.TAKEN or is_over:  # until then, a refusal may be of the running turn's answer
            return verdict or Outcome.UNKNOWN
        await asyncio.sleep(pause := next_pause(pause))


def _with_reason(monitor: Monitor, pattern: str, refusal: Refusal) -> Refusal:
    reasons = re.findall(pattern, "\n".join(monitor.terminal.screen.view().lines), re.MULTILINE)
    return Refusal(" ".join(reasons[-1].split())) if reasons else refusal
