"""Submits to a program whose input box can't be read: the text is taken once the program has read it."""

import time

from host_agent.agents.driver import Outcome
from host_agent.agents.terminal import matching
from host_agent.agents.terminal.status import NEEDS_A_PERSON, QUIET
from host_agent.agents.terminal.typist import MAX_ENTERS, SLOW_ENTER, Typist
from host_agent.terminal.holder import wire

# However busy the screen is, an Enter is held back or doubted no longer than this.
_LONGEST_DOUBT = 2.0


class PlainTypist(Typist):
    def _mark(self) -> None:
        super()._mark()
        self._reports = self._watch.reports
        self._wanted = matching.squash(self._text)
        # After a restart the echo is already there.
        self._before = self._shown().removesuffix(self._wanted)
        self._cursor_at_enter: tuple[int, int] | None = None
        self._interrupted = False

    async def _finish(self) -> Outcome:
        if not self._enters and not await self._first_enter():
            return Outcome.UNKNOWN
        while self._console.progress == wire.UNREAD:
            await self._wait()
        if self._console.progress == wire.DISCARDED:
            return Outcome.UNKNOWN
        if self._watch.reports == self._reports:
            self._watch.on_prompt()
        if not self._watch.canonical:  # there, the line can be read only as a whole
            await self._repeat_enter_if_ignored()
        # A question that came in between may have swallowed the text.
        return Outcome.UNKNOWN if self._interrupted else Outcome.TAKEN

    async def _first_enter(self) -> bool:
        """False if a person has taken over the line."""
        watch, read_at = self._watch, None
        while True:
            if self._console.progress == wire.UNREAD:
                await self._wait()
                continue
            read_at = read_at or time.monotonic()
            await watch.probe_unless_fresh()
            if watch.shell or self._person_got_in or self._console.progress == wire.DISCARDED:
                return False
            if watch.read().status in NEEDS_A_PERSON and not self._is_echoed():
                self._interrupted = True
                self._unlock()
                await self._wait()
                continue
            # The echo's time shows when a slow program has really dealt with the paste.
            settled = min(max(read_at, watch.last_output), read_at + _LONGEST_DOUBT)
            delay = self._enter_delay or (QUIET if self._interrupted else 0)
            if (early := settled + delay - time.monotonic()) > 0:
                await self._wait(early)
                continue
            if self._interrupted and self._console.person.draft:
                return False
            self._interrupted &= not self._shown().endswith(self._wanted[-200:])
            self._reports = watch.reports
            if await self._enter():
                return True
            if time.monotonic() > read_at + QUIET:
                await self._wait(0.01)

    async def _enter(self) -> bool:
        self._cursor_at_enter = self._console.screen.view().cursor
        return await super()._enter()

    async def _repeat_enter_if_ignored(self) -> None:
        was_delayed = self._enter_delay >= SLOW_ENTER
        while self._enters < MAX_ENTERS and await self._still_at_prompt():
            # A newline after an Enter that came late enough is just how this program takes a prompt.
            if was_delayed and self._console.screen.view().cursor != self._cursor_at_enter:
                return
            if not await self._enter():
                continue
            was_delayed = True
            self._remember_slow_enter()
            deadline = time.monotonic() + QUIET
            while self._console.progress == wire.UNREAD and (left := deadline - time.monotonic()) > 0:
                await self._wait(left)
            # It is not reading, so it is at work. The Enter must not wait there for its next question.
            if self._console.progress == wire.UNREAD and (await self._console.link.request(wire.RETRACT))[0]:
                return
            if self._watch.reports == self._reports:
                self._watch.on_prompt()

    async def _still_at_prompt(self) -> bool:
        """Whether the output has gone quiet with the echo, and at most a newline, as the last thing."""
        watch, started = self._watch, time.monotonic()
        while watch.reports == self._reports and self._shown() in self._before + self._wanted:
            now = time.monotonic()
            if now > started + _LONGEST_DOUBT or self._person_got_in:
                return False
            if (early := max(started, watch.last_output) + SLOW_ENTER - now) > 0:
                await self._wait(early)
                continue
            await watch.probe()
            return self._is_echoed() and not (watch.canonical or watch.shell or self._person_got_in)
        return False

    def _shown(self) -> str:
        return matching.up_to_cursor(self._console.screen.view())

    def _is_echoed(self) -> bool:
        shown = self._shown()
        return shown not in ("", self._before) and (self._before + self._wanted).endswith(shown)
