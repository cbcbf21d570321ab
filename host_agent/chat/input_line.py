"""The line that an attached person types, and what their Enter may answer."""

import codecs
import re
from collections.abc import Callable

from host_agent.chat.conversation import Conversation
from host_agent.chat.display import ConsoleDisplay
from host_agent.chat.forms import BadAnswer
from shared.status import AgentStatus

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b[^\x1b]|\r\n|.", re.DOTALL)
_CUT_SEQUENCE = re.compile(r"\x1b\[[0-?]*\Z")
_DECISIONS = {"/approve": True, "/deny": False}
_HOW_TO_ANSWER = {
    "approval": "Type /approve or /deny, then Enter.",
    "question": "Type your answer, or /deny, then Enter. Alt+Enter starts the next answer's line.",
}


class InputLine:
    """A line answers only the dialog that was showing when its first character was typed."""

    def __init__(
        self, conversation: Conversation, display: ConsoleDisplay, on_quit: Callable[[], None]
    ) -> None:
        self._conversation = conversation
        self._display = display
        self._on_quit = on_quit
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = self._draft = ""
        self._is_pasting = False
        self._shown: str | None = None  # the digest of the dialog on screen
        self._begun_at: str | None = None  # and of the one that the draft is for

    def refresh(self) -> None:
        snapshot = self._conversation.snapshot
        dialog = snapshot.dialog
        if dialog and dialog.digest != self._shown:
            self._display.entry(dialog.type, dialog.text)
            self._display.entry("longwire", _HOW_TO_ANSWER.get(dialog.type, _HOW_TO_ANSWER["question"]))
        self._shown = dialog.digest if dialog else None
        self._display.input_line(f"[{dialog.type if dialog else snapshot.status}] > ", self._draft)

    def feed(self, data: bytes) -> None:
        text = self._held + self._decoder.decode(data)
        cut = _CUT_SEQUENCE.search(text) or (re.search(r"\x1b\Z", text) if self._is_pasting else None)
        self._held = cut[0] if cut else ""
        for key in _KEY.findall(text.removesuffix(self._held)):
            self._press(key)
        self.refresh()

    def _press(self, key: str) -> None:
        if not self._draft:
            self._begun_at = self._shown
        is_enter = key in ("\r", "\n", "\r\n")
        if key in (_PASTE_START, _PASTE_END):
            self._is_pasting = key == _PASTE_START
        elif len(key) == 1 and (key.isprintable() or key == "\t" or key >= "\xa0"):
            self._draft += key
        elif key == "\x1b\r" or (is_enter and self._is_pasting):
            self._draft += "\n"
        elif self._is_pasting:
            return
        elif is_enter:
            self._enter()
        elif key in ("\x7f", "\b"):
            self._draft = self._draft[:-1]
        elif key == "\x17":  # Ctrl+W
            self._draft = self._draft.rstrip().rpartition(" ")[0]
        elif key == "\x15" or (key == "\x03" and self._draft):  # Ctrl+U, Ctrl+C
            self._draft = ""
        elif key in ("\x1b", "\x03"):
            self._conversation.interrupt()

    def _enter(self) -> None:
        line, dialogs = self._draft.strip(), self._conversation.dialogs
        status = self._conversation.snapshot.status
        try:
            if line == "/exit":
                self._on_quit()
            elif line in _DECISIONS:
                self._draft = ""
                dialogs.decide(self._begun_at, _DECISIONS[line])
            elif line and self._begun_at:
                if (dialog := dialogs.current) and dialog.type == "approval":
                    self._draft = ""
                    raise BadAnswer(_HOW_TO_ANSWER["approval"])
                # If its question has gone, a second Enter sends it as a prompt.
                begun_at, self._begun_at = self._begun_at, self._begun_at if dialog else None
                dialogs.answer(begun_at, line, by_person=True)
            elif line and not self._conversation.say(line):
                wait = (
                    "Ctrl+U clears the line for an answer"
                    if status is AgentStatus.BLOCKED
                    else "Esc interrupts"
                )
                raise BadAnswer(f"Not sent: the agent is {status}. Press Enter again later. {wait}.")
            self._draft = ""
        except BadAnswer as problem:
            self._display.entry("longwire", str(problem))
