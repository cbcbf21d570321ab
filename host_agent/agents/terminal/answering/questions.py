"""Answers an agent's question: a form that its data describes, or else one with a field for text."""

import re

from host_agent.agents.terminal.answering import asking, dialogs
from host_agent.agents.terminal.answering.forms import FormFiller
from host_agent.agents.terminal.monitoring.monitor import Monitor
from host_agent.base.text import one_line
from host_agent.kind_support.requests import Question, parse_answers
from host_agent.kind_support.text import defuse
from shared.errors import LongwireError


async def answer(monitor: Monitor, text: str, seen: str | None) -> None:
    await monitor.foreground.probe()
    _check_question(monitor, seen)
    kind, filler = monitor.kind, FormFiller(monitor)
    if kind.form and (questions := asking.find(monitor).questions):
        await filler.fill(kind.form, questions, _answers(monitor, questions, text))
    else:
        screen = "\n".join(monitor.terminal.screen.view().lines)
        if not (found := kind.own_answer and re.search(kind.own_answer, screen, re.MULTILINE)):
            raise _refused("Longwire can't safely type an answer into this question. Attach to answer it.")
        [[own]] = _answers(monitor, (Question(""),), text)
        await filler.press(found[1])
        await dialogs.steady_digest(monitor)
        await filler.paste(own)
        await filler.press("enter")
    await dialogs.steady_digest(monitor)
    monitor.look()


def _answers(monitor: Monitor, questions: tuple[Question, ...], text: str) -> list[list[str]]:
    """A free text is typed, so it is defused like a message."""
    lines = "\n".join(map(one_line, text.splitlines()))
    labels = {option.label for question in questions for option in question.options}
    return [
        [choice if choice in labels else defuse(monitor.kind, choice) for choice in answer]
        for answer in parse_answers(questions, lines)
    ]


def _check_question(monitor: Monitor, seen: str | None) -> None:
    if (current := dialogs.digest(monitor)) is None or monitor.foreground.shell:
        raise _refused(dialogs.NO_DIALOG)
    if (dialog := monitor.screen.read().dialog) != "question":
        raise _refused(f"This dialog ({dialog}) is not a question. Only a person may approve or deny it.")
    if current != seen:
        raise _refused(dialogs.DIALOG_CHANGED)


def _refused(message: str) -> LongwireError:
    return LongwireError("agent_not_ready", message)
