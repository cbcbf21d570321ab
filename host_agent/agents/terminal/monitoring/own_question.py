"""Finds out whether a quiet program of no known kind waits for an answer and not for a prompt."""

from host_agent.agents.terminal import dialog_signs, evidence, prompt_line
from host_agent.agents.terminal.monitoring.foreground import Foreground
from host_agent.agents.terminal.monitoring.screen import ScreenReader
from host_agent.terminal.agent_terminal import AgentTerminal


class OwnQuestion:
    def __init__(self, terminal: AgentTerminal, screen: ScreenReader, foreground: Foreground) -> None:
        self._terminal, self._screen, self._foreground = terminal, screen, foreground
        self._asked_on: str | None = None  # the cursor's line, until a person has answered

    def note_enter(self) -> None:
        self._asked_on = None

    def is_open(self) -> bool:
        """Whether a question is open. A person's draft can look like anything, so it never opens one."""
        person, line = self._terminal.person, self._terminal.screen.view().cursor_line
        if not person.draft:
            self._asked_on = line if self._shows() else None
        elif self._asked_on is not None and not self._shows():
            if self._asked_on and line.startswith(self._asked_on) and line != self._asked_on:
                return True
            self._asked_on = None
            if person.draft == 1:  # that key was the whole answer
                person.draft = 0
                self._terminal.save()
        return self._asked_on is not None

    @property
    def shows_dialog(self) -> bool:
        saved, view = self._terminal.saved, self._terminal.screen.view()
        if not view.cursor_visible and saved.outline == evidence.outline(view):
            return False  # it took its last message on such a screen
        return dialog_signs.shows_dialog(view, known=saved.prompt, echo=saved.left[0] if saved.left else "")

    def _shows(self) -> bool:
        if self.shows_dialog or not self._screen.line_may_be_prompt(says_so=True):
            return True
        saved, view = self._terminal.saved, self._terminal.screen.view()
        if saved.outline is None:  # nothing is known of its prompt yet
            return False
        has_hidden_its_cursor = saved.prompt is not None and not view.cursor_visible
        # An answer may end with no newline, so that the prompt follows it, or nothing does.
        line = prompt_line.shape(prompt_line.up_to_cursor(view)[-1])
        ends_as_usual = line.endswith(saved.prompt) if saved.prompt else not line.endswith(":")
        is_at_another_line = not (ends_as_usual or self._screen.line_may_be_prompt(says_so=False))
        return self._foreground.hides_input or has_hidden_its_cursor or is_at_another_line
