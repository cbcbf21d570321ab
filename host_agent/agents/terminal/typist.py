"""The steps that every submission shares: the gate, the paste, Enter, and the verdict."""

import asyncio
import time
from abc import ABC, abstractmethod

from host_agent.agents.driver import Capacity
from host_agent.agents.terminal.monitoring.monitor import Monitor
from host_agent.kind_support.verdicts import Outcome
from host_agent.terminal.holder import journal, system, wire
from host_agent.terminal.holder_link import HolderGone
from host_agent.terminal.modes import BRACKETED_PASTE, bracketed

# How long a person's keys wait for a submission, and a submission goes without saying why it waits.
LOCK_PATIENCE = 1.0
# A program that took an Enter for part of the paste gets its next ones this much later.
SLOW_ENTER = 0.25
MAX_ENTERS = 4
_PASTE_ATTEMPTS = 20
_VERDICTS = {
    Outcome.TAKEN: journal.TAKEN,
    Outcome.NOT_TAKEN: journal.NOT_TAKEN,
    Outcome.UNKNOWN: journal.UNKNOWN,
}


def capacity(monitor: Monitor) -> Capacity:
    limit = system.CANONICAL_LIMIT if monitor.foreground.canonical else None
    if monitor.terminal.screen.mode(BRACKETED_PASTE):
        return Capacity(multiline=True, max_bytes=limit and limit - len(bracketed(b"")))
    return Capacity(multiline=False, max_bytes=limit)


def recorded_verdict(stages: set[str]) -> Outcome | None:
    return next((outcome for outcome, stage in _VERDICTS.items() if stage in stages), None)


def outcome_without_agent(stages: set[str], *, reading_is_taking: bool) -> Outcome:
    """What the journal alone can tell about a submission."""
    if verdict := recorded_verdict(stages):
        return verdict
    if journal.READ in stages and reading_is_taking:
        return Outcome.TAKEN
    if stages & {journal.TOUCHED, journal.INCOMPLETE}:
        return Outcome.UNKNOWN
    return (
        Outcome.UNKNOWN if journal.ENTERED in stages and journal.UNREAD not in stages else Outcome.NOT_TAKEN
    )


class Typist(ABC):
    """Sees one submission through. Subclasses know how to tell that the agent has the text."""

    def __init__(self, monitor: Monitor, submission: str, text: str) -> None:
        self.submission = submission
        self.withdrawn = False
        self._monitor, self._terminal, self._text = monitor, monitor.terminal, text
        self._enters = 0
        self._while_working = False
        self._touched_under_earlier_daemon = self._edited = False
        self._locked_at: float | None = None
        self._mark()

    @abstractmethod
    async def _finish(self) -> Outcome | None:
        """Go on from a paste, or from an Enter if `_enters` says so. None if all of it was taken back."""

    def _mark(self) -> None:
        """Note how things stand just before the paste."""
        self._edits = self._monitor.keys.edits
        self._persons_keys = self._terminal.person.keys
        self._persons_enters = self._terminal.person.enters

    async def submit(self, *, now: bool) -> Outcome:
        self._while_working = now and self._monitor.kind.while_working == "type"
        return await self._see_through(pasted=False)

    async def recover(self, stages: set[str]) -> Outcome:
        self._enters = int(journal.ENTERED in stages)
        self._touched_under_earlier_daemon = self._edited = journal.TOUCHED in stages
        self._locked_at = time.monotonic()
        return await self._see_through(pasted=True)

    async def _see_through(self, *, pasted: bool) -> Outcome:
        monitor = self._monitor
        try:
            outcome = await self._finish() if pasted else None
            while outcome is None:
                if not await self._paste():
                    return Outcome.NOT_TAKEN
                outcome = await self._finish()
            self._terminal.link.send(wire.SETTLE, 0, _VERDICTS[outcome].encode())
            return outcome
        except HolderGone:
            if self._terminal.let_go and not self._terminal.exited:
                # The agent lives on, so the outcome is the next daemon's to find.
                raise asyncio.CancelledError from None
            stages = journal.stages(self._terminal.folder, self.submission) - {journal.INCOMPLETE}
            return outcome_without_agent(stages, reading_is_taking=not monitor.has_box)
        finally:
            self._terminal.link.send(wire.RELEASE)
            monitor.submission.end()
            monitor.look()

    async def _paste(self) -> bool:
        monitor, data = self._monitor, self._text.encode()
        for attempt in range(_PASTE_ATTEMPTS):
            if attempt or monitor.screen.mid_frame:
                await monitor.news(0.01)
            await monitor.foreground.probe_unless_fresh()
            monitor.look()
            room = capacity(monitor)
            fits = (room.multiline or b"\n" not in data) and len(data) <= (room.max_bytes or len(data))
            if (
                self.withdrawn
                or not fits
                or (monitor.state.hold_now if self._while_working else monitor.state.hold)
            ):
                return False
            self._mark()
            if await self._paste_if_unchanged(self._opening()):
                return True
        return False

    def _opening(self) -> str:
        """What is typed first."""
        return self._text

    async def _paste_if_unchanged(self, text: str) -> bool:
        monitor, data = self._monitor, text.encode()
        was_pasting, monitor.submission.pasting = monitor.submission.pasting, True
        self._terminal.open_submission = self.submission
        paste = bracketed(data) if self._terminal.screen.mode(BRACKETED_PASTE) else data
        if await self._terminal.type_if_unchanged(wire.PASTE, f"{self.submission}\n".encode() + paste):
            self._locked_at = time.monotonic()
            return True
        monitor.submission.pasting = was_pasting
        monitor.on_output()
        return False

    async def _enter(self, operation: int = wire.ENTER) -> bool:
        """Press Enter, unless the screen has changed since it was last read."""
        if not await self._terminal.type_if_unchanged(operation):
            return False
        self._enters += 1
        self._locked_at = time.monotonic()
        self._monitor.submission.pasting = False
        return True

    async def _wait(self, timeout: float | None = None) -> None:
        """Wait for news, and let a person's keys in once this has taken too long."""
        if self._terminal.exited or self._terminal.let_go:
            raise HolderGone
        if self._locked_at is not None:
            patience = self._locked_at + LOCK_PATIENCE - time.monotonic()
            if patience <= 0:
                self._unlock()
                return
            timeout = patience if timeout is None else min(timeout, patience)
        await self._monitor.news(timeout)

    def _unlock(self) -> None:
        if self._locked_at is not None:
            self._locked_at = None
            self._terminal.link.send(wire.RELEASE)
            self._monitor.submission.pasting, self._monitor.submission.untaken = False, True
            self._monitor.look()

    def _note_shared_box(self, shared: bool) -> None:
        if self._monitor.submission.shared_box != shared:
            self._monitor.submission.shared_box = shared
            self._monitor.look()

    @property
    def _person_got_in(self) -> bool:
        """Whether a person's keys have reached the agent since the paste, and not as a dialog's answer."""
        if self._locked_at is None and self._monitor.keys.edits != self._edits:
            self._edited = True
        return self._edited

    @property
    def _enter_delay(self) -> float:
        return max(self._monitor.kind.enter_delay, self._terminal.saved.enter_delay)

    def _remember_slow_enter(self) -> None:
        self._terminal.saved.enter_delay = SLOW_ENTER
        self._terminal.save()
