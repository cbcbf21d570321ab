"""Finds out what the dialog on an agent's screen asks, from its hooks or history, and if it all shows."""

import re

from msgspec import Struct

from host_agent.agents.terminal import matching
from host_agent.agents.terminal.monitoring.monitor import Monitor
from host_agent.kind_support.calls import ToolCall
from host_agent.kind_support.requests import Question

# How agents say that they have left lines out.
_ELIDED = re.compile(r"\d+ (more lines?|(lines? )?hidden)\b|(…|\.\.\.) ?\+?\d+ lines?\b|lines? hidden")


class DialogContent(Struct, frozen=True):
    text: str = ""  # what a person must be shown beside the screen
    is_whole: bool = True  # `text` and the screen together leave nothing out
    questions: tuple[Question, ...] = ()


def find(monitor: Monitor) -> DialogContent:
    if (dialog := monitor.screen.read().dialog) not in ("approval", "question"):
        return DialogContent()
    shown, has_top = dialog_part(monitor)
    calls = _calls_behind(monitor, shown, dialog)
    if dialog == "question":
        return (
            DialogContent(str(calls[-1].request), questions=calls[-1].request.questions)
            if calls
            else DialogContent()
        )
    is_whole = not monitor.kind.dialog_top or (has_top and not _ELIDED.search(shown))
    if is_whole and all(matching.contains(shown, call.subjects[0]) for call in calls):
        return DialogContent()
    # Calls that look alike on the screen can't be told apart, so each is shown.
    return DialogContent("\n\nor:\n\n".join(dict.fromkeys(str(call.request) for call in calls)), bool(calls))


def dialog_part(monitor: Monitor) -> tuple[str, bool]:
    """The screen from the dialog's first line on, and whether that line shows. If not, the whole screen."""
    screen = "\n".join(monitor.terminal.screen.view().lines)
    tops = list(re.finditer(monitor.kind.dialog_top, screen, re.MULTILINE)) if monitor.kind.dialog_top else []
    return (screen[tops[-1].start() :], True) if tops else (screen, False)


def _calls_behind(monitor: Monitor, shown: str, dialog: str) -> list[ToolCall]:
    calls = [*(monitor.history.open_calls() if monitor.history else ()), *monitor.calls]
    return [
        call
        for call in calls
        if call.request.dialog == dialog and any(matching.shows_an_end(shown, text) for text in call.subjects)
    ]
