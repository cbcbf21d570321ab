"""Fills in an agent's form of questions as a person would, looking again before every key."""

import asyncio
import re
import time
from collections.abc import Callable
from typing import TypeVar

from host_agent.agents.terminal import matching
from host_agent.agents.terminal.answering import asking, dialogs
from host_agent.agents.terminal.monitoring.monitor import Monitor
from host_agent.kind_support.kind import FormLayout
from host_agent.kind_support.requests import Question
from host_agent.terminal.holder import wire
from host_agent.terminal.modes import bracketed
from shared.errors import LongwireError

_TICKED = re.compile(r"\d\. \[\S\] ")
_MOST_OTHER_ROWS = 4
_HIGHEST_KEY = 9
_KEY_GAP = 0.1

T = TypeVar("T")


class FormFiller:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._terminal = monitor, monitor.terminal
        self._persons_keys = monitor.terminal.person.keys

    async def fill(self, form: FormLayout, questions: tuple[Question, ...], answers: list[list[str]]) -> None:
        if not self._shows(questions[0]) or _TICKED.search(self._dialog):
            problem = "Someone has begun to answer this form. Attach to finish it, or `longwire deny` it."
            raise LongwireError("agent_not_ready", problem)
        for question, answer in zip(questions, answers, strict=True):
            await self._until(lambda: self._shows(question))  # noqa: B023
            if form.focus:
                await self._choose(form, question, answer)
                await self.press("enter")
            else:
                await self._choose_by_number(question, answer)
        if len(questions) > 1 or questions[0].multiple:
            await self._until(lambda: not self._is_open or bool(re.search(form.review, self._dialog)))
            if self._is_open:
                await self.press("enter")

    async def press(self, key: str) -> None:
        """Returns once the dialog has reacted."""
        before = self._picture
        await self._type(self._terminal.encode([key]))
        await self._until(lambda: self._picture != before)
        await self._settle()

    async def paste(self, text: str) -> None:
        """Returns once the text shows: until then, Enter might choose something else."""
        before = self._picture
        await self._type(bracketed(text.encode()))
        await self._until(lambda: self._picture != before and matching.shows_its_end(self._dialog, text))
        await self._settle()

    async def _choose(self, form: FormLayout, question: Question, answer: list[str]) -> None:
        numbers = {option.label: number for number, option in enumerate(question.options, 1)}
        for choice in answer:
            if choice not in numbers:
                if numbers:
                    await self._move_to(form, question, None)
                await self.paste(choice)
            elif question.multiple:
                await self.press(str(numbers[choice]))
            else:
                await self._move_to(form, question, numbers[choice])
        if question.multiple:
            await self._move(form, question, lambda row: None if re.fullmatch(form.next, row) else "down")

    async def _choose_by_number(self, question: Question, answer: list[str]) -> None:
        labels = [option.label for option in question.options]
        for choice in answer:
            if (number := [*labels, choice].index(choice) + 1) > _HIGHEST_KEY:
                raise _stuck()
            await self.press(str(number))
            if choice not in labels:
                await self.paste(choice)
                await self.press("enter")
        if question.multiple:
            await self.press("tab")

    async def _move_to(self, form: FormLayout, question: Question, number: int | None) -> None:
        """Move the focus to an option, or with no `number`, to the row that takes a free text."""

        def step(row: str) -> str | None:
            at = int(found[1]) if (found := re.match(r"(\d+)\.", row)) else None
            if at is None or (number and at > number):
                return "up"
            is_text_row = at > len(question.options) and not (form.extra and re.search(form.extra, row))
            return None if at == number or (not number and is_text_row) else "down"

        await self._move(form, question, step)

    async def _move(self, form: FormLayout, question: Question, step: Callable[[str], str | None]) -> None:
        for _ in range(len(question.options) + _MOST_OTHER_ROWS):
            rows = await self._until(lambda: re.findall(form.focus or "", self._dialog, re.MULTILINE))
            if (key := step(rows[-1].strip())) is None:
                return
            await self.press(key)
        raise _stuck()

    async def _type(self, keys: bytes) -> None:
        deadline = time.monotonic() + dialogs.REACTION_TIMEOUT
        while (
            self._is_open and self._terminal.person.keys == self._persons_keys and time.monotonic() < deadline
        ):
            if await self._terminal.type_if_unchanged(wire.PRESS, keys):
                return
            await self._monitor.news(0.1)
        raise _stuck()

    async def _until(self, condition: Callable[[], T]) -> T:
        deadline = time.monotonic() + dialogs.REACTION_TIMEOUT
        while not (result := condition()):
            if self._terminal.exited or time.monotonic() > deadline:
                raise _stuck()
            await self._monitor.news(0.1)
        return result

    async def _settle(self) -> None:
        """An agent ignores, or takes for a paste, a key that comes straight after the last."""
        await asyncio.sleep(max(self._monitor.kind.enter_delay, _KEY_GAP))

    def _shows(self, question: Question) -> bool:
        return self._is_open and matching.shows_an_end(self._dialog, question.text)

    @property
    def _is_open(self) -> bool:
        return self._monitor.screen.read().dialog == "question" and not self._terminal.exited

    @property
    def _dialog(self) -> str:
        return asking.dialog_part(self._monitor)[0]

    @property
    def _picture(self) -> object:
        return self._is_open, self._dialog


def _stuck() -> LongwireError:
    return LongwireError("send_failed", "The question did not take the answer. Attach and look.")
