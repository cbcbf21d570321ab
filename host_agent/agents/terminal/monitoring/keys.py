"""Works out what a person's keys mean: that they are typing, have changed the box, or have interrupted."""

import time

from host_agent.agents import gate
from host_agent.terminal.keystrokes import Keystrokes


class KeyInterpreter:
    def __init__(self) -> None:
        self.last_at = float("-inf")
        self.edits = 0  # grows when the person may have changed the box
        self.additions = 0  # the same, without Esc and Ctrl+C, which put nothing of theirs into it
        self.escaped = False  # they have pressed Esc or Ctrl+C in this turn
        self.ended_a_line = False  # the latest keys had an Enter among them
        self._strokes = self._other_keys = self._enters = 0  # the person's totals so far
        self._strokes_in_dialog = 0

    def note(self, person: Keystrokes, *, at_dialog: bool) -> bool:
        """Take in the keys since the last call. True if they may have added to the box."""
        self.last_at = time.monotonic()
        strokes, other_keys = person.keys - person.arrows, person.keys - person.escapes
        only_escapes = other_keys == self._other_keys
        if at_dialog:
            self._strokes_in_dialog += strokes - self._strokes
        # The first key but an arrow may close a dialog, so that the next lands in the box.
        is_edit = not at_dialog or self._strokes_in_dialog > 1
        is_addition = is_edit and not only_escapes
        self.edits += is_edit
        self.additions += is_addition
        self.escaped |= only_escapes
        self.ended_a_line = person.enters != self._enters
        self._strokes, self._other_keys, self._enters = strokes, other_keys, person.enters
        return is_addition

    def note_no_dialog(self) -> None:
        self._strokes_in_dialog = 0

    @property
    def typing_until(self) -> float:
        return self.last_at + gate.TYPING_PAUSE

    @property
    def until_pause(self) -> float:
        """Seconds until they count as having stopped. Negative once they have."""
        return self.typing_until - time.monotonic()
