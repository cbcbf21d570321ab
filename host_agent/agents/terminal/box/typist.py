"""Submits to an agent whose input box can be read: Enter is pressed only on seeing the text there."""

import asyncio
import time

from host_agent.agents import gate
from host_agent.agents.terminal import matching
from host_agent.agents.terminal.box import clearing
from host_agent.agents.terminal.status import NEEDS_A_PERSON
from host_agent.agents.terminal.typist import MAX_ENTERS, Typist
from host_agent.kind_support.reading import Reading
from host_agent.kind_support.verdicts import Outcome
from host_agent.terminal.holder import wire
from shared.status import AgentStatus

# Seconds for which the box must stand unchanged before each conclusion is drawn.
_DRAWN = 0.5  # the agent has finished drawing the paste
_IGNORED = 0.8  # it ignored an Enter; doubles with each
_CLEARED = 0.5  # text that was seen has gone
_LOST = 5.0  # a paste that it read will never show


class BoxTypist(Typist):
    def _mark(self) -> None:
        super()._mark()
        self._monitor.last_prompt = ""
        self._turns, self._additions = self._monitor.turns, self._monitor.keys.additions
        self._was_idle = self._was_seen = self._has_prefixed = False
        self._grant: tuple[object, float] = (None, 0.0)

    async def _finish(self) -> Outcome:
        if not self._enters:
            self._terminal.saved.typed_at = time.time()
        self._monitor.note_own_text(None)
        outcome = await self._follow()
        is_touched = self._monitor.keys.additions != self._additions or self._touched_under_earlier_daemon
        if outcome is not Outcome.NOT_TAKEN and not is_touched:
            self._monitor.note_own_text(self._text)
        return outcome

    async def _follow(self) -> Outcome:
        monitor = self._monitor
        while True:
            reading = monitor.screen.read()
            if self._hook_confirms():
                return self._taken()
            if monitor.screen.mid_frame:
                await self._wait(0.01)
            elif self.withdrawn and self._is_stuck(reading):
                if outcome := await self._take_back():
                    return outcome
            elif self._terminal.progress == wire.UNREAD:
                await self._wait()
            elif outcome := await self._step(reading, self._standing_for(reading)):
                return outcome

    def _is_stuck(self, reading: Reading) -> bool:
        """Whether our text is stuck in the box.

        It isn't if the agent may be acting on an Enter, or has emptied the box.
        """
        if self._enters and self._locked_at is not None:
            return False
        has_gone = reading.box == "" or (reading.box is None and self._enter_began_a_turn(reading))
        return self._terminal.progress == wire.UNREAD or not (has_gone and reading.status)

    async def _take_back(self) -> Outcome | None:
        """Remove a withdrawn text. UNKNOWN if it has to stay, since a person could still submit it."""
        monitor, terminal = self._monitor, self._terminal
        if terminal.progress == wire.UNREAD:
            went, _ = await terminal.link.request(wire.TAKE_BACK)
            if went == wire.EVERYTHING:
                return Outcome.NOT_TAKEN
            if went == wire.NOTHING:
                await monitor.news(_DRAWN)
                return Outcome.UNKNOWN if terminal.progress == wire.UNREAD else None
            self._enters -= 1
        is_ours = not self._person_got_in or matching.is_exactly(monitor.screen.read().box or "", self._text)
        if not (is_ours and await clearing.clear_box(monitor)):
            return Outcome.UNKNOWN
        if self._enters:  # a slow agent may have emptied the box by submitting it
            await asyncio.sleep(max(_CLEARED, monitor.kind.ready_after))
            return Outcome.NOT_TAKEN if monitor.turns == self._turns else Outcome.UNKNOWN
        return Outcome.NOT_TAKEN

    async def _step(self, reading: Reading, stood: float) -> Outcome | None:
        if reading.status in NEEDS_A_PERSON and not reading.box:
            if self._enter_began_a_turn(reading):
                return self._taken()
            self._unlock()
        elif reading.status == AgentStatus.BLOCKED:
            self._unlock()
        elif reading.box:
            if self._was_idle and self._monitor.turns != self._turns and stood >= _IGNORED:
                # Either the agent took the text and put it back on an interrupt, or that turn was not ours.
                return Outcome.UNKNOWN
            await self._handle_text(reading, stood)
            return None
        elif self._enter_began_a_turn(reading):
            return self._taken()
        elif reading.box == "" and reading.status:
            return await self._handle_empty_box(stood)
        await self._wait()
        return None

    def _enter_began_a_turn(self, reading: Reading) -> bool:
        """An agent that was idle at Enter works, asks for approval or hits a limit only for our prompt."""
        began = reading.status in (AgentStatus.WORKING, AgentStatus.PAUSED) or reading.dialog == "approval"
        return self._was_idle and began and not self._person_got_in

    async def _handle_empty_box(self, stood: float) -> Outcome | None:
        if self._enters:
            # A person's Ctrl+C empties it too.
            return Outcome.UNKNOWN if self._person_got_in else self._taken()
        enough = _CLEARED if self._was_seen else _LOST
        if stood < enough:
            await self._wait(enough - stood)
            return None
        # A person's first Enter may only have closed a dialog. Any other may have submitted the text.
        enters = self._terminal.person.enters - self._persons_enters
        may_have_sent = self._touched_under_earlier_daemon or enters > (0 if self._person_got_in else 1)
        return Outcome.UNKNOWN if may_have_sent else Outcome.NOT_TAKEN

    async def _handle_text(self, reading: Reading, stood: float) -> None:
        monitor, box = self._monitor, reading.box or ""
        self._was_seen = True
        if self._person_got_in:
            is_ours, needed = matching.is_exactly(box, self._text), gate.TYPING_PAUSE
        elif matching.shows(box, self._text):
            is_ours, needed = True, self._enter_delay
        else:
            untouched = self._terminal.person.keys == self._persons_keys
            is_ours, needed = (
                untouched and matching.resembles(box, self._text),
                max(_DRAWN, self._enter_delay),
            )
        if self._enters:
            needed = _IGNORED * 2 ** (self._enters - 1)
        self._note_shared_box(not is_ours and self._locked_at is None)
        if self._enters >= MAX_ENTERS and self._locked_at is None and not monitor.submission.ignores_enter:
            monitor.submission.ignores_enter = True
            monitor.look()
        if not is_ours or self.withdrawn or self._enters >= MAX_ENTERS or not self._may_enter(reading):
            await self._wait()
        elif (early := max(needed - stood, self._typing_pause())) > 0:
            await self._wait(early)
        else:
            offset, keys = self._terminal.offset, self._terminal.person.keys
            await monitor.foreground.probe()
            if monitor.foreground.shell:
                await self._wait()
            elif (offset, keys) == (self._terminal.offset, self._terminal.person.keys) and not self.withdrawn:
                await self._act(reading)

    def _may_enter(self, reading: Reading) -> bool:
        """Enter is safe only while the agent is idle, when no dialog can open.

        A hook may know of one first.
        """
        allowed = (AgentStatus.IDLE, AgentStatus.WORKING) if self._while_working else (AgentStatus.IDLE,)
        return reading.status in allowed and self._monitor.shown.status != AgentStatus.BLOCKED

    def _typing_pause(self) -> float:
        """How long to wait for a person to stop typing.

        While the lock is held, their keys can't come between.
        """
        return 0.0 if self._locked_at else self._monitor.keys.until_pause

    async def _act(self, reading: Reading) -> None:
        prefix, turns = self._monitor.kind.enter_prefix, self._monitor.turns
        # Only every other Enter has the prefix, since a version that doesn't know it swallows the Enter too.
        if prefix and self._enters % 2 and not self._has_prefixed:
            self._has_prefixed = await self._terminal.type_if_unchanged(
                wire.PRESS, self._terminal.encode(prefix)
            )
        elif await self._enter():
            self._was_idle, self._turns = reading.status == AgentStatus.IDLE, turns
            self._grant, self._has_prefixed = (None, 0.0), False
            if self._enters > 1:
                self._remember_slow_enter()
            return
        await self._wait(0.005)

    def _standing_for(self, reading: Reading) -> float:
        picture, now = (reading.status, reading.box), time.monotonic()
        if picture != self._grant[0]:
            self._grant = (picture, now)
        return now - self._grant[1]

    def _hook_confirms(self) -> bool:
        prompt = self._monitor.last_prompt
        return bool(prompt) and matching.contains(prompt, self._text)

    def _taken(self) -> Outcome:
        self._monitor.look()
        if self._monitor.turns == self._turns:
            self._monitor.on_prompt()
        return Outcome.TAKEN
