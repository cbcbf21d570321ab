"""A tool call as an agent's hooks or history give it, and what a person is asked by it."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from host_agent.kind_support.requests import DialogRequest, Option, Question

_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_YES_OR_NO = (Option("Yes"), Option("No"))


class _Asked(Struct, rename="camel"):
    question: str
    options: tuple[Option, ...] = ()
    multi_select: bool = False
    multiple: bool = False  # OpenCode's word for it
    type: str = ""


class ToolCall(Struct, frozen=True):
    tool: str
    input: dict[str, Any]
    is_question: bool = False  # it is the tool with which the agent asks a person

    @property
    def request(self) -> DialogRequest:
        """The call as a person is shown it. The id is empty, since a screen shows none."""
        if questions := self._questions():
            return DialogRequest("", questions=questions)
        return DialogRequest("", "\n".join([self.tool, *(_field(*item) for item in self.input.items())]))

    @property
    def subjects(self) -> list[str]:
        """The texts by which this call's dialog can be told from another call's."""
        if questions := self._questions():
            return [question.text for question in questions]
        if isinstance(command := self.input.get("command"), str):
            return [command, *_PATCHED_FILE.findall(command)]
        return [max((value for value in self.input.values() if isinstance(value, str)), key=len, default="")]

    def _questions(self) -> tuple[Question, ...]:
        with suppress(msgspec.ValidationError):
            if self.is_question:
                return tuple(
                    Question(
                        each.question,
                        _YES_OR_NO if each.type == "yesno" else each.options,
                        each.multi_select or each.multiple,
                    )
                    for each in msgspec.convert(self.input.get("questions"), list[_Asked])
                )
        return ()


def _field(name: str, value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"{name}:\n{text}" if "\n" in text else f"{name}: {text}"
