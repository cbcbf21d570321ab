"""What the typist tells the gate about the message that is on its way in."""

from msgspec import Struct

from host_agent.agents import gate
from host_agent.agents.driver import Hold


class Submission(Struct):
    pasting: bool = False  # between a paste and its Enter
    untaken: bool = False  # the text waits in the terminal, or for the agent to read it
    shared_box: bool = False  # the box holds something other than what was pasted
    ignores_enter: bool = False
    in_side_view: bool = False  # it went to a subagent, and no key has been pressed since
    no_input: bool = False  # what was typed has not shown

    def end(self) -> None:
        self.pasting = self.untaken = self.shared_box = self.ignores_enter = False

    def overrule(self, hold: Hold | None) -> Hold | None:
        """A better reason than the gate's own, if the typist has found one."""
        if self.ignores_enter and hold is gate.NOT_READING:
            return gate.IGNORES_ENTER
        if self.in_side_view and hold is None:
            return gate.SIDE_VIEW
        return None
