"""Answers an approval or a first-run dialog on a person's behalf, and only the one that they saw."""

import hashlib
import re
import time
from contextlib import suppress

from host_agent.agents.terminal.answering import asking
from host_agent.agents.terminal.status import OWN_QUESTION, OWN_REPORT, QUIET
from host_agent.agents.terminal.watching.watch import Watch
from host_agent.kind_support.reading import REPORTED
from host_agent.terminal.holder import wire
from host_agent.terminal.holder_link import HolderGone
from shared.errors import LongwireError
from shared.status import AgentStatus

NO_DIALOG = "The agent shows no dialog, so nothing was answered."
DIALOG_CHANGED = "The dialog has changed, so it was not answered. Look again."
ASKS_A_QUESTION = "It asks a question, and not for approval. Use `longwire answer`."
REACTION_TIMEOUT = 5.0
_DRAWN = 0.6  # seconds for which a dialog must stand unchanged
_ANNOUNCED = 2.0  # Codex shows a dialog only once typing has stopped
# Spinners, blinking marks and running timers change while the question stays the same.
_DECORATION = re.compile(r"[^\w!-~]|(?<=[(,•·] )(?:\d+m )?\d+s\b|(?<=\()(?:\d+m )?\d+s\b|(?<=\bin\s)\d+:\d\d")


def digest(watch: Watch) -> str | None:
    reading = watch.screen.read()
    is_only_announced = reading.box is not None and reading.signal.startswith(REPORTED)
    if watch.console.exited or reading.status != AgentStatus.BLOCKED or is_only_announced:
        return None
    shown = _DECORATION.sub("", "\n".join(watch.console.screen.view().lines))
    return hashlib.sha256((shown + asking.find(watch).text).encode(errors="replace")).hexdigest()[:16]


async def steady_digest(watch: Watch) -> str | None:
    """An agent says that it is blocked before it has drawn the dialog, and may ignore keys at first."""
    deadline = time.monotonic() + REACTION_TIMEOUT
    steady, since = digest(watch), time.monotonic()
    # A program may clear the screen and draw its first-run dialog again.
    while watch.shown.dialog or (watch.state.status == AgentStatus.STARTING and watch.kind.has_screen_rules):
        reading = watch.screen.read()
        patience = _DRAWN if reading.approve_keys or reading.deny_keys else _ANNOUNCED
        if (left := min(since + patience, deadline) - time.monotonic()) > 0:
            await watch.news(left)
        else:
            with suppress(HolderGone):
                await watch.foreground.probe()  # its reply follows any output that is still unread
            if digest(watch) == steady or time.monotonic() >= deadline:
                break
        if (current := digest(watch)) != steady:
            steady, since = current, time.monotonic()
    return steady


async def answer(watch: Watch, approve: bool, seen: str | None) -> None:
    await watch.foreground.probe()
    deadline = time.monotonic() + REACTION_TIMEOUT
    while True:
        keys = _keys_for(watch, approve, seen)
        question = watch.console.screen.view().cursor_line
        # A program that reads single keys would take the Enter as the answer to its next question.
        may_read_keys = not (watch.kind.has_screen_rules or watch.foreground.canonical)
        holds_enter = may_read_keys and keys[1:] == ("enter",)
        if await _press(watch, keys[:1] if holds_enter else keys):
            break
        await _wait(watch, deadline)
    while digest(watch) == seen:
        await _wait(watch, deadline)
    while holds_enter and not watch.console.exited and _shows_answer(watch, question, keys[0]):
        # Its echo of a single key may be followed at once by more.
        offset = watch.console.offset
        await watch.news(QUIET)
        if watch.console.offset == offset and time.monotonic() - watch.screen.last_output >= QUIET:
            holds_enter = not await _press(watch, ("enter",))
    watch.look()


def _keys_for(watch: Watch, approve: bool, seen: str | None) -> tuple[str, ...]:
    current, reading = digest(watch), watch.screen.read()
    if current is None and watch.state.status == AgentStatus.BLOCKED and watch.state.signal == OWN_REPORT:
        raise LongwireError(
            "agent_not_ready",
            "The agent reported itself that it is blocked, and Longwire recognises no dialog on its screen, "
            "so nothing was answered. Answer it with `longwire keys` or `longwire attach`.",
        )
    if current is None and watch.state.signal == OWN_QUESTION:
        raise LongwireError(
            "agent_not_ready",
            "Longwire can't tell which keys answer this. Use `longwire keys` or `longwire attach`.",
        )
    if current is None or watch.foreground.shell:
        raise LongwireError("agent_not_ready", NO_DIALOG)
    if current != seen:
        raise LongwireError("agent_not_ready", DIALOG_CHANGED)
    if approve and not asking.find(watch).is_whole:
        raise LongwireError(
            "agent_not_ready",
            "Only a part of this request shows, and Longwire can't learn the rest, so it was not approved. "
            "Attach to read and answer it, or deny it.",
        )
    if approve and asking.find(watch).questions:
        raise LongwireError("agent_not_ready", ASKS_A_QUESTION)
    if keys := reading.approve_keys if approve else reading.deny_keys:
        return keys
    raise LongwireError(
        "agent_not_ready", f"This dialog ({reading.dialog}) takes more than yes or no. Attach to answer it."
    )


def _shows_answer(watch: Watch, question: str, key: str) -> bool:
    line = watch.console.screen.view().cursor_line
    return line.startswith(question) and line.removeprefix(question).strip() == key


async def _press(watch: Watch, keys: tuple[str, ...]) -> bool:
    return await watch.console.type_if_unchanged(wire.PRESS, watch.console.encode(keys))


async def _wait(watch: Watch, deadline: float) -> None:
    if (left := deadline - time.monotonic()) <= 0:
        raise LongwireError("send_failed", "The agent has not reacted to the answer. Attach and look.")
    await watch.news(min(left, 0.1))
