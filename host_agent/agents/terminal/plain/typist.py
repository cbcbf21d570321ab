"""Submits to a program of no known kind. Enter is pressed only on evidence that the text is in an input.

Where there is doubt the typist knocks: it types one harmless character, which only an input shows. What
stands before that knock is then the message, an earlier one that was cancelled, or an empty prompt.
"""

import time

from host_agent.agents.terminal import evidence, prompt_line
from host_agent.agents.terminal.plain.second_enter import InsistentTypist
from host_agent.agents.terminal.plain.sweeping import BACKSPACE, CHIP_LENGTH, sweep
from host_agent.agents.terminal.plain.unread_input import FIRST_PAUSE, LONGEST_PAUSE
from host_agent.agents.terminal.prompt_line import KNOCK
from host_agent.agents.terminal.status import NEEDS_A_PERSON, QUIET
from host_agent.kind_support.verdicts import Outcome
from host_agent.kind_support.view import View
from host_agent.terminal.holder import wire

_MAX_COPIES = 3  # each is typed at an empty prompt, but a program may hide its text in a way of its own
_KILL_LINE = b"\x15"
_BLANK = View(lines=())


class PlainTypist(InsistentTypist):
    _was_taken_back = _typed_in_raw_mode = False
    _copies = 0

    def _mark(self) -> None:
        super()._mark()
        self._reports = self._monitor.reports
        self._before: View | None = None  # the screen without the text; unknown after a restart
        self._ready: View | None = None  # the same, before any knock
        self._at_key: View | None = None  # set while a key is to show that keys go where pastes do
        self._is_whole = not self._terminal.saved.left  # all of the text has been typed
        self._typed_at, self._pause = float("-inf"), FIRST_PAUSE
        self._typed_on: frozenset[str] | None = None
        self._knocks, self._at_knock = 0, _BLANK
        self._at_echo: View | None = None  # set while knocks are being erased
        self._is_confirmed = False
        self._strokes = self._terminal.person.keys - self._terminal.person.arrows
        self._was_seen = self._was_exposed = self._may_be_sent = False

    async def _paste(self) -> bool:
        if self._monitor.state.hold and not (self._was_taken_back or self._while_working):
            return False
        return await self._until_listening() and await super()._paste()

    def _opening(self) -> str:
        """A knock is typed first wherever the program might take the text for keys.

        The whole text is safe in cooked mode, or as a paste onto a screen like the one that took the last
        message.
        """
        saved, view = self._terminal.saved, self._view
        self._monitor.sweep(None)
        self._typed_in_raw_mode = not self._is_cooked
        is_familiar = view.paste_mode and saved.outline == evidence.outline(view) and not saved.left
        self._before = self._ready = view
        self._is_whole = self._is_cooked or is_familiar
        self._note_typing(view, knocks=0 if self._is_whole else 1)
        return self._text if self._is_whole else KNOCK

    async def _finish(self) -> Outcome | None:
        self._monitor.sweep(None)
        try:
            while True:
                taken_back = await self._until_read(may_take_back=not (self._knocks and self._is_whole))
                if taken_back == wire.EVERYTHING:
                    self._note_echo_left()
                    self._enters, self._was_taken_back = 0, True
                    self._edited = self._was_asked = False
                    return None
                if taken_back == wire.THE_ENTER:
                    self._enters = 0
                    await self._until_listening()
                if self._enters:
                    break
                if outcome := await self._step():
                    return outcome
        finally:
            self._monitor.submission.no_input = False
        return await self._conclude()

    async def _conclude(self) -> Outcome:
        if self._terminal.progress == wire.DISCARDED:
            return Outcome.UNKNOWN
        saved = self._terminal.saved
        saved.unread_at = None
        if self._ready and not (saved.left or self._was_asked):
            saved.outline = evidence.outline(self._ready)
            if saved.prompt is None and self._ready.cursor_visible and self._attention != wire.DEAF:
                saved.prompt = prompt_line.shape(prompt_line.up_to_cursor(self._ready)[-1])
        saved.left, saved.prompted_at = None, self._entered_at or time.time()
        self._terminal.save()
        if self._monitor.reports == self._reports:
            self._monitor.on_prompt()
        # In canonical mode the line can be read only as a whole.
        is_submitted = self._monitor.foreground.canonical or await self._see_enter_taken()
        return Outcome.TAKEN if is_submitted and not self._was_asked else Outcome.UNKNOWN

    async def _step(self) -> Outcome | None:
        """One move towards the first Enter."""
        monitor = self._monitor
        if not self._is_cooked:
            await self._until_dealt_with()
        await monitor.foreground.probe_unless_fresh()
        if (
            monitor.foreground.shell
            or self._touched_under_earlier_daemon
            or self._terminal.progress == wire.DISCARDED
        ):
            return Outcome.UNKNOWN
        if self._is_unlocked:
            self._follow_person()
            if self._terminal.person.draft > 1 and (self._was_exposed or not self._is_whole):
                # The person has taken over the line.
                return Outcome.UNKNOWN if self._is_whole else Outcome.NOT_TAKEN
        if self.withdrawn or (self._is_cooked and self._typed_in_raw_mode):
            return await self._give_up()
        if self._is_cooked:
            return await self._step_in_cooked_mode()
        if monitor.screen.mid_frame:
            await self._wait(0.01)
        elif self._is_unlocked and (pause := monitor.keys.until_pause) > 0:
            await self._wait(pause)
        elif self._has_evidence():
            await self._enter_when_due()
        elif (
            self._at_key
            and (key := evidence.echo_of(self._text[1], self._at_key, self._view))
            and key.was_there
        ):
            return await self._type_the_rest(2)
        elif self._knocks and (echo := self._echo()):
            return await self._act_on(echo)
        else:
            await self._knock_when_due()
        return None

    async def _step_in_cooked_mode(self) -> Outcome | None:
        """In cooked mode the echo proves nothing, so the prompt that the gate judged must still stand."""
        monitor = self._monitor
        if self._person_got_in:
            return Outcome.UNKNOWN
        if not monitor.foreground.echoes or evidence.is_last(self._view, evidence.tail(self._text)):
            await self._enter_when_due()
        elif (early := self._until_quiet) > 0:
            await self._wait(early)
        else:
            return await self._give_up()
        return None

    def _has_evidence(self) -> bool:
        view = self._view
        if self._knocks or not self._is_whole:
            return False
        if self._at_echo:
            is_erased = view.lines != self._at_echo.lines and not self._echo()
            same = (evidence.letters(self._at_knock), evidence.letters(self._at_echo))
            return self._is_confirmed and is_erased and evidence.letters(view) in same
        is_alone = not self._is_unlocked or self._terminal.person.keys == self._persons_keys
        before = self._before if self._typed_in_raw_mode else None
        return bool(before and is_alone and evidence.gained_only(before, view, self._text))

    async def _enter_when_due(self) -> None:
        # The echo's time shows when a slow program has really dealt with the paste.
        if self._enter_delay and (early := self._since_typing(self._enter_delay)) > 0:
            await self._wait(early)
        elif not await self._enter() and time.monotonic() > self._typed_at + QUIET:
            await self._wait(0.01)

    # Knocking

    async def _knock_when_due(self) -> None:
        monitor, view = self._monitor, self._view
        is_last = self._is_whole and evidence.is_last(view, evidence.tail(self._text))
        # Our own text may read like a dialog.
        asks = monitor.screen.read().status in NEEDS_A_PERSON or (
            monitor.question.shows_dialog and not self._shows_text()
        )
        may_knock = is_last or (not asks and monitor.may_be_at_prompt)
        if self._is_unlocked and not monitor.submission.no_input:
            monitor.submission.no_input = True
            monitor.look()
        # A knock that shows in some unknown way is no reason for the next.
        is_own_doing = self._knocks and evidence.count_knocks(view) > evidence.count_knocks(self._at_knock)
        is_changed = evidence.distinct_lines(view) != self._typed_on and not (
            is_own_doing and self._knocks > 2
        )
        is_first = not (self._is_unlocked or self._knocks or self._at_echo or self._at_key)
        if is_first and is_changed and (is_last or self._shows_text()):
            early = 0.0
        else:
            early = self._until_quiet
            if early <= 0 and not may_knock:
                self._unlock()
            if not (is_changed and (is_first or self._is_unlocked)):
                early = max(early, self._typed_at + self._pause - time.monotonic())
        if early > 0 or not may_knock or (self._is_unlocked and self._terminal.person.draft > 1):
            await self._wait(early if early > 0 else None)
        elif await self._until_listening() and view is self._view:
            self._pause = FIRST_PAUSE if is_changed else min(2 * self._pause, LONGEST_PAUSE)
            await self._type(KNOCK, knocks=self._knocks + 1)
        else:
            await self._wait(0.01)

    def _echo(self) -> evidence.Echo | None:
        may_be_folded = not self._is_whole or evidence.has_appeared(
            self._before or _BLANK, self._at_knock, self._text
        )
        return evidence.echo_of(KNOCK, self._at_knock, self._view, may_be_folded=may_be_folded)

    async def _act_on(self, echo: evidence.Echo) -> Outcome | None:
        saved = self._terminal.saved
        if self._knocks > 1 and (early := self._until_quiet) > 0:  # more of them may yet show
            await self._wait(early)
        elif self._is_whole and (echo.follows_chip or echo.follows(self._text)):
            if (
                prompt_line.QUESTION.search(echo.prompt_of(self._text))
                and not self._monitor.kind.has_screen_rules
            ):
                return await self._give_up()
            await self._erase(echo.knocks, confirms=True)
        elif saved.left and (echo.follows_chip or echo.follows(saved.left[0])):
            await self._erase(echo.knocks + (CHIP_LENGTH if echo.follows_chip else saved.left[1]))
        elif echo.line.endswith(opening := self._text[:2]):
            await self._erase(echo.knocks + len(opening))
        elif not echo.was_there:
            await self._knock_when_due()
        elif echo.knocks > 1 or self._copies >= _MAX_COPIES or not self._is_empty_prompt(echo.line):
            await self._erase(echo.knocks)
        elif self._may_be_sent:
            await self._erase(echo.knocks)
            return Outcome.UNKNOWN
        else:
            self._ready, self._is_whole = self._at_knock, False
            if not self._view.paste_mode:
                return await self._type_the_rest(1)
            await self._try_a_key()
        return None

    async def _try_a_key(self) -> None:
        """Type one plain key.

        A dialog may get the keys and the Enter while pastes reach the input under it.
        """
        view = self._view
        if await self._terminal.type_if_unchanged(wire.PRESS, self._text[1].encode()):
            self._note_typing(view, knocks=0)
            self._at_key = view
        else:
            await self._wait(0.01)

    def _is_empty_prompt(self, line: str) -> bool:
        """Once the whole text has been typed, an odd line may be that text in an unrecognised form."""
        if self._monitor.kind.has_screen_rules or prompt_line.is_prompt(line, self._terminal.saved.prompt):
            return True
        return not (self._is_whole or prompt_line.QUESTION.search(line)) and self._monitor.may_be_at_prompt

    async def _type_the_rest(self, start: int) -> Outcome | None:
        before = self._view
        if "\n" in self._text and not before.paste_mode:
            return await self._give_up()
        if await self._type(self._text[start:], knocks=0):
            self._before, self._is_whole, self._typed_in_raw_mode = before, True, True
            self._copies += 1
            self._was_seen = self._was_exposed = False
            self._terminal.saved.left = None
            self._terminal.person.draft = 0  # the person's one key answered a dialog
            self._terminal.save()
        return None

    async def _type(self, text: str, *, knocks: int) -> bool:
        view, person = self._view, self._terminal.person
        if self._is_unlocked:
            self._edits, self._edited, self._persons_keys = self._monitor.keys.edits, False, person.keys
        if typed := await self._paste_if_unchanged(text):
            self._note_typing(view, knocks)
        return typed

    def _note_typing(self, view: View, knocks: int) -> None:
        self._typed_at, self._typed_on = time.monotonic(), evidence.distinct_lines(view)
        self._knocks, self._at_knock = knocks, view
        self._at_echo, self._at_key, self._is_confirmed = None, None, False

    async def _erase(self, count: int, *, confirms: bool = False) -> None:
        view = self._view
        if await self._terminal.type_if_unchanged(wire.PRESS, BACKSPACE * count):
            self._typed_at, self._knocks = time.monotonic(), 0
            self._at_echo, self._at_key, self._is_confirmed = view, None, confirms
        else:
            await self._wait(0.01)

    # Giving up

    async def _give_up(self) -> Outcome:
        """Leave none of the text behind."""
        monitor = self._monitor
        if self._may_be_sent:
            return Outcome.UNKNOWN
        self._note_echo_left()
        if monitor.foreground.canonical and not self._typed_in_raw_mode:
            if not await self._take_back():  # an older holder can't take input back
                self._terminal.link.send(wire.ANSWER, 0, _KILL_LINE)
        else:
            monitor.sweep(sweep(monitor, self._before or _BLANK, self._text))
        return Outcome.NOT_TAKEN

    def _note_echo_left(self) -> None:
        if self._is_whole:
            self._terminal.saved.left = evidence.tail(self._text), len(self._text)
            self._terminal.save()

    # Watching

    async def _wait(self, timeout: float | None = None) -> None:
        self._follow_person()
        await super()._wait(timeout)

    def _follow_person(self) -> None:
        """A person's Enter may have sent our text, unless it was the one key that answered a dialog."""
        person, view = self._terminal.person, self._view
        if self._enters or not self._is_whole:
            return
        self._was_seen |= (shows := self._shows_text())
        if self._is_unlocked and person.enters > self._persons_enters:
            self._persons_enters = person.enters
            strokes = person.keys - person.arrows - self._strokes
            self._may_be_sent |= self._was_exposed or (self._was_seen and strokes > 1)
        end = evidence.tail(self._text)
        self._was_exposed = evidence.is_on_cursor_line(view, end) if view.cursor_visible else shows

    def _shows_text(self) -> bool:
        return self._is_whole and evidence.has_appeared(self._before or _BLANK, self._view, self._text)

    def _has_asked(self) -> bool:
        return bool(
            prompt_line.QUESTION.search(
                evidence.printed_since(self._before or _BLANK, self._view, self._text)
            )
        )

    def _since_typing(self, seconds: float) -> float:
        """How long until that many seconds have passed since the latest input and output."""
        return max(self._typed_at, self._monitor.screen.last_output) + seconds - time.monotonic()

    @property
    def _until_quiet(self) -> float:
        return self._since_typing(QUIET)

    @property
    def _is_unlocked(self) -> bool:
        return self._locked_at is None

    @property
    def _is_cooked(self) -> bool:
        """Whether the terminal, and not the program, shows or collects what is typed."""
        return self._monitor.foreground.canonical or self._monitor.foreground.echoes
