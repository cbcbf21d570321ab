"""Submits to a program whose input box can't be read: the text is taken once the program has read it."""

import re
import time

from host_agent.agents.driver import Outcome
from host_agent.agents.terminal import matching
from host_agent.agents.terminal.status import NEEDS_A_PERSON, QUIET
from host_agent.agents.terminal.typist import MAX_ENTERS, SLOW_ENTER, Typist
from host_agent.terminal.holder import wire
from host_agent.terminal.modes import BRACKETED_PASTE
from shared.status import AgentStatus

# However busy the screen is, an Enter is held back or doubted no longer than this.
_LONGEST_DELAY = 2.0
# How long a program has to show that it took a line which may still stand at its prompt.
_LONGEST_DOUBT = 5.0
# Input that stays unread for longer would be there for the program's next question.
_UNREAD_PATIENCE = 0.1
_PROMPT_READ = 0.02
_FIRST_LOOK, _SLOWEST_LOOK = 0.001, 0.1
# Where nothing shows whether a program reads, only trying does, and each try is a small risk.
_BLIND_ENTERS = 2
_FIRST_BLIND_PAUSE, _LONGEST_BLIND_PAUSE = 1.0, 60.0
# In squashed text, and anywhere in it: the cursor leaves a question that has had its answer.
_QUESTION = re.compile(r"y(es)?/no?[\])?:]|pass(word|phrase)[^:]{0,80}:", re.IGNORECASE)
_ANCHOR = 200


class PlainTypist(Typist):
    _attention = wire.UNSURE  # just before the latest input
    _blind_pause = _FIRST_BLIND_PAUSE
    _has_pasted = _was_taken_back = _was_asked = False

    def _mark(self) -> None:
        super()._mark()
        self._reports = self._watch.reports
        self._wanted = matching.squash(self._text)
        # After a restart the echo is already there.
        self._before = self._shown() if self._has_pasted else self._shown().removesuffix(self._wanted)
        self._cursor_at_enter: tuple[int, int] | None = None
        self._interrupted = False

    async def _paste(self) -> bool:
        if self.withdrawn or (self._watch.state.hold and not (self._was_taken_back or self._while_working)):
            return False
        self._has_pasted = True
        return await self._until_listening(for_paste=True) and await super()._paste()

    async def _finish(self) -> Outcome | None:
        console = self._console
        while True:
            taken_back = await self._until_read()
            if taken_back == wire.EVERYTHING:
                self._enters, self._was_taken_back = 0, True
                self._edited = self._was_asked = False
                return None
            if taken_back == wire.THE_ENTER:
                self._enters = 0
                await self._until_listening(for_paste=False)
            if self._enters:
                break
            if not await self._first_enter():
                return Outcome.UNKNOWN
        if console.progress == wire.DISCARDED:
            return Outcome.UNKNOWN
        if console.notes.unread_at is not None:
            console.notes.unread_at = None
            console.keep_notes()
        if self._watch.reports == self._reports:
            self._watch.on_prompt()
        # In canonical mode the line can be read only as a whole.
        is_submitted = self._watch.canonical or await self._repeat_enter_if_ignored()
        # A question that came in between may have swallowed the text.
        return (
            Outcome.TAKEN if is_submitted and not (self._interrupted or self._was_asked) else Outcome.UNKNOWN
        )

    async def _ask(self, operation: int) -> int:
        return (await self._console.link.request(operation))[0]

    async def _look_for_reader(self) -> None:
        notes = self._console.notes
        self._attention = await self._ask(wire.ATTENTION)
        if self._attention >= wire.WAITING and not notes.waits_visibly:
            notes.waits_visibly = True
            self._console.keep_notes()

    async def _until_listening(self, *, for_paste: bool) -> bool:
        """Wait until input is likely to be read at once. False if there is another reason to stop."""
        watch, notes = self._watch, self._console.notes
        started, pause = time.monotonic(), _FIRST_LOOK
        while True:
            await self._look_for_reader()
            waited = time.monotonic() - started
            if self._attention == wire.UNSURE and waited >= self._blind_pause:
                self._blind_pause = min(2 * self._blind_pause, _LONGEST_BLIND_PAUSE)
                may_type = True
            elif self._attention == wire.UNSURE or not notes.waits_visibly:
                may_type = notes.unread_at != self._console.offset
            else:
                may_type = self._attention >= wire.WAITING
            works = watch.state.status == AgentStatus.WORKING and not self._while_working
            if may_type and not works:
                if for_paste:
                    watch.untaken = False
                return True
            if (self.withdrawn or watch.state.status in NEEDS_A_PERSON) if for_paste else self._person_got_in:
                return False
            if watch.untaken != (is_deaf := waited > _UNREAD_PATIENCE and not works):
                watch.untaken = is_deaf
                watch.look()
            await self._wait(pause)
            pause = min(2 * pause, _SLOWEST_LOOK)

    async def _until_read(self) -> int:
        """Wait until the latest input has been read or taken back. Returns what was taken back."""
        console, started = self._console, time.monotonic()
        due = started + _UNREAD_PATIENCE
        while console.progress == wire.UNREAD:
            asks = self._watch.read().status in NEEDS_A_PERSON and self._has_asked()
            self._was_asked |= asks
            if asks or time.monotonic() >= due:
                if taken_back := await self._ask(wire.TAKE_BACK):
                    self._was_asked &= not asks
                    console.notes.unread_at = console.offset
                    console.keep_notes()
                    self._unlock()
                    return taken_back
                due = time.monotonic() + _UNREAD_PATIENCE
            if console.progress == wire.UNREAD:
                await self._wait(max(0, due - time.monotonic()))
        # Only if the program was waiting, and read at once, is a question sure to have come after the input.
        took = time.monotonic() - started
        is_prompt = took < (_PROMPT_READ if self._attention == wire.UNSURE else _UNREAD_PATIENCE)
        if not is_prompt or self._attention in (wire.DEAF, wire.RUNNING) or not self._has_pasted:
            if not console.exited:
                await self._ask(wire.ATTENTION)  # its reply follows all that was printed before the read
            self._was_asked |= self._has_asked()
            if not self._enters and not self._watch.canonical:
                self._attention = wire.WAITING  # it has just read the paste
        return wire.NOTHING

    def _has_asked(self) -> bool:
        """Whether a question has been printed since the paste, other than in its echo."""
        shown, anchor = self._shown(), self._before[-_ANCHOR:]
        if shown.startswith(self._before):
            new = shown.removeprefix(self._before)
        else:
            new = shown.partition(anchor)[2] if anchor in shown else shown
        return new not in self._wanted and bool(_QUESTION.search(new.replace(self._wanted, "")))

    async def _first_enter(self) -> bool:
        """False if a person has taken over the line."""
        watch, read_at = self._watch, None
        while True:
            read_at = read_at or time.monotonic()
            await self._until_dealt_with(read_at + _LONGEST_DELAY)
            await watch.probe_unless_fresh()
            if watch.shell or self._person_got_in or self._console.progress == wire.DISCARDED:
                return False
            if watch.read().status in NEEDS_A_PERSON and not self._is_echoed():
                self._interrupted = True
                self._unlock()
                await self._wait()
                continue
            # The echo's time shows when a slow program has really dealt with the paste.
            settled = min(max(read_at, watch.last_output), read_at + _LONGEST_DELAY)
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

    async def _until_dealt_with(self, deadline: float) -> None:
        """A program that is still busy with the paste may be about to ask something."""
        pause = _FIRST_LOOK
        while self._console.notes.waits_visibly and not self._watch.canonical and time.monotonic() < deadline:
            await self._look_for_reader()
            if self._attention not in (wire.RUNNING, wire.DEAF) or self._person_got_in:
                return
            await self._wait(pause)
            pause = min(2 * pause, _SLOWEST_LOOK)

    async def _enter(self, operation: int = wire.ENTER) -> bool:
        cursor = self._console.screen.view().cursor
        if pressed := await super()._enter(operation):
            self._cursor_at_enter = cursor
        return pressed

    async def _repeat_enter_if_ignored(self) -> bool:
        """False if the line may still stand at the prompt."""
        watch, screen = self._watch, self._console.screen
        was_delayed = self._enter_delay >= SLOW_ENTER
        deadline, blind_enters = time.monotonic() + _LONGEST_DOUBT, 0
        while await self._still_at_prompt():
            await self._look_for_reader()
            if self._person_got_in or not self._is_echoed():
                break
            cursor = screen.view().cursor
            moved = cursor != self._cursor_at_enter
            is_deaf = self._attention == wire.DEAF or blind_enters >= _BLIND_ENTERS
            # A newline is how it takes a prompt if the Enter came late enough, or if it then stops reading.
            # One that ignores an empty line leaves the cursor where that newline put it.
            if (moved or cursor[0] == 0) and (was_delayed or is_deaf):
                break
            if self._enters >= MAX_ENTERS or time.monotonic() > deadline:
                self._remember_slow_enter()
                return False
            # A line editor ends a line just so, and may go on reading while its program thinks.
            looks_submitted = moved and cursor[0] == 0 and not screen.mode(BRACKETED_PASTE)
            may_be_thinking = looks_submitted and self._attention != wire.WAITING_ONLY
            if is_deaf or may_be_thinking:
                continue
            if not await self._enter(wire.OFFER_ENTER):
                blind_enters += self._attention == wire.UNSURE
                continue
            was_delayed, deadline = True, time.monotonic() + _LONGEST_DOUBT
            self._remember_slow_enter()
            if watch.reports == self._reports:
                watch.on_prompt()
        return True

    async def _still_at_prompt(self) -> bool:
        """Whether the output has gone quiet with the echo, and at most a newline, as the last thing."""
        watch, started, patience = self._watch, time.monotonic(), _LONGEST_DELAY
        while watch.reports == self._reports and self._shown() in self._before + self._wanted:
            now = time.monotonic()
            if patience <= 0 or self._person_got_in:
                return False
            if (early := max(started, watch.last_output) + SLOW_ENTER - now) > 0:
                await self._wait(early)
                patience -= min(time.monotonic() - now, early)  # a daemon that stood still saw no busy screen
                continue
            await watch.probe()
            return self._is_echoed() and not (watch.canonical or watch.shell or self._person_got_in)
        return False

    def _shown(self) -> str:
        return matching.up_to_cursor(self._console.screen.view())

    def _is_echoed(self) -> bool:
        shown = self._shown()
        return shown not in ("", self._before) and (self._before + self._wanted).endswith(shown)
