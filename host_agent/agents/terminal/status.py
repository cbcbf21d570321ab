"""Works out an agent's status from its output, its screen and what it says of itself. Time is an argument."""

from collections.abc import Callable

from msgspec import Struct

from host_agent.agents.card import BUSY
from host_agent.kind_support.kind import EventType
from host_agent.kind_support.reading import Reading
from shared.status import AgentStatus

FIRST_OUTPUT_TIMEOUT = 2.0
QUIET = 0.2
# How long a hook, a report or a submission may run ahead of the screen.
SCREEN_LAG = 1.5
# Some agents show their prompt for a moment between two queued turns.
IDLE_SETTLES = 0.15
# An answer that is streamed may pause after a question of its own.
_QUESTION_STANDS = 1.0

OWN_REPORT, OWN_QUESTION = "its own report", "a question at its cursor"  # signals
MAY_BE_ASKING = "output that may be a question"
NEEDS_A_PERSON = (AgentStatus.BLOCKED, AgentStatus.PAUSED)
_AFTER_EVENT = {
    "prompt": AgentStatus.WORKING,
    "tool": AgentStatus.WORKING,
    "blocked": AgentStatus.BLOCKED,
    "stop": AgentStatus.IDLE,
}


class Finding(Struct, frozen=True):
    status: AgentStatus
    signal: str
    until: float | None = None  # when it lapses by time alone


class QuietStatus:
    """For a program whose screen says nothing: it works while it prints, or shows `silent_work`."""

    def __init__(
        self,
        now: float,
        reported: AgentStatus | None,
        last_activity: float | None,
        silent_work: Callable[[], str | None],
        asks: Callable[[], bool],
    ) -> None:
        self._started = now
        self._silent_work, self._asks = silent_work, asks
        self._reported = reported
        self._last_activity = last_activity
        self._prompted_until = 0.0

    def note_output(self, now: float) -> None:
        self._last_activity = now

    def note_prompt(self, now: float) -> None:
        self._last_activity = now
        # A program that reports its status needs time to say that it has begun, and may never say so.
        self._prompted_until = now + SCREEN_LAG

    def note_report(self, status: AgentStatus, now: float) -> None:
        self._reported, self._prompted_until = status, 0.0

    def note_event(self, event: EventType, name: str, now: float) -> None:
        if event in ("prompt", "tool"):
            self.note_prompt(now)

    def find(self, now: float, read: Callable[[], Reading]) -> Finding:
        if not self._reported:
            if self._last_activity is None:
                if now < (until := self._started + FIRST_OUTPUT_TIMEOUT):
                    return Finding(AgentStatus.STARTING, "no output yet", until)
            elif now < (until := self._last_activity + QUIET):
                return Finding(AgentStatus.WORKING, "output", until)
        reading = read()
        if reading.status and reading.status != AgentStatus.IDLE:
            return Finding(reading.status, reading.signal)
        if not self._reported:
            return self._when_quiet(now)
        if self._reported == AgentStatus.IDLE and now < self._prompted_until:
            return Finding(AgentStatus.WORKING, "a prompt was submitted", self._prompted_until)
        return Finding(self._reported, OWN_REPORT)

    def _when_quiet(self, now: float) -> Finding:
        if sign := self._silent_work():
            return Finding(AgentStatus.WORKING, sign)
        if not self._asks():
            return Finding(AgentStatus.IDLE, "quiet output")
        if now < (until := (self._last_activity or 0) + _QUESTION_STANDS):
            return Finding(AgentStatus.WORKING, MAY_BE_ASKING, until)
        return Finding(AgentStatus.BLOCKED, OWN_QUESTION)


class ScreenStatus:
    """For a kind with screen rules. Hooks are quicker than the screen, but miss Esc and approvals.

    So an event counts only until the screen has caught up with it, or for SCREEN_LAG.
    """

    def __init__(
        self, ready_after: float, turn_lag: float, was_ready: bool, last: AgentStatus = AgentStatus.STARTING
    ) -> None:
        """`last` is what an earlier daemon saw. It stands while the screen can't be read."""
        self._turn_lag = max(turn_lag, SCREEN_LAG)
        self._ready_after = ready_after
        self._was_ready = was_ready
        self._shown = Finding(last if was_ready else AgentStatus.STARTING, "no prompt yet")
        self._expected: Finding | None = None
        self._idle_since: float | None = None
        self._turn_open = was_ready and last in BUSY

    @property
    def turn_due(self) -> float | None:
        """Until when the agent counts as working, though its screen has yet to show that."""
        expected = self._expected
        return expected.until if expected and expected.status == AgentStatus.WORKING else None

    def expect_turn(self, due: float) -> None:
        self._expect(AgentStatus.WORKING, "a prompt was submitted", due)

    def note_output(self, now: float) -> None:
        """Output alone says nothing: clocks and spinners print too."""

    def note_prompt(self, now: float) -> None:
        self.expect_turn(now + self._turn_lag)

    def note_report(self, status: AgentStatus, now: float) -> None:
        self._expect(status, OWN_REPORT, now + SCREEN_LAG)

    def note_event(self, event: EventType, name: str, now: float) -> None:
        if event == "prompt" and self._expects_dialog(now):
            return  # a prompt's hook may come late, and not every agent says which turn it is from
        if status := _AFTER_EVENT.get(event):
            self._expect(status, f"hook: {name}", now + (self._turn_lag if event == "prompt" else SCREEN_LAG))

    def _expects_dialog(self, now: float) -> bool:
        expected = self._expected
        return expected is not None and expected.status == AgentStatus.BLOCKED and now < (expected.until or 0)

    def _expect(self, status: AgentStatus, signal: str, until: float) -> None:
        self._turn_open = status != AgentStatus.IDLE
        self._expected = Finding(status, signal, until) if self._turn_open else None

    def find(self, now: float, read: Callable[[], Reading]) -> Finding:
        reading = read()
        shown = self._follow_screen(now, reading)
        expected = self._expected
        if (
            expected
            and now < (expected.until or 0)
            and reading.status not in (expected.status, *NEEDS_A_PERSON)
        ):
            return expected
        self._expected = None
        return shown

    def _follow_screen(self, now: float, reading: Reading) -> Finding:
        if reading.status != AgentStatus.IDLE:
            self._idle_since = None
            if reading.status:
                self._shown = Finding(reading.status, reading.signal)
                self._turn_open |= reading.status == AgentStatus.WORKING
                return self._shown
            # A screen that can't be read keeps the last status, though not a dialog that has gone.
            if self._shown.status in NEEDS_A_PERSON:
                status = AgentStatus.WORKING if self._turn_open else AgentStatus.IDLE
                self._shown = Finding(status if self._was_ready else AgentStatus.STARTING, reading.signal)
            return Finding(self._shown.status, reading.signal)
        if self._idle_since is None:
            self._idle_since = now
        if not self._was_ready and now < (until := self._idle_since + self._ready_after):
            return Finding(AgentStatus.STARTING, "its first prompt is new", until)
        if self._turn_open and now < (until := self._idle_since + IDLE_SETTLES):
            return Finding(AgentStatus.WORKING, "its turn is ending", until)
        self._was_ready, self._turn_open = True, False
        self._shown = Finding(AgentStatus.IDLE, reading.signal)
        return self._shown
