"""Reads an agent's screen by its kind's rules, allowing for what one picture can't show."""

import time

from msgspec.structs import replace

from host_agent.agents.terminal import matching, prompt_line
from host_agent.kind_support.kind import Kind, Phase
from host_agent.kind_support.reading import Reading, read_screen
from host_agent.terminal.agent_terminal import AgentTerminal
from host_agent.terminal.modes import SYNCHRONIZED_OUTPUT
from shared.status import AgentStatus

FRAME_TIMEOUT = 0.2


class ScreenReader:
    def __init__(self, kind: Kind, terminal: AgentTerminal) -> None:
        self.last_output = time.monotonic()
        self.limit_is_over = False  # the limit's notice stays on screen until the next prompt
        self._kind, self._terminal = kind, terminal
        self._cached: tuple[object, Reading] | None = None  # with the view that it is of
        self._question: tuple[str, Reading] | None = None  # with the line on which it was asked

    def read(self) -> Reading:
        terminal, view = self._terminal, self._terminal.screen.view()
        if not self._cached or self._cached[0] is not view:
            saved = terminal.saved
            phase: Phase | None = None if saved.was_ready else "resume" if saved.resumes else "start"
            self._cached = (view, read_screen(self._kind, view, phase))
        if self._question:
            line, question = self._question
            if view.cursor_line.startswith(line):  # a person is halfway through the answer
                return replace(question, approve_keys=(), deny_keys=())
            # An answer of one key is followed by no Enter, and must not be left over as a draft.
            self._question = None
            if terminal.person.draft == 1:
                terminal.person.draft = 0
                terminal.save()
        reading = self._cached[1]
        if self.limit_is_over and reading.status is AgentStatus.PAUSED and reading.box is not None:
            return replace(reading, status=AgentStatus.IDLE, signal="its usage limit should be over")
        return reading

    def forget_reading(self) -> None:
        self._cached = None

    def remember_question(self) -> None:
        """Keep the question that a person has begun to answer.

        With their text after it, it may match no rule.
        """
        if not self._question and self.read().dialog:
            self._question = (self._terminal.screen.view().cursor_line, self.read())

    def line_may_be_prompt(self, *, says_so: bool) -> bool:
        saved, view = self._terminal.saved, self._terminal.screen.view()
        echo = saved.left[0] if saved.left else ""
        return prompt_line.may_be_at_prompt(view, saved.prompt, echo=echo, says_so=says_so)

    @property
    def has_leftover(self) -> bool:
        own_text = self._terminal.saved.own_text
        if not own_text or (reading := self.read()).status is not AgentStatus.IDLE or not reading.box:
            return False
        return matching.shows(reading.box, own_text) or matching.resembles(reading.box, own_text)

    @property
    def mid_frame(self) -> bool:
        """Whether the agent has said that it is in the middle of drawing."""
        recent = time.monotonic() - self.last_output < FRAME_TIMEOUT
        return recent and self._terminal.screen.mode(SYNCHRONIZED_OUTPUT)
