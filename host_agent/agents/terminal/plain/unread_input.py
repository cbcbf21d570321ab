"""Keeps input from waiting in a terminal, where it would answer the program's next question."""

import time
from abc import abstractmethod

from host_agent.agents.terminal.status import NEEDS_A_PERSON
from host_agent.agents.terminal.typist import Typist
from host_agent.terminal.holder import wire
from shared.status import AgentStatus

# However busy a program is, a step is held back no longer than this.
LONGEST_DELAY = 2.0
_UNREAD_PATIENCE = 0.1
_PROMPT_READ = 0.02
_FIRST_LOOK, _SLOWEST_LOOK = 0.001, 0.1
# Where nothing shows whether a program reads, only trying does, and each try is a small risk.
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 60.0


class AttentiveTypist(Typist):
    """Types only while the program reads, and takes back what it leaves unread."""

    _attention = wire.UNSURE  # whether the program was reading, just before the latest input
    _blind_pause = FIRST_PAUSE
    _was_asked = False  # a question may have swallowed the text

    @abstractmethod
    def _has_asked(self) -> bool:
        """Whether a question has been printed since the paste, other than in its echo."""

    async def _ask(self, operation: int) -> int:
        return (await self._terminal.link.request(operation))[0]

    async def _look_for_reader(self) -> None:
        saved = self._terminal.saved
        self._attention = await self._ask(wire.ATTENTION)
        if self._attention >= wire.WAITING and not saved.waits_visibly:
            saved.waits_visibly = True
            self._terminal.save()

    async def _until_listening(self) -> bool:
        """Wait until input is likely to be read at once. False if there is another reason to stop."""
        monitor, saved = self._monitor, self._terminal.saved
        started, pause = time.monotonic(), _FIRST_LOOK
        while not self.withdrawn:
            await self._look_for_reader()
            waited = time.monotonic() - started
            if self._attention == wire.UNSURE and waited >= self._blind_pause:
                self._blind_pause = min(2 * self._blind_pause, LONGEST_PAUSE)
                may_type = True
            elif self._attention == wire.UNSURE or not saved.waits_visibly:
                may_type = saved.unread_at != self._terminal.offset
            else:
                may_type = self._attention >= wire.WAITING
            works = monitor.state.status == AgentStatus.WORKING and not self._while_working
            if may_type and not works:
                monitor.submission.untaken = False
                return True
            if monitor.state.status in NEEDS_A_PERSON:
                break
            if monitor.submission.untaken != (is_deaf := waited > _UNREAD_PATIENCE and not works):
                monitor.submission.untaken = is_deaf
                monitor.look()
            await self._wait(pause)
            pause = min(2 * pause, _SLOWEST_LOOK)
        return False

    async def _until_read(self, *, may_take_back: bool) -> int:
        """Wait until the latest input has been read or taken back. Returns what was taken back."""
        terminal, started = self._terminal, time.monotonic()
        due = started + _UNREAD_PATIENCE
        while terminal.progress == wire.UNREAD:
            asks = self._monitor.screen.read().status in NEEDS_A_PERSON and self._has_asked()
            self._was_asked |= asks
            if asks or self.withdrawn or time.monotonic() >= due:
                if may_take_back and (taken_back := await self._take_back()):
                    self._was_asked &= not asks
                    return taken_back
                if self.withdrawn and not self._enters:
                    break
                due = time.monotonic() + _UNREAD_PATIENCE
            if terminal.progress == wire.UNREAD:
                await self._wait(max(0, due - time.monotonic()))
        # Only if the program was waiting, and read at once, is a question sure to have come after the input.
        took = time.monotonic() - started
        is_prompt = took < (_PROMPT_READ if self._attention == wire.UNSURE else _UNREAD_PATIENCE)
        is_sure = is_prompt and self._attention not in (wire.DEAF, wire.RUNNING)
        if self._enters and not is_sure:
            if not terminal.exited:
                await self._ask(wire.ATTENTION)  # its reply follows all that was printed before the read
            self._was_asked |= self._has_asked()
        return wire.NOTHING

    async def _take_back(self) -> int:
        if taken_back := await self._ask(wire.TAKE_BACK):
            self._terminal.saved.unread_at = self._terminal.offset
            self._terminal.save()
            self._unlock()
        return taken_back

    async def _until_dealt_with(self) -> None:
        """Wait until the program has handled its input, since it may be about to ask something."""
        pause, deadline = _FIRST_LOOK, time.monotonic() + LONGEST_DELAY
        while self._terminal.saved.waits_visibly and time.monotonic() < deadline and not self.withdrawn:
            await self._look_for_reader()
            if self._attention not in (wire.RUNNING, wire.DEAF):
                return
            await self._wait(pause)
            pause = min(2 * pause, _SLOWEST_LOOK)
        self._attention = wire.WAITING  # it has just read the paste
