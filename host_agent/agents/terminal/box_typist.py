"""Submits to an agent whose input box can be read: Enter is pressed only on seeing the text there."""

import time

from host_agent.agents import gate
from host_agent.agents.driver import Outcome
from host_agent.agents.terminal import matching
from host_agent.agents.terminal.status import NEEDS_A_PERSON
from host_agent.agents.terminal.typist import MAX_ENTERS, Typist
from host_agent.kinds.keys import encode_keys
from host_agent.kinds.reading import Reading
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
        self._watch.last_prompt = ""
        self._turns = self._watch.turns
        self._was_idle = self._was_seen = self._tried_clearing = False
        self._standing: tuple[object, float] = (None, 0.0)

    async def _finish(self) -> Outcome:
        watch = self._watch
        while True:
            reading = watch.read()
            if self._hook_confirms():
                return self._taken()
            if watch.mid_frame:
                await self._wait(0.01)
            elif self._console.progress == wire.UNREAD:
                await self._wait()
            elif outcome := await self._step(reading, self._standing_for(reading)):
                return outcome

    async def _step(self, reading: Reading, stood: float) -> Outcome | None:
        if reading.status in NEEDS_A_PERSON and not reading.box:
            if self._enter_began_a_turn(reading):
                return self._taken()
            self._unlock()
        elif reading.status == AgentStatus.BLOCKED:
            self._unlock()
        elif reading.box:
            if self._was_idle and self._watch.turns != self._turns and stood >= _IGNORED:
                # Either it took the text and put it back on an interrupt, or that turn was not ours.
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
        # One Enter closed a dialog. Any other may have submitted the text.
        enters = self._console.person.enters - self._persons_enters
        may_have_sent = self._touched_under_earlier_daemon or enters > (0 if self._person_got_in else 1)
        return Outcome.UNKNOWN if may_have_sent else Outcome.NOT_TAKEN

    async def _handle_text(self, reading: Reading, stood: float) -> None:
        watch, box = self._watch, reading.box or ""
        self._was_seen = True
        if self._person_got_in or self._tried_clearing:
            is_ours, needed = matching.is_exactly(box, self._text), gate.TYPING_PAUSE
        elif matching.shows(box, self._text):
            is_ours, needed = True, self._enter_delay
        else:
            untouched = self._console.person.keys == self._persons_keys
            is_ours, needed = (
                untouched and matching.resembles(box, self._text),
                max(_DRAWN, self._enter_delay),
            )
        if self._enters:
            needed = _IGNORED * 2 ** (self._enters - 1)
        self._note_shared_box(not is_ours and self._locked_at is None)
        if not is_ours or self._enters >= MAX_ENTERS or not self._may_enter(reading):
            await self._wait()
        elif (early := max(needed - stood, self._typing_pause())) > 0:
            await self._wait(early)
        else:
            offset, keys = self._console.offset, self._console.person.keys
            await watch.probe()
            if watch.shell:
                await self._wait()
            elif (offset, keys) == (self._console.offset, self._console.person.keys):
                await self._act(reading)

    def _may_enter(self, reading: Reading) -> bool:
        """Only while the agent is idle can no dialog open under the Enter, and a hook may know of one."""
        allowed = (AgentStatus.IDLE, AgentStatus.WORKING) if self._while_working else (AgentStatus.IDLE,)
        return reading.status in allowed and self._watch.shown.status != AgentStatus.BLOCKED

    def _typing_pause(self) -> float:
        """While the lock is held, keys wait behind it and can't come between."""
        return 0.0 if self._locked_at else self._watch.last_key + gate.TYPING_PAUSE - time.monotonic()

    async def _act(self, reading: Reading) -> None:
        kind = self._watch.kind
        idle = reading.status == AgentStatus.IDLE
        if self.withdrawn and idle and kind.clear_keys and not (self._enters or self._tried_clearing):
            done = self._tried_clearing = await self._console.type_if_unchanged(
                wire.PRESS, encode_keys(kind.clear_keys)
            )
        else:
            turns = self._watch.turns
            if done := await self._enter():
                self._was_idle, self._turns = idle, turns
                if self._enters > 1:
                    self._remember_slow_enter()
        if done:
            self._standing = (None, 0.0)
        else:
            await self._wait(0.005)

    def _standing_for(self, reading: Reading) -> float:
        picture, now = (reading.status, reading.box), time.monotonic()
        if picture != self._standing[0]:
            self._standing = (picture, now)
        return now - self._standing[1]

    def _hook_confirms(self) -> bool:
        prompt = self._watch.last_prompt
        return bool(prompt) and matching.squash(self._text) in matching.squash(prompt)

    def _taken(self) -> Outcome:
        self._watch.look()
        if self._watch.turns == self._turns:
            self._watch.on_prompt()
        return Outcome.TAKEN
