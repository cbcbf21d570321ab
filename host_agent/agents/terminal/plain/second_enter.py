"""Presses Enter again for a program that ignored it, or made a newline of it."""

import time

from host_agent.agents.terminal import evidence
from host_agent.agents.terminal.plain.unread_input import LONGEST_DELAY, AttentiveTypist
from host_agent.agents.terminal.typist import MAX_ENTERS, SLOW_ENTER
from host_agent.kind_support.view import View
from host_agent.terminal.holder import wire

# How long a program has to show that it took a line which may still stand at its prompt.
_LONGEST_DOUBT = 5.0
_BLIND_ENTERS = 2


class InsistentTypist(AttentiveTypist):
    _at_enter: View | None = None
    _entered_at: float | None = None
    _reports = 0

    @property
    def _view(self) -> View:
        return self._terminal.screen.view()

    async def _enter(self, operation: int = wire.ENTER) -> bool:
        view, self._reports = self._view, self._monitor.reports
        began = time.time()
        if pressed := await super()._enter(operation):
            self._at_enter, self._entered_at = view, self._entered_at or began
        return pressed

    async def _see_enter_taken(self) -> bool:
        """Press Enter again until the line is taken. False if it may still stand at the prompt."""
        monitor, end = self._monitor, evidence.tail(self._text)
        was_delayed = self._enter_delay >= SLOW_ENTER
        deadline, blind_enters = time.monotonic() + _LONGEST_DOUBT, 0
        # After a restart, only text that is the last thing on the screen can be told from a transcript's.
        at_enter = self._at_enter or self._view
        if not (self._at_enter or evidence.is_last(at_enter, end)):
            return True
        while await self._still_at_prompt(at_enter):
            await self._look_for_reader()
            view = self._view
            if self._person_got_in or not evidence.still_stands(at_enter, view, end):
                break
            moved = view.cursor != (self._at_enter and self._at_enter.cursor)
            is_deaf = self._attention == wire.DEAF or blind_enters >= _BLIND_ENTERS
            # A newline means that the prompt was taken if the Enter came late enough, or if the program then
            # stops reading. A program that ignores an empty line leaves the cursor where that newline put it.
            if (moved or view.cursor[0] == 0) and (was_delayed or is_deaf):
                break
            if is_deaf and not evidence.is_last(view, end):
                break  # a box that is drawn again only when the work is done
            if self._enters >= MAX_ENTERS or time.monotonic() > deadline:
                self._remember_slow_enter()
                return False
            # A line editor ends a line just so, and may go on reading while its program thinks.
            looks_submitted = moved and view.cursor[0] == 0 and not view.paste_mode
            may_be_thinking = looks_submitted and self._attention != wire.WAITING_ONLY
            may_ask = not evidence.letters(at_enter).endswith(evidence.letters(view))
            if is_deaf or may_be_thinking or may_ask:
                continue
            if not await self._enter(wire.OFFER_ENTER):
                blind_enters += self._attention == wire.UNSURE
                continue
            was_delayed, deadline = True, time.monotonic() + _LONGEST_DOUBT
            self._remember_slow_enter()
            if monitor.reports == self._reports:
                monitor.on_prompt()
        return True

    async def _still_at_prompt(self, at_enter: View) -> bool:
        """Whether the output has gone quiet with the text where it stood."""
        monitor, started, patience = self._monitor, time.monotonic(), LONGEST_DELAY
        end = evidence.tail(self._text)
        while monitor.reports == self._reports and evidence.still_stands(at_enter, self._view, end):
            now = time.monotonic()
            if patience <= 0 or self._person_got_in:
                return False
            if (early := max(started, monitor.screen.last_output) + SLOW_ENTER - now) > 0:
                await self._wait(early)
                patience -= min(time.monotonic() - now, early)  # a daemon that stood still saw no busy screen
                continue
            await monitor.foreground.probe()
            return not (monitor.foreground.canonical or monitor.foreground.shell)
        return False
