"""The server's requests to a person: how each is shown, and what the server takes for an answer."""

import json
from collections.abc import Mapping, Sequence

from msgspec import Struct

from host_agent.kind_support.requests import DialogRequest, Option, Question
from host_agent.kinds.codex.channel.protocol import AskParams, Change

COMMAND = "item/commandExecution/requestApproval"
PATCH = "item/fileChange/requestApproval"
PERMISSIONS = "item/permissions/requestApproval"
QUESTIONS = "item/tool/requestUserInput"
ELICITATION = "mcpServer/elicitation/request"
METHODS = (COMMAND, PATCH, PERMISSIONS, QUESTIONS, ELICITATION)


class Ask(Struct, frozen=True):
    id: int | str
    method: str
    asked: AskParams

    def request(self, patches: Mapping[str, Sequence[Change]]) -> DialogRequest | None:
        """None if the request can't be shown whole, or if an answer in words could grant something."""
        asked, id = self.asked, str(self.id)
        if self.method == QUESTIONS:
            questions = tuple(
                Question(each.question, tuple(Option(it.label, it.description) for it in each.options or ()))
                for each in asked.questions
            )
            return DialogRequest(id, questions=questions)
        if self.method == ELICITATION:
            return _elicitation(id, asked)
        if self.method == PATCH and not patches.get(asked.item_id):
            return None
        parts = [
            _labelled("Reason", asked.reason),
            _labelled("In", asked.cwd),
            _labelled("Network access", asked.network_approval_context),
            _labelled("Permissions", _given(asked.permissions) or asked.additional_permissions),
            _labelled("Write access to", asked.grant_root),
            asked.command and f"{'$' if asked.kind == 'command' else 'Input to a terminal:'} {asked.command}",
            *(map(_diff, patches[asked.item_id]) if self.method == PATCH else ()),
        ]
        return DialogRequest(id, "\n".join(filter(None, parts)))

    def decision(self, approve: bool) -> dict[str, object]:
        """Neither answer ends the turn, so the model hears of a denial and may go another way."""
        if self.method == QUESTIONS:
            return {"answers": {}}
        if self.method == PERMISSIONS:
            return {"permissions": _given(self.asked.permissions) if approve else {}, "scope": "turn"}
        word = "accept" if approve else "decline"
        if self.method == ELICITATION:
            return {"action": word, "content": {} if approve else None}
        return {"decision": word}

    def answer(self, answers: list[list[str]]) -> dict[str, object]:
        if self.method == ELICITATION:
            fields = zip(self.asked.requested_schema.properties, answers, strict=True)
            return {"action": "accept", "content": {name: texts[0] for name, texts in fields}}
        pairs = zip(self.asked.questions, answers, strict=True)
        return {"answers": {question.id: {"answers": texts} for question, texts in pairs}}


def _elicitation(id: str, asked: AskParams) -> DialogRequest | None:
    fields = asked.requested_schema.properties
    if asked.mode != "form" or any(it.type != "string" or it.enum or it.one_of for it in fields.values()):
        return None
    heading = f"{asked.server_name}: {asked.message}"
    if not fields:
        arguments = _labelled("Arguments", (asked.meta or {}).get("tool_params"))
        return DialogRequest(id, f"{heading}\n{arguments}".rstrip())
    names = (field.description or field.title or name for name, field in fields.items())
    return DialogRequest(id, questions=tuple(Question(f"{heading}\n{name}") for name in names))


def _given(permissions: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in permissions.items() if value is not None}


def _labelled(label: str, value: object) -> str:
    if not value:
        return ""
    return f"{label}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"


def _diff(change: Change) -> str:
    moved = f", and move it to {change.kind.move_path}" if change.kind.move_path else ""
    return f"{change.kind.type.capitalize()} {change.path}{moved}\n{change.diff.rstrip()}"
