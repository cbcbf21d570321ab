"""Asks an agent's history what became of a prompt. Its box empties even if a hook then refuses that."""

import asyncio
import time

from host_agent.agents.driver import Outcome, Verdict
from host_agent.agents.terminal.history import FIRST_PAUSE, LONGEST_PAUSE
from host_agent.agents.terminal.watch import Watch
from shared.status import AgentStatus

_SLOWEST_HOOK = 30.0


async def read(watch: Watch, text: str) -> Verdict | None:
    typed_at = watch.console.notes.typed_at
    has_prompt_hooks = "prompt" in watch.kind.events.values()
    return (
        await watch.history.receipt(text, typed_at)
        if watch.history and typed_at and has_prompt_hooks
        else None
    )


async def confirm(watch: Watch, text: str, on_screen: Outcome) -> Verdict:
    """What the screen showed stands if the turn gets further, or ends, with no word in the history."""
    if on_screen is Outcome.NOT_TAKEN or not (watch.history and "prompt" in watch.kind.events.values()):
        return on_screen
    deadline, pause = time.monotonic() + _SLOWEST_HOOK, FIRST_PAUSE
    while True:
        is_pending = watch.state.status is AgentStatus.WORKING and not watch.console.let_go
        if verdict := await read(watch, text):
            return verdict
        if not is_pending or time.monotonic() > deadline:
            return on_screen
        await asyncio.sleep(pause := min(pause * 1.5, LONGEST_PAUSE))
