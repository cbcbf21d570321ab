"""What an agent asks of its person, as data: an approval, or a form of questions."""

import re

from msgspec import Struct

from shared import limits
from shared.errors import LongwireError


class Option(Struct, frozen=True):
    label: str
    description: str = ""


class Question(Struct, frozen=True):
    text: str
    options: tuple[Option, ...] = ()
    multiple: bool = False  # several options may be chosen


class DialogRequest(Struct, frozen=True):
    id: str  # the agent's own id for it
    text: str = ""  # of an approval: the whole command or diff
    questions: tuple[Question, ...] = ()

    @property
    def dialog(self) -> str:
        return "question" if self.questions else "approval"

    def __str__(self) -> str:
        return "\n\n".join(map(_show, self.questions)) or self.text


def parse_answers(questions: tuple[Question, ...], text: str) -> list[list[str]]:
    """Read a person's answers.

    Each question takes a line: an option's number, several numbers, or any text.
    """
    lines = [line.strip() for line in text.strip().splitlines()]
    if len(questions) == 1:
        lines = [" ".join(lines)]
    if len(lines) != len(questions) or not all(0 < len(line) <= limits.MAX_ANSWER for line in lines):
        raise LongwireError(
            "usage",
            f"Give one line for each question ({len(questions)}): an option's number, "
            f"or a text of up to {limits.MAX_ANSWER} characters.",
        )
    return [_choices(question, line) for question, line in zip(questions, lines, strict=True)]


def _choices(question: Question, line: str) -> list[str]:
    labels = {str(number): option.label for number, option in enumerate(question.options, 1)}
    numbers = list(dict.fromkeys(re.split(r"\s*,\s*|\s+", line)))
    if line in labels.values() or not labels.keys() >= set(numbers):
        return [line]
    if len(numbers) > 1 and not question.multiple:
        raise LongwireError("usage", f"{question.text[:80]!r} takes one option. Give one number.")
    return [labels[number] for number in numbers]


def _show(question: Question) -> str:
    options = (
        f"  {number}. {option.label}{f': {option.description}' if option.description else ''}"
        for number, option in enumerate(question.options, 1)
    )
    return "\n".join([question.text + " (one or more)" * question.multiple, *options])
