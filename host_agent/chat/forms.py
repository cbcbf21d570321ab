"""An agent's questions: showing a form as text, and filling it in from text."""

import math
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from host_agent.chat.protocol import Constant, Elicitation, Json, Property

_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}


class BadAnswer(Exception):
    """An answer was refused, and the dialog stays open. The text is for whoever answered."""


class _Question(Struct, frozen=True):
    key: str
    shape: Property
    other: str | None = None  # the field for an answer that is none of the choices

    @property
    def choices(self) -> list[Constant]:
        shape = self.shape.items or self.shape
        return shape.one_of or shape.any_of or [Constant(value) for value in shape.enum or []]


class ElicitationForm:
    def __init__(self, request: Elicitation) -> None:
        self._request = request
        self._questions: list[_Question] = []
        for key, shape in request.requested_schema.properties.items():
            question, last = _Question(key, shape), self._questions[-1] if self._questions else None
            # Agents follow each list of choices with a text field that is named after it.
            if last and last.choices and not last.other and key.startswith(last.key) and _is_text(question):
                self._questions[-1] = replace(last, other=key)
            else:
                self._questions.append(question)

    @property
    def is_empty(self) -> bool:
        return not self._questions

    @property
    def is_question(self) -> bool:
        """Whether every field takes free text. Any other form may be an approval by another name."""
        is_marked = any("approval" in key for key in self._request.meta or {})
        return not is_marked and all(each.other or _is_text(each) for each in self._questions)

    @property
    def text(self) -> str:
        lines = [self._request.message]
        for question in self._questions:
            shape = question.shape
            lines.append(": ".join(filter(None, (shape.title, shape.description))) or question.key)
            lines += [f"  {n}. {each.title or each.const}" for n, each in enumerate(question.choices, 1)]
        return "\n".join(lines)

    def fill(self, text: str) -> Json:
        count = len(self._questions)
        answers = [text] if count == 1 else text.strip().splitlines()
        if len(answers) != count or not all(answer.strip() for answer in answers):
            wanted = "an answer" if count == 1 else f"{count} answers, one on each line"
            raise BadAnswer(f"The agent needs {wanted}. Nothing was answered.")
        content: Json = {}
        for question, answer in zip(self._questions, answers, strict=True):
            content |= _fields(question, answer.strip())
        return content


def _is_text(question: _Question) -> bool:
    return question.shape.type == "string" and not question.choices


def _fields(question: _Question, answer: str) -> Json:
    if not question.choices:
        return {question.key: _value(question, answer)}
    is_list = question.shape.type == "array"
    chosen = [_choice(question, part.strip()) for part in (answer.split(",") if is_list else [answer])]
    if None not in chosen:
        return {question.key: chosen if is_list else chosen[0]}
    if question.other:
        return {question.other: answer}
    names = ", ".join(choice.title or choice.const for choice in question.choices)
    raise BadAnswer(f"{answer[:40]!r} is not one of the choices. Give one of: {names}.")


def _choice(question: _Question, answer: str) -> str | None:
    """A choice is matched by name before number, in case the choices are numbers themselves."""
    by_number = {str(number): choice.const for number, choice in enumerate(question.choices, 1)}
    by_name = {
        name.casefold(): choice.const
        for choice in question.choices
        for name in (choice.const, choice.title)
        if name
    }
    return (by_number | by_name).get(answer.casefold())


def _value(question: _Question, answer: str) -> object:
    with suppress(KeyError, ValueError):
        match question.shape.type:
            case "boolean":
                return _YES_OR_NO[answer.lower()]
            case "integer":
                return int(answer)
            case "number" if math.isfinite(float(answer)):
                return float(answer)
            case "string":
                return answer
    wanted = "yes or no" if question.shape.type == "boolean" else f"a value of the type {question.shape.type}"
    raise BadAnswer(f"{question.shape.title or question.key} takes {wanted}. Nothing was answered.")
