"""Answers an approval or a first-run dialog on a person's behalf, and only the one that they saw."""

import hashlib
import re
import time
from contextlib import suppress

from host_agent.agents.terminal.answering import asking
from host_agent.agents.terminal.monitoring.monitor import Monitor
from host_agent.agents.terminal.status import OWN_QUESTION, OWN_REPORT, QUIET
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


def digest(monitor: Monitor) -> str | None:
    reading = monitor.screen.read()
    is_only_announced = reading.box is not None and reading.signal.startswith(REPORTED)
    if monitor.terminal.exited or reading.status != AgentStatus.BLOCKED or is_only_announced:
        return None
    shown = _DECORATION.sub("", "\n".join(monitor.terminal.screen.view().lines))
    return hashlib.sha256((shown + asking.find(monitor).text).encode(errors="replace")).hexdigest()[:16]


async def steady_digest(monitor: Monitor) -> str | None:
    """The dialog's digest once it has stopped changing.

    An agent reports that it is blocked before it has drawn the dialog, and may ignore keys at first.
    """
    deadline = time.monotonic() + REACTION_TIMEOUT
    steady, since = digest(monitor), time.monotonic()
    while (
        steady  # the screen may be ahead of the monitor's last look
        or monitor.shown.dialog
        # A program may clear the screen and draw its first-run dialog again.
        or (monitor.state.status == AgentStatus.STARTING and monitor.kind.has_screen_rules)
    ):
        reading = monitor.screen.read()
        patience = _DRAWN if reading.approve_keys or reading.deny_keys else _ANNOUNCED
        if (left := min(since + patience, deadline) - time.monotonic()) > 0:
            await monitor.news(left)
        else:
            with suppress(HolderGone):
                await monitor.foreground.probe()  # the holder's reply follows any output that is still unread
            if digest(monitor) == steady or time.monotonic() >= deadline:
                break
        if (current := digest(monitor)) != steady:
            steady, since = current, time.monotonic()
    return steady


async def until_drawn(monitor: Monitor) -> None:
    """Wait while a dialog that can be answered may still be laid out anew, which changes its digest."""
    reading = monitor.screen.read()
    if (reading.approve_keys or reading.deny_keys) and time.monotonic() - monitor.screen.last_output < _DRAWN:
        await steady_digest(monitor)


async def answer(monitor: Monitor, approve: bool, seen: str | None) -> None:
    await monitor.foreground.probe()
    deadline = time.monotonic() + REACTION_TIMEOUT
    while True:
        keys = _keys_for(monitor, approve, seen)
        question = monitor.terminal.screen.view().cursor_line
        # A program that reads single keys would take the Enter as the answer to its next question.
        may_read_keys = not (monitor.kind.has_screen_rules or monitor.foreground.canonical)
        holds_enter = may_read_keys and keys[1:] == ("enter",)
        if await _press(monitor, keys[:1] if holds_enter else keys):
            break
        await _wait(monitor, deadline)
    while digest(monitor) == seen:
        await _wait(monitor, deadline)
    while holds_enter and not monitor.terminal.exited and _shows_answer(monitor, question, keys[0]):
        # The program's echo of a single key may be followed at once by more output.
        offset = monitor.terminal.offset
        await monitor.news(QUIET)
        if monitor.terminal.offset == offset and time.monotonic() - monitor.screen.last_output >= QUIET:
            holds_enter = not await _press(monitor, ("enter",))
    monitor.look()


def _keys_for(monitor: Monitor, approve: bool, seen: str | None) -> tuple[str, ...]:
    current, reading = digest(monitor), monitor.screen.read()
    if current is None and monitor.state.status == AgentStatus.BLOCKED and monitor.state.signal == OWN_REPORT:
        raise LongwireError(
            "agent_not_ready",
            "The agent reported itself that it is blocked, and Longwire recognises no dialog on its screen, "
            "so nothing was answered. Answer it with `longwire keys` or `longwire attach`.",
        )
    if current is None and monitor.state.signal == OWN_QUESTION:
        raise LongwireError(
            "agent_not_ready",
            "Longwire can't tell which keys answer this. Use `longwire keys` or `longwire attach`.",
        )
    if current is None or monitor.foreground.shell:
        raise LongwireError("agent_not_ready", NO_DIALOG)
    if current != seen:
        raise LongwireError("agent_not_ready", DIALOG_CHANGED)
    if approve and not asking.find(monitor).is_whole:
        raise LongwireError(
            "agent_not_ready",
            "Only a part of this request shows, and Longwire can't learn the rest, so it was not approved. "
            "Attach to read and answer it, or deny it.",
        )
    if approve and asking.find(monitor).questions:
        raise LongwireError("agent_not_ready", ASKS_A_QUESTION)
    if keys := reading.approve_keys if approve else reading.deny_keys:
        return keys
    raise LongwireError(
        "agent_not_ready", f"This dialog ({reading.dialog}) takes more than yes or no. Attach to answer it."
    )


def _shows_answer(monitor: Monitor, question: str, key: str) -> bool:
    line = monitor.terminal.screen.view().cursor_line
    return line.startswith(question) and line.removeprefix(question).strip() == key


async def _press(monitor: Monitor, keys: tuple[str, ...]) -> bool:
    return await monitor.terminal.type_if_unchanged(wire.PRESS, monitor.terminal.encode(keys))


async def _wait(monitor: Monitor, deadline: float) -> None:
    if (left := deadline - time.monotonic()) <= 0:
        raise LongwireError("send_failed", "The agent has not reacted to the answer. Attach and look.")
    await monitor.news(min(left, 0.1))
