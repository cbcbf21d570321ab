"""Keeps one agent's state up to date as output, keys, events and time come in."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress

from msgspec.structs import replace

from host_agent.agents import gate
from host_agent.agents.driver import State
from host_agent.agents.terminal import matching, prompt_line
from host_agent.agents.terminal.history import History
from host_agent.agents.terminal.status import Finding, QuietStatus, ScreenStatus
from host_agent.agents.terminal.watching.last_turn import LastTurn
from host_agent.agents.terminal.watching.silent_work import SilentWork
from host_agent.base.tasks import Tasks
from host_agent.kinds.calls import Call
from host_agent.kinds.events import Event
from host_agent.kinds.kind import Kind, Phase
from host_agent.kinds.reading import Reading, read_screen
from host_agent.terminal.console import Console
from host_agent.terminal.holder import wire
from host_agent.terminal.link import HolderGone
from host_agent.terminal.modes import SYNCHRONIZED_OUTPUT
from host_agent.terminal.processes import group_is_shell
from shared.status import AgentStatus

log = logging.getLogger(__name__)

_MIN_LOOK_INTERVAL = 0.004
_LOOK_COST_RATIO = 20  # so that looking at an agent that floods takes a twentieth of the loop's time
_FRAME_TIMEOUT = 0.2
_HELD_UP = 0.1  # a timer this late shows that the daemon itself stood still
_CATCHING_UP = 0.05
_STARTUP_PATIENCE = 20.0
_RECHECK = 1.0  # nothing is printed when a shell leaves, or the terminal's mode changes
_PROBE_LIFETIME = 0.005
_KEPT_OF_OWN_TEXT = 16_000  # characters; more than any box shows


class Watch:
    def __init__(
        self,
        kind: Kind,
        console: Console,
        last_status: AgentStatus,
        on_change: Callable[[], None],
        tasks: Tasks,
        history: History | None,
    ) -> None:
        self.kind, self.console, self.history = kind, console, history
        self.has_box = kind.has_screen_rules and kind.box is not None
        self.state = State(AgentStatus.STARTING, "no output yet", gate.STARTING, gate.STARTING)
        self.shown = self.state  # before the last turn's ending is taken into account
        self.last_turn = LastTurn(console.folder, history, tasks, self.look)
        self.last_output = self._started = time.monotonic()
        self.shell = False  # an interactive shell is in the foreground
        self.canonical = False  # the terminal passes on only whole lines
        self.echoes = False  # the terminal itself shows what is typed
        self.turns = 0  # grows with each sign that a turn has begun
        self.reports = 0  # grows with each `longwire report`
        self.last_prompt = ""  # as the agent's own hook gave it
        self.edits = 0  # grows when a person's keys may have changed the box
        self.additions = 0  # the same, without Esc and Ctrl+C, which put nothing of theirs into it
        self.calls: deque[Call] = deque(maxlen=8)  # for which its hooks say that it asks
        self.limit_is_over = False  # its notice stays on screen until the next prompt
        # Set by the typist.
        self.pasting = False  # between a paste and its Enter
        self.untaken = False  # a message waits in the terminal, or for the agent to read it
        self.shared_box = False  # the box holds something other than the message that was pasted
        self.ignores_enter = False
        self.in_side_view = False  # a message went to a subagent, and no key has been pressed since
        self.no_input = False  # what was typed has not shown

        self._on_change, self._tasks = on_change, tasks
        self._last_status = last_status  # under an earlier daemon
        self._silent_work = SilentWork(console, tasks, self.look)
        self._sweeping: asyncio.Task[None] | None = None
        self._persons_enters = 0
        self._status = self._new_status()
        self.last_key = float("-inf")
        self._strokes = self._strokes_in_dialog = self._other_keys = 0
        self._escaped = False  # a person has pressed Esc or Ctrl+C in this turn
        self._turns_heard_of: deque[str] = deque(maxlen=8)
        self._question: tuple[str, Reading] | None = None
        self._reading: tuple[object, Reading] | None = None
        self._next_look = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = 0.0
        self._probing, self._probed_at = False, float("-inf")
        self._news = asyncio.Event()
        console.screen.take_statuses()  # those were for an earlier daemon
        console.observer = self

    def _new_status(self) -> QuietStatus | ScreenStatus:
        notes = self.console.notes
        if self.kind.has_screen_rules:
            # A status that came from an ending is no turn under way.
            last = AgentStatus.IDLE if self.last_turn.known.ending else self._last_status
            status = ScreenStatus(self.kind.ready_after, self.kind.turn_lag, notes.was_ready, last)
            if notes.turn_due and notes.turn_due > time.monotonic():
                status.expect_turn(notes.turn_due)
            return status
        reported = AgentStatus(notes.reported) if notes.reported else None
        now = time.monotonic()
        # The output that the holder replayed is no news.
        active_at = self.console.quiet_since if notes.was_ready else now if self.console.offset else None
        return QuietStatus(now, reported, active_at, self._silent_work.sign, self._asks)

    # What comes in

    def on_caught_up(self) -> None:
        """A holder that was stopped or slow has answered at last."""
        self.console.screen.take_statuses()
        self.console.keep_notes()
        self._status, self._reading = self._new_status(), None
        self._probe_soon()

    def on_output(self) -> None:
        self.last_output = time.monotonic()
        if not self.pasting:  # the echo of a paste is not a turn
            self._status.note_output(self.last_output)
        self._look_at(self._next_look)

    def on_keys(self) -> None:
        self.last_key, self.in_side_view = time.monotonic(), False
        person = self.console.person
        strokes, self._strokes = person.keys - person.arrows - self._strokes, person.keys - person.arrows
        others, self._other_keys = (
            person.keys - person.escapes - self._other_keys,
            person.keys - person.escapes,
        )
        self._escaped |= not others
        edits = self.edits
        if person.enters != self._persons_enters and not (
            self.kind.has_screen_rules or self.kind.plain_terminal
        ):
            self._persons_enters = person.enters
            self._silent_work.begin()
            self._status.note_output(self.last_key)
        # The state is at most one look old, and reading the screen here would slow every keystroke.
        if self.shown.status != AgentStatus.BLOCKED:
            self.edits += 1
        else:
            # The first key but an arrow may close the dialog, so that the next lands in the box.
            self._strokes_in_dialog += strokes
            self.edits += self._strokes_in_dialog > 1
            if not self.kind.has_screen_rules and not self._question and self.read().dialog:
                self._question = (self.console.screen.view().cursor_line, self.read())
        if others and self.edits != edits:
            self.additions += 1
            if self.console.notes.own_text:
                self.note_own_text(None)
        self._look_at(self.last_key + _MIN_LOOK_INTERVAL)

    def on_holder_news(self) -> None:
        self._news.set()
        if not self.pasting or self.console.exited:
            self._look_at(0)

    def on_event(self, event: Event) -> None:
        if event.call:
            self.calls.append(event.call)
        if event.is_aside:
            return
        is_overtaken = False  # an agent need not wait for a prompt's hook, so it may come after later ones
        if event.type == "prompt":
            self.last_prompt = event.prompt or ""
            is_overtaken = event.turn in self._turns_heard_of
            self.turns += not is_overtaken
        elif event.turn and event.turn not in self._turns_heard_of:
            self._turns_heard_of.append(event.turn)
        if not is_overtaken:
            self.last_turn.hear(event)
            self._status.note_event(event.type, event.name, time.monotonic())
        self.look()

    def on_report(self, status: AgentStatus) -> None:
        self.reports += 1
        self.console.notes.reported = status.value
        self.console.keep_notes()
        self._status.note_report(status, time.monotonic())
        self.look()

    def on_prompt(self) -> None:
        self.limit_is_over = False
        self._status.note_prompt(time.monotonic())
        self._show_working("a prompt was submitted")
        self.look()

    def note_own_text(self, text: str | None) -> None:
        """Our text may be in the box, or come back to it. It is a person's once they press a key but Esc."""
        self.console.notes.own_text = text and text[-_KEPT_OF_OWN_TEXT:]
        self.console.keep_notes()
        self._look_at(self._next_look)

    def sweep(self, work: Coroutine[None, None, None] | None) -> None:
        """Have this erase a cancelled text, in the place of any such work so far."""
        if self._sweeping:
            self._sweeping.cancel()
        self._sweeping = self._tasks.spawn(work, "erasing a cancelled message") if work else None

    # What can be asked

    @property
    def has_leftover(self) -> bool:
        own_text = self.console.notes.own_text
        if not own_text or (reading := self.read()).status is not AgentStatus.IDLE or not reading.box:
            return False
        return matching.shows(reading.box, own_text) or matching.resembles(reading.box, own_text)

    @property
    def may_be_at_prompt(self) -> bool:
        """For a kind with no rules that say so."""
        says_so = self.console.notes.reported == AgentStatus.IDLE
        return self.kind.has_screen_rules or (
            (says_so or not self._hides_input) and self._line_passes(says_so)
        )

    def _asks(self) -> bool:
        """Whether the cursor waits at a question that is the program's own, and not in typed text."""
        is_typed = self.console.person.draft or self.pasting or self.untaken or self.no_input
        return not (is_typed or self.kind.plain_terminal or self._line_passes(says_so=True))

    def _line_passes(self, says_so: bool) -> bool:
        notes, view = self.console.notes, self.console.screen.view()
        echo = notes.left[0] if notes.left else ""
        return prompt_line.may_be_at_prompt(view, notes.prompt, echo=echo, says_so=says_so)

    @property
    def _hides_input(self) -> bool:
        """Whether the terminal is set as for a password, or for an answer of one key."""
        return self.canonical != self.echoes

    @property
    def mid_frame(self) -> bool:
        """Whether the agent has said that it is in the middle of drawing."""
        recent = time.monotonic() - self.last_output < _FRAME_TIMEOUT
        return recent and self.console.screen.mode(SYNCHRONIZED_OUTPUT)

    def read(self) -> Reading:
        view = self.console.screen.view()
        if not self._reading or self._reading[0] is not view:
            notes = self.console.notes
            phase: Phase | None = None if notes.was_ready else "resume" if notes.resumes else "start"
            self._reading = (view, read_screen(self.kind, view, phase))
        if self._question:
            line, question = self._question
            if view.cursor_line.startswith(line):  # a person is halfway through the answer
                return replace(question, approve_keys=(), deny_keys=())
            # An answer of one key is followed by no Enter, and must not be left over as a draft.
            self._question = None
            if self.console.person.draft == 1:
                self.console.person.draft = 0
                self.console.keep_notes()
        reading = self._reading[1]
        if self.limit_is_over and reading.status is AgentStatus.PAUSED and reading.box is not None:
            return replace(reading, status=AgentStatus.IDLE, signal="its usage limit should be over")
        return reading

    async def probe(self) -> None:
        """Learn who has the terminal and in which mode."""
        group, modes = await self.console.link.request(wire.PROBE)
        # An older holder tells only the first, and the two mostly go together.
        self.shell, self.canonical, self.echoes = group_is_shell(group), bool(modes[0]), bool(modes[-1])
        self._probed_at = time.monotonic()

    async def probe_unless_fresh(self) -> None:
        """The steps of a quick submission share one probe."""
        if time.monotonic() > self._probed_at + _PROBE_LIFETIME:
            await self.probe()

    async def news(self, timeout: float | None = None) -> None:
        """Wait for the next look or word from the holder, or for `timeout`."""
        self._news.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._news.wait()

    def wake(self) -> None:
        self._news.set()

    # Looking

    def look(self) -> None:
        self._cancel_timer()
        self._news.set()
        console, now = self.console, time.monotonic()
        if console.let_go and not console.exited:
            return
        if not (console.has_caught_up or console.exited):
            unseen = gate.UNKNOWN_SCREEN
            self._publish(State(self._last_status, "its holder has not answered", unseen, unseen))
            return
        if any(status.state == "working" for status in console.screen.take_statuses()):
            self._show_working("program status: working")
        if console.exited:
            signal = "its holder has gone" if console.exit_code is None else "its process ended"
            self._publish(
                State(AgentStatus.EXITED, signal, gate.EXITED, gate.EXITED, None, console.exit_code)
            )
            return
        finding = self._status.find(now, self.read)
        if self.kind.turn_lag:
            self._keep_turn_due()
        facts = self._facts(finding, now)
        hold = gate.hold(facts)
        hold_now = gate.hold(facts, while_working=True) if self.kind.while_working == "type" else hold
        if self.ignores_enter and hold is gate.NOT_READING:
            hold = hold_now = gate.IGNORES_ENTER
        if self.in_side_view and hold is None:
            hold = hold_now = gate.SIDE_VIEW
        self._plan_next_look(finding, facts, now)
        if finding.status == AgentStatus.IDLE and self.shown.status != AgentStatus.IDLE:
            self._on_idle()
        elif self.shell or (facts.no_input and self._hides_input):
            self._probe_soon()
        self._publish(State(finding.status, finding.signal, hold, hold_now, facts.dialog))

    def close(self) -> None:
        self._cancel_timer()
        self._news.set()

    def _facts(self, finding: Finding, now: float) -> gate.Facts:
        status, person = finding.status, self.console.person
        is_typing = now < self.last_key + gate.TYPING_PAUSE
        is_ready = status == AgentStatus.IDLE and not (is_typing or self.pasting or self.untaken)
        if (
            is_ready
            and person.draft == 1
            and prompt_line.is_bare(self.console.screen.view(), self.console.notes.prompt)
        ):
            person.draft = 0  # that key answered a dialog
            self.console.keep_notes()
        recognised, draft = True, person.draft > 0
        if self.kind.has_screen_rules:
            reading = self.read()
            recognised = reading.status is not None and (reading.box is not None or not self.has_box)
            if status == AgentStatus.STARTING:
                recognised |= now < self._started + _STARTUP_PATIENCE
            elif status == AgentStatus.WORKING and self.kind.while_working != "type":
                recognised = reading.status is not None or now < (finding.until or 0)
            draft = bool(reading.box) if self.has_box else draft
        return gate.Facts(
            status=status,
            dialog=self.read().dialog or "question" if status == AgentStatus.BLOCKED else None,
            shell=self.shell or self.kind.plain_terminal,
            recognised=recognised and self.console.is_current,
            draft=draft or self.shared_box,
            typing=is_typing,
            untaken=(self.untaken and not self.shared_box) or self.has_leftover,
            no_input=self.no_input or (is_ready and not draft and not self.may_be_at_prompt),
        )

    def _plan_next_look(self, finding: Finding, facts: gate.Facts, now: float) -> None:
        self._next_look = now + max(_MIN_LOOK_INTERVAL, min((time.monotonic() - now) * _LOOK_COST_RATIO, 0.1))
        may_change_unseen = facts.shell or (facts.no_input and self._hides_input)
        lapses = (
            finding.until,
            self.last_key + gate.TYPING_PAUSE,
            self._started + _STARTUP_PATIENCE if facts.status == AgentStatus.STARTING else None,
            now + _RECHECK if may_change_unseen and not self.kind.plain_terminal else None,
        )
        if coming := [moment for moment in lapses if moment and moment > now]:
            self._look_at(min(coming))

    def _look_at(self, moment: float) -> None:
        if self.console.let_go or (self._timer and self._timer_due <= moment):
            return
        self._cancel_timer()
        self._timer_due = moment
        delay = max(0, moment - (now := time.monotonic()))
        self._timer = asyncio.get_running_loop().call_later(delay, self._on_timer, now + delay + _HELD_UP)

    def _on_timer(self, late: float = float("inf")) -> None:
        self._timer = None
        now = time.monotonic()
        if now > late:
            # What it printed meanwhile is still unread, so its screen would pass for one that has settled.
            self._timer = asyncio.get_running_loop().call_later(_CATCHING_UP, self._on_timer)
        elif self.mid_frame and not self.console.exited and now < self._timer_due + _FRAME_TIMEOUT:
            # Half a frame reads as a screen with no prompt.
            self._timer = asyncio.get_running_loop().call_later(_MIN_LOOK_INTERVAL, self._on_timer)
        else:
            self.look()

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _keep_turn_due(self) -> None:
        """Or the next daemon would take a turn that is slow to show for one that has ended."""
        if isinstance(self._status, ScreenStatus) and self._status.turn_due != self.console.notes.turn_due:
            self.console.notes.turn_due = self._status.turn_due
            self.console.keep_notes()

    def _on_idle(self) -> None:
        if not self.console.notes.was_ready:
            self.console.notes.was_ready = True
            self.console.keep_notes()
        self._probe_soon()

    def _probe_soon(self) -> None:
        if not self._probing:
            self._probing = True
            self._tasks.spawn(self._check_for_shell(), "probe")

    async def _check_for_shell(self) -> None:
        was = self.shell, self._hides_input
        with suppress(HolderGone):
            await self.probe()
        self._probing = False
        if (self.shell, self._hides_input) != was:
            self.look()

    def _show_working(self, signal: str) -> None:
        """A turn that began and ended between two looks still counts."""
        self.turns += 1
        if self.shown.status == AgentStatus.IDLE:
            self._publish(State(AgentStatus.WORKING, signal, gate.WORKING, gate.WORKING))

    def _with_last_turn(self, shown: State) -> State:
        turn, said = self.last_turn, self.console.screen.program_status
        if shown.status == AgentStatus.WORKING:
            self._escaped &= turn.known.is_open
            turn.begin()
        elif shown.status == AgentStatus.IDLE and turn.known.is_open and self.console.has_caught_up:
            ending = self.read().ending
            if ending and ending.interrupted and not self._escaped:
                ending = None  # a command, or a prompt that was refused, leaves the same screen
            turn.end(ending, in_doubt=bool(said and said.state == "working") and not self._escaped)
            if turn.known.is_open:
                shown = State(AgentStatus.WORKING, "its turn is ending", gate.WORKING, gate.WORKING)
        known = turn.known
        # What it reports to its terminal is up to date, and its hooks only as of the turn's end.
        background = said.tasks if said and self.kind.reports_tasks else known.background
        return gate.after(replace(shown, background=background, mode=known.mode), known.ending)

    def _publish(self, shown: State) -> None:
        self.turns += shown.status == AgentStatus.WORKING and self.shown.status != AgentStatus.WORKING
        if shown.status != AgentStatus.BLOCKED:
            self._strokes_in_dialog = 0
            if self.shown.status == AgentStatus.BLOCKED:
                self.calls.clear()
        self.shown = shown
        state = self._with_last_turn(shown) if self.kind.has_screen_rules else shown
        if state == self.state:
            return
        self.state = state
        try:
            self._on_change()
        except Exception:  # it must not break off a submission or the holder's connection
            log.exception("A change of an agent's state could not be handled")
